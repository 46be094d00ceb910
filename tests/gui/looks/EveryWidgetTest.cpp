#include "app/gui/compare/CompareView.h"
#include "app/gui/widgets/Widgets.h"
#include "core/base/Installation.h"
#include "tests/gui/window/Desk.h"
#include "tests/support/SessionFixture.h"
#include "tests/support/TestRegistry.h"

#include <QAbstractButton>
#include <QAbstractEventDispatcher>
#include <QAbstractSpinBox>
#include <QAccessible>
#include <QApplication>
#include <QButtonGroup>
#include <QComboBox>
#include <QDialog>
#include <QHeaderView>
#include <QLineEdit>
#include <QScrollArea>
#include <QScrollBar>
#include <QTabBar>
#include <QTabWidget>

namespace dwell::test {
namespace {

QString describeWidget(const QWidget& widget)
{
    QStringList path;
    for (const QWidget* each = &widget; each; each = each->parentWidget()) {
        if (each == &widget || !each->objectName().isEmpty())
            path.prepend(each->metaObject()->className() + (':' + each->objectName()));
    }
    return path.join('/') + QString{" %1x%2 "}.arg(widget.width()).arg(widget.height()) +
           widget.property("text").toString().left(40);
}

// Not the parts that Qt gives its own controls, nor the buttons of the tool bar, which the menus repeat.
bool isControl(const QWidget& widget)
{
    const QWidget* parent = widget.parentWidget();
    if (parent->inherits("QToolBar") && !widget.inherits("QLineEdit"))
        return false;
    if (qobject_cast<const QLineEdit*>(parent) || qobject_cast<const QAbstractSpinBox*>(parent) ||
        widget.inherits("QHeaderView"))
        return false;
    return (widget.focusPolicy() & Qt::TabFocus && !widget.focusProxy()) ||
           widget.inherits("QAbstractButton") || widget.inherits("QComboBox") ||
           widget.inherits("QAbstractItemView") || widget.inherits("QAbstractSpinBox") ||
           widget.inherits("dwell::PlotWidget");
}

QString spokenNameOf(QWidget& widget)
{
    // In place of a name, Qt gives the present entry of a list.
    if (widget.inherits("QComboBox"))
        return widget.accessibleName();
    return QAccessible::queryAccessibleInterface(&widget)->text(QAccessible::Name);
}

bool isClipped(const QWidget& widget)
{
    const auto* label = qobject_cast<const QLabel*>(&widget);
    if (dynamic_cast<const ElidedLabel*>(&widget) ||
        (!label && !widget.inherits("QAbstractButton") && !widget.inherits("QTabBar")))
        return false;
    if (widget.parentWidget()->inherits("QLineEdit") || widget.maximumSize() == widget.minimumSize())
        return false;
    if (label && label->wordWrap())
        return label->heightForWidth(label->width()) > label->height();
    return widget.sizeHint().width() > widget.width() || widget.sizeHint().height() > widget.height();
}

QSet<const QWidget*> reachedByTab(QWidget& window)
{
    QSet<const QWidget*> reached;
    for (int step = 0; step < 150; ++step) {
        QTest::keyClick(window.focusWidget() ? window.focusWidget() : &window, Qt::Key_Tab);
        reached.insert(window.focusWidget());
    }
    return reached;
}

} // namespace

// Walks through every page, view and tab at 1366x768.
class EveryWidgetTest : public QObject {
    Q_OBJECT

