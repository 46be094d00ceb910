#include "tests/gui/window/Desk.h"

#include "app/gui/compare/CompareView.h"
#include "app/gui/start/RecordForms.h"

#include <QAbstractButton>
#include <QAbstractItemModelTester>
#include <QAbstractTextDocumentLayout>
#include <QApplication>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QSettings>
#include <QTabBar>
#include <QTableView>
#include <QTextBlock>
#include <QTextCursor>
#include <QWindow>

namespace dwell::test {
namespace {

QDir recordingsFolder()
{
    return qEnvironmentVariable("XDG_DATA_HOME") + "/dwell/recordings";
}

QString withoutShortcut(const QString& text)
{
    return text.section('\t', 0, 0).replace("&&", "\n").remove('&').replace('\n', '&');
}

// In the first column after the names that is not hidden.
QPoint pointIn(const QAbstractItemView& view, int row)
{
    for (int column = 1; column < view.model()->columnCount(); ++column) {
        if (const QRect cell = view.visualRect(view.model()->index(row, column)); !cell.isEmpty())
            return cell.center();
    }
    throw std::runtime_error{"the table does not show row " + std::to_string(row)};
}

} // namespace

void waitUntil(const char* what, const std::function<bool()>& condition)
{
    if (!QTest::qWaitFor(condition, 60'000))
        throw std::runtime_error{std::string{"waited in vain for "} + what};
}

QByteArray contentOf(const QString& path)
{
    QFile file{path};
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray{};
}

void writeFile(const QString& path, const QByteArray& content)
{
    QFile file{path};
    if (!file.open(QIODevice::WriteOnly) || file.write(content) != content.size())
        throw std::runtime_error{"cannot write " + path.toStdString()};
}

QStringList recordingFiles()
{
    return recordingsFolder().entryList(QDir::Files | QDir::Hidden);
}

Desk::Desk()
{
    m_window.setWindowState(Qt::WindowNoState);
    m_window.resize(1366, 768);
    m_window.show();
    waitUntil("the window", [this] { return m_window.isActiveWindow(); });
}

Desk::~Desk()
{
    // Qt's own models reset themselves when half destroyed, which a tester must not see.
    qDeleteAll(m_window.findChildren<QAbstractItemModelTester*>());
    // A failed test leaves no recorder behind.
    for (SessionPage* page :
         m_window.isVisible() ? m_window.findChildren<SessionPage*>() : QList<SessionPage*>{})
        page->session().stop();
}

void Desk::forgetEverything()
{
    QSettings{}.clear();
    recordingsFolder().removeRecursively();
}

QWidget& Desk::findWidget(const QMetaObject& type, const QString& name,
                          const std::function<bool(QWidget&)>& accepts)
{
    QWidget* found = nullptr;
    waitUntil(qPrintable(QString{type.className()} + ' ' + name), [&] {
        for (QWidget* widget : m_window.findChildren<QWidget*>()) {
            const bool isNamed = accepts || name.isEmpty() || widget->objectName() == name;
            if (widget->isVisible() && type.cast(widget) && isNamed && (!accepts || accepts(*widget)))
                found = widget;
        }
        return found != nullptr;
    });
    for (QAbstractItemView* view : m_window.findChildren<QAbstractItemView*>()) {
        QAbstractItemModel* model = view->model();
        if (view->window() != &m_window || model->findChild<QAbstractItemModelTester*>())
            continue;
        // It goes before the view's own model does, for the reason given in the destructor.
        auto* tester = new QAbstractItemModelTester{model, model};
        QObject::connect(view, &QObject::destroyed, tester, [tester] { delete tester; });
    }
    return *found;
}

QString Desk::textOf(const QString& labelName)
{
    return find<QLabel>(labelName).text();
}

void Desk::click(const QString& buttonText)
{
    QWidget& button = findWidget(QAbstractButton::staticMetaObject, buttonText, [&](QWidget& widget) {
        return widget.isEnabled() &&
               withoutShortcut(static_cast<QAbstractButton&>(widget).text()) == buttonText;
    });
    QTest::mouseClick(&button, Qt::LeftButton);
}

void Desk::type(const QString& fieldName, const QString& text)
{
    for (const RecordForm* form : m_window.findChildren<RecordForm*>()) {
        if (const auto* folded = form->findChild<QLineEdit*>(fieldName);
            form->isVisible() && folded && !folded->isVisible() &&
            !form->findChild<QAbstractButton*>("details")->isChecked())
            click("Details");
    }
    auto& field = find<QLineEdit>(fieldName);
    field.setFocus();
    field.selectAll();
    field.insert(text);
}

// With no window manager, nothing gives the keyboard back after a dialog.
QWidget& Desk::frontWindow()
{
    QWidget& front = QApplication::activeModalWidget() ? *QApplication::activeModalWidget() : m_window;
    if (QApplication::activeWindow() != &front)
        front.activateWindow();
    waitUntil("the keyboard", [&] { return QApplication::activeWindow() == &front; });
    return front;
}

void Desk::press(const char* key)
{
    QTest::keySequence(frontWindow().windowHandle(), QKeySequence{key});
}

void Desk::write(const QString& text)
{
    QTest::keyClicks(frontWindow().focusWidget(), text);
}

void Desk::drag(QWidget& widget, QPoint from, QPoint to)
{
    QTest::mousePress(&widget, Qt::LeftButton, {}, from);
    QTest::mouseMove(&widget, to);
    QTest::mouseRelease(&widget, Qt::LeftButton, {}, to);
}

void Desk::followFinding(const QString& words)
{
    QLabel& label = *panel("findings").findChild<QLabel*>("sentences");
    QTextDocument twin;
    twin.setDefaultFont(label.font());
    twin.setDocumentMargin(0);
    twin.setHtml(label.text());
    twin.setTextWidth(label.width());
    const QTextCursor sentence = twin.find(words);
    if (sentence.isNull())
        throw std::runtime_error{"no finding says " + words.toStdString() + ": " +
                                 twin.toPlainText().toStdString()};
    const QTextBlock block = sentence.block();
    const QPointF corner = twin.documentLayout()->blockBoundingRect(block).topLeft(); // which lays it out
    const QTextLine line = block.layout()->lineAt(block.layout()->lineCount() - 1);
    const QPointF end{line.naturalTextRect().right() - 10, line.naturalTextRect().center().y()};
    QTest::mouseClick(&label, Qt::LeftButton, {}, (corner + end).toPoint());
}

void Desk::chooseTab(const QString& title)
{
    int index = 0;
    QWidget& bar = findWidget(QTabBar::staticMetaObject, title, [&](QWidget& widget) {
        const auto& tabs = static_cast<QTabBar&>(widget);
        for (int each = 0; each < tabs.count(); ++each) {
            if (tabs.tabText(each) == title) {
                index = each;
                return true;
            }
        }
        return false;
    });
    QTest::mouseClick(&bar, Qt::LeftButton, {}, static_cast<QTabBar&>(bar).tabRect(index).center());
}

void Desk::chooseFromMenu(const QStringList& titles)
{
    QWidget* menu = m_window.menuBar();
    for (const QString& title : titles) {
        const QList<QAction*> actions = menu->actions();
        const auto found = std::ranges::find(actions, title,
                                             [](QAction* action) { return withoutShortcut(action->text()); });
        if (found == actions.end() || !(*found)->isEnabled())
            throw std::runtime_error{"the menu does not offer " + title.toStdString()};
        if (QMenu* inner = QMenu::menuInAction(*found)) {
            emit inner->aboutToShow();
            menu = inner;
        } else {
            (*found)->trigger();
        }
    }
}

void Desk::chooseFile(const QString& path)
{
    auto& dialog = find<QFileDialog>();
    type("fileNameEdit", path);
    static_cast<QDialog&>(dialog).accept();
}

QString Desk::answer(const QString& buttonText)
{
    const QMessageBox& box = find<QMessageBox>();
    if (box.textFormat() != Qt::PlainText)
        throw std::runtime_error{"a message box may read markup"};
    QString text = box.text();
    click(buttonText);
    return text;
}

void Desk::launch(const QString& command)
{
    chooseFromMenu({"File", "New Recording"});
    type("command", command);
    QTest::keyClick(&find<QLineEdit>("command"), Qt::Key_Return);
}

void Desk::open(const QString& path)
{
    chooseFromMenu({"File", "Open…"});
    chooseFile(path);
    waitUntilOpen();
}

void Desk::waitUntilOpen()
{
    waitUntil("a session", [this] { return m_window.currentPage() && session().model(); });
}

const CompareModel& Desk::recordRuns()
{
    const SessionPage* before = m_window.currentPage();
    click("Record Runs");
    waitUntil("the runs", [&] { return m_window.currentPage() != before; });
    waitUntilOpen();
    return find<CompareView>().model();
}

void Desk::waitUntilFinished()
{
    waitUntilOpen();
    waitUntil("the end of the recording", [this] { return !session().isRecording(); });
}

void Desk::settle()
{
    waitUntil("every answer", [this] {
        return std::ranges::all_of(m_window.findChildren<Panel*>(),
                                   [](const Panel* each) { return !each->isVisible() || each->isCurrent(); });
    });
    QCoreApplication::processEvents();
}

Panel& Desk::panel(const QString& name)
{
    auto& found = find<Panel>(name);
    waitUntil(qPrintable("an answer in " + name), [&] { return found.isCurrent(); });
    QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
    return found;
}

QAbstractItemView& Desk::table(const QString& panelName)
{
    return *panel(panelName).findChild<QAbstractItemView*>();
}

QStringList Desk::column(const QString& panelName, const QString& title)
{
    const QAbstractItemModel& cells = *table(panelName).model();
    QStringList texts;
    for (int index = 0; index < cells.columnCount(); ++index) {
        for (int row = 0; cells.headerData(index, Qt::Horizontal) == title && row < cells.rowCount(); ++row)
            texts.append(cells.index(row, index).data().toString());
    }
    return texts;
}

void Desk::clickRow(QAbstractItemView& view, int row, Qt::KeyboardModifiers modifiers)
{
    QTest::mouseClick(view.viewport(), Qt::LeftButton, modifiers, pointIn(view, row));
}

void Desk::doubleClickRow(QAbstractItemView& view, int row)
{
    clickRow(view, row);
    QTest::mouseDClick(view.viewport(), Qt::LeftButton, {}, pointIn(view, row));
}

} // namespace dwell::test