    void inspect(Desk& desk, QWidget& window)
    {
        desk.settle();
        const auto selectionNow = [&] {
            return desk.window().currentPage() ? desk.model().selection() : Selection{};
        };
        const Selection before = selectionNow();
        const QSet<const QWidget*> reached = reachedByTab(window);
        if (selectionNow() != before)
            m_faults.insert("Tab changed the selection");
        desk.settle();
        // A change of size climbs through nested layouts one event at a time.
        while (QCoreApplication::eventDispatcher()->processEvents(QEventLoop::AllEvents)) {
        }
        for (QWidget* widget : window.findChildren<QWidget*>()) {
            if (!widget->isVisible() || widget->window() != &window)
                continue;
            const auto complain = [&](const char* fault) {
                m_faults.insert(fault + describeWidget(*widget));
            };
            if (isClipped(*widget))
                complain("clipped: ");
            if (const auto* area = qobject_cast<QScrollArea*>(widget);
                area && area->horizontalScrollBar()->isVisible())
                complain("too wide: ");
            if (dynamic_cast<Notice*>(widget) && widget->findChild<QLabel*>()->text().isEmpty())
                complain("blank: ");
            if (!isControl(*widget))
                continue;
            m_controls.insert(widget);
            if (spokenNameOf(*widget).isEmpty())
                complain("no name: ");
            // Arrows lead through a group of buttons.
            const auto* button = qobject_cast<QAbstractButton*>(widget);
            if (widget->isEnabled() &&
                !reached.contains(button && button->group() ? button->group()->checkedButton() : widget))
                complain("out of the keyboard's reach: ");
        }
        if (desk.window().size() != QSize{1366, 768} || desk.window().minimumSizeHint().height() > 700)
            m_faults.insert("too large with " + describeWidget(*window.focusWidget()));
    }

    void inspectTabs(Desk& desk, QTabWidget& tabs)
    {
        for (int index = 0; index < tabs.count(); ++index) {
            if (!tabs.isTabVisible(index))
                continue;
            tabs.setCurrentIndex(index);
            inspect(desk, desk.window());
            for (QTabWidget* inner : tabs.currentWidget()->findChildren<QTabWidget*>()) {
                if (inner->isVisible())
                    inspectTabs(desk, *inner);
            }
        }
    }

    std::set<QString> m_faults;
    QSet<const QWidget*> m_controls;

private slots:
    void init()
    {
        Desk::forgetEverything();
        m_faults.clear();
        m_controls.clear();
    }

    void cleanup()
    {
        for (const QString& fault : m_faults)
            qWarning().noquote() << fault;
    }

    void ofTheExample()
    {
        Desk desk;
        desk.launch(QString::fromStdString(examplePath()) + " 400");
        desk.waitUntilFinished();
        CompareModel& comparison = desk.window().currentPage()->compareView()->model();
        comparison.choose(BaseSide, {desk.session().path()});
        desk.chooseTab("Compare");
        waitUntil("the comparison", [&] { return comparison.isCurrent(); });
        inspectTabs(desk, desk.find<QTabWidget>("views"));

        desk.chooseTab("Latency");
        desk.model().select({.zone = desk.model().snapshot()->findName("slot")});
        desk.press("Ctrl+2");
        desk.click("Longest");
        desk.click("Zoom to it");
        inspect(desk, desk.window());

        desk.chooseFromMenu({"Record", "Repeat Runs…"});
        inspect(desk, desk.find<QDialog>());
        desk.click("Cancel");

        desk.chooseFromMenu({"File", "New Recording"});
        desk.find<QAbstractItemView>("recent");
        for (const char* form : {"Launch a program", "Attach to a process"}) {
            desk.chooseTab(form);
            desk.type("host", "board");
            inspect(desk, desk.window());
        }
        QVERIFY(m_controls.size() > 150);
        QCOMPARE(m_faults.size(), 0);
    }

    void ofASessionWithNothingInIt()
    {
        SessionFixture empty;
        empty.finish(Second);
        Desk desk;
        desk.open(QString::fromStdString(empty.path()));
        inspectTabs(desk, desk.find<QTabWidget>("views"));
        QCOMPARE(m_faults.size(), 0);
    }
};

DWELL_TEST(EveryWidgetTest);

} // namespace dwell::test

#include "EveryWidgetTest.moc"
