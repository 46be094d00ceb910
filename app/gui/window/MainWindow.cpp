#include "app/gui/window/MainWindow.h"

#include "app/gui/base/Strings.h"
#include "app/gui/compare/CompareView.h"
#include "app/gui/recording/SessionFiles.h"
#include "app/gui/start/RecentList.h"
#include "app/gui/start/StartPage.h"
#include "app/gui/timeline/TimelineView.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/History.h"
#include "app/gui/widgets/Widgets.h"
#include "app/gui/window/DebugFileDialogs.h"
#include "app/gui/window/SessionBars.h"
#include "app/gui/window/SessionPage.h"
#include "core/base/Error.h"
#include "core/model/Annotations.h"

#include <QBoxLayout>
#include <QCloseEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QMimeData>
#include <QPointer>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabWidget>

#include <filesystem>

namespace dwell {
namespace {

constexpr auto GeometryKey = "window/geometry";

} // namespace

MainWindow::MainWindow()
{
    applyAppearance(*this, savedAppearance());
    setWindowIcon(QIcon{":/icons/dwell.svg"});
    setAcceptDrops(true);
    setContextMenuPolicy(Qt::NoContextMenu);
    m_list = new QListWidget;
    m_pages = new QStackedWidget;
    m_start = new StartPage;
    m_search = makeField("search", "Find a zone, frame or request");
    m_chips = new FilterChips;
    m_status = new SessionStatus;

    setStyleRole(*m_list, "sidebar");
    m_list->setObjectName("sessions");
    m_list->setAccessibleName("Sessions");
    m_list->setIconSize({16, 16});
    m_list->setFixedWidth(fontMetrics().averageCharWidth() * 30);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_list->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_list->addItem(new QListWidgetItem{icon("add"), "New recording"});
    m_pages->addWidget(m_start);
    setCentralWidget(new QWidget);
    QBoxLayout* row = makeRow(centralWidget(), 0);
    row->addWidget(m_list);
    row->addWidget(m_pages, 1);

    addFileMenu();
    addRecordMenu();
    addSelectionMenu();
    addGoMenu();
    addViewMenu();
    addHelpMenu();
    addTopBar();
    m_list->addActions({m_runAgain, m_save, m_close});
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addPermanentWidget(m_status);

    connect(m_list, &QListWidget::currentRowChanged, this, [this](int index) {
        m_pages->setCurrentIndex(index);
        m_search->clear();
        updateState();
    });
    connect(m_start, &StartPage::recordRequested, this, &MainWindow::record);
    connect(m_start, &StartPage::browseRequested, this, &MainWindow::browse);
    connect(m_start, &StartPage::compareRequested, this,
            [this](const BySide<SidePaths>& sides) { compare(sides); });
    connect(&m_start->recentList(), &RecentList::openRequested, this, &MainWindow::open);
    connect(&m_start->recentList(), &RecentList::deleting, this,
            [this](const std::string& path) { removePage(pageOf(path)); });
    showPage(m_start);
    if (restoreGeometry(QSettings{}.value(GeometryKey).toByteArray()))
        return;
    const QSize wanted{1366, 768};
    resize(wanted.boundedTo(screen()->availableSize() * 0.9));
    if (size() != wanted)
        setWindowState(Qt::WindowMaximized);
}

MainWindow::~MainWindow()
{
    m_list->disconnect(this);
    for (const SessionPage* page : pages())
        page->session().disconnect(this);
}

SessionPage* MainWindow::currentPage() const
{
    return qobject_cast<SessionPage*>(m_pages->currentWidget());
}

SessionModel* MainWindow::currentModel() const
{
    return currentPage() ? currentPage()->session().model() : nullptr;
}

QList<SessionPage*> MainWindow::pages() const
{
    QList<SessionPage*> all;
    for (int index = 1; index < m_pages->count(); ++index)
        all.append(static_cast<SessionPage*>(m_pages->widget(index)));
    return all;
}

SessionPage* MainWindow::pageOf(const std::string& path) const
{
    for (SessionPage* page : pages()) {
        std::error_code ignored;
        if (std::filesystem::equivalent(page->session().path(), path, ignored) ||
            page->session().isImportOf(path))
            return page;
    }
    return nullptr;
}

void MainWindow::showPage(QWidget* page)
{
    m_list->setCurrentRow(m_pages->indexOf(page));
}

void MainWindow::addPage(std::unique_ptr<OpenSession> owned)
{
    auto* page = new SessionPage{std::move(owned)};
    OpenSession* session = &page->session();
    connect(session, &OpenSession::changed, this, &MainWindow::updateState);
    connect(&page->history(), &History::changed, this, &MainWindow::updateState);
    connect(session, &OpenSession::opened, this, [this, page] {
        connect(page->session().model(), &SessionModel::selectionChanged, this, &MainWindow::updateState);
        connectComparison(*page->compareView());
        connect(page->timeline(), &TimelineView::message, this,
                [this](const QString& text) { statusBar()->showMessage(text, 8000); });
    });
    connect(session, &OpenSession::failed, this,
            [this, page, before = QPointer{m_pages->currentWidget()}](const QString& message) {
                const std::optional<RecordRequest> request = page->session().request();
                if (page == currentPage() && m_pages->indexOf(before) >= 0)
                    showPage(before);
                removePage(page);
                if (message.isEmpty())
                    return;
                if (!request)
                    return showError(this, "Cannot Open", message);
                showPage(m_start);
                m_start->showFailure(*request, message);
            });
    connect(session, &OpenSession::saved, this, [this, page](const QString& path) {
        page->rememberWorkspace();
        statusBar()->showMessage("Saved " + path, 8000);
    });
    connect(session, &OpenSession::savingFailed, this,
            [this](const QString& message) { showError(this, "Cannot Save", message); });
    connect(session, &OpenSession::stoppingFailed, this,
            [this](const QString& message) { showError(this, "Cannot Stop", message); });
    m_pages->addWidget(page);
    m_list->addItem(QString{});
    showPage(page);
}

void MainWindow::removePage(SessionPage* page)
{
    const int index = m_pages->indexOf(page);
    if (index < 0)
        return;
    page->rememberWorkspace();
    if (page == currentPage())
        m_list->setCurrentRow(index - 1);
    {
        const QSignalBlocker blocker{m_list};
        delete m_list->takeItem(index);
    }
    m_pages->removeWidget(page);
    page->session().disconnect(this);
    // Closing may delete the unsaved original of a session that was saved.
    connect(page, &QObject::destroyed, &m_start->recentList(), &RecentList::reload);
    page->deleteLater();
}

void MainWindow::updateState()
{
    for (SessionPage* page : pages()) {
        const OpenSession& session = page->session();
        QListWidgetItem* item = m_list->item(m_pages->indexOf(page));
        item->setText(session.title() + '\n' + describeState(session));
        item->setToolTip(toRichText(toLine(session.path())));
    }

    const OpenSession* session = currentPage() ? &currentPage()->session() : nullptr;
    SessionModel* model = currentModel();
    const bool isRecording = session && session->isRecording();
    // Qt would read [*] in a title as the place for a mark.
    setWindowTitle(session ? session->title().replace("[*]", "[*][*]") + " – Dwell" : "Dwell");
    m_record->setText(isRecording ? "Stop" : "Record");
    m_record->setIcon(icon(isRecording ? "stop" : "record", &Theme::accent));
    m_record->setEnabled(!session || !session->isStopping());
    m_runAgain->setEnabled(model && !isRecording && !requestLike(*model->snapshot()).command.isEmpty());
    m_save->setEnabled(model && !session->isSaving());
    m_cancelSaving->setVisible(session && session->isSaving());
    m_addSymbols->setEnabled(model && !isRecording && !session->isSaving());
    m_close->setEnabled(session);
    m_undo->setEnabled(model && model->canUndo());
    m_redo->setEnabled(model && model->canRedo());
    m_nameSelection->setEnabled(model && model->selection() != Selection{});
    m_back->setEnabled(model && currentPage()->history().canGoBack());
    m_forward->setEnabled(model && currentPage()->history().canGoForward());
    for (QAction* action : m_viewActions)
        action->setEnabled(model);
    m_search->setEnabled(model);
    m_chips->showFiltersOf(model);
    m_status->showStatusOf(session);
}

void MainWindow::open(const std::string& path)
{
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
        return compare({{{}, {path}}});
    if (SessionPage* page = pageOf(path))
        return showPage(page);
    if (const std::string imported = earlierImportOf(path); !imported.empty())
        return open(imported);
    try {
        addPage(std::make_unique<OpenSession>(path));
    } catch (const Error& error) {
        showError(this, "Cannot Open", toLine(error.what()));
    }
}

void MainWindow::browse()
{
    askForSessions(this, [this](const std::string& path) { open(path); });
}

void MainWindow::record(const RecordRequest& request)
{
    try {
        addPage(std::make_unique<OpenSession>(request));
    } catch (const Error& error) {
        showPage(m_start);
        m_start->showFailure(request, toLine(error.what()));
    }
}

void MainWindow::recordOrStop()
{
    if (!currentPage())
        m_start->submit();
    else if (currentPage()->session().isRecording())
        currentPage()->session().stop();
    else
        showPage(m_start);
}

void MainWindow::runAgain()
{
    if (repeatInsteadOfRunningAgain())
        return;
    if (std::optional<RecordRequest> request = currentPage()->session().request()) {
        request->view = currentPage()->viewTitle();
        const SessionPage* earlier = currentPage();
        const SnapshotPtr before = currentModel()->snapshot();
        record(*request);
        if (SessionPage* page = currentPage(); page && page != earlier) {
            connect(&page->session(), &OpenSession::opened, page, [page, before] {
                page->session().model()->edit(
                    [before](SessionInfo& info) { copyPins(before->info(), info); });
            });
            compareWithEarlierRun(*page, earlier->session().path());
        }
        return;
    }

    // A session may come from anyone, so the command in it is shown and not run.
    RecordRequest request = requestLike(*currentModel()->snapshot());
    request.view = currentPage()->viewTitle();
    showPage(m_start);
    m_start->propose(request);
    statusBar()->showMessage("This command comes from the session's file. Check it, and press Enter.", 8000);
}

void MainWindow::saveAs()
{
    SessionPage* page = currentPage();
    askWhereToSave(page, "Save Session", page->session().title(), "dwell",
                   [this, page](const std::string& path) {
                       if (const SessionPage* other = pageOf(path); other && other != page)
                           return showError(
                               this, "Cannot Save",
                               "that session is open in this window; close it first, or choose another name");
                       page->session().saveAs(path);
                   });
}

void MainWindow::addSymbols()
{
    const std::string path = currentPage()->session().path();
    locateDebugFiles(this, path, [this, path] {
        // Functions have new ids, so no view may keep what it has.
        SessionPage* old = pageOf(path);
        if (!old)
            return;
        const std::pair known{old->session().request(), old->session().output()};
        removePage(old);
        open(path);
        if (SessionPage* page = pageOf(path))
            connect(&page->session(), &OpenSession::opened, page,
                    [page, known] { page->session().amend(known.first, known.second); });
    });
}

bool MainWindow::confirmClosing(const QList<SessionPage*>& closing, const std::function<void()>& close)
{
    QList<QPointer<SessionPage>> recording;
    for (SessionPage* page : closing) {
        if (page->session().isSaving()) {
            ask(this, page->session().title() + " is still being saved.",
                "If you close it now, the copy is not made.", {{"Close Anyway", close}});
            return false;
        }
        if (page->session().model() && page->compareView()->isRepeating()) {
            ask(this, "Repeated runs are still being recorded.",
                "If you close now, those that were made so far are deleted.", {{"Close Anyway", close}});
            return false;
        }
        if (page->session().isRecording() && !page->session().isStopping())
            recording.append(page);
    }
    if (recording.isEmpty())
        return true;

    const auto stopAndClose = [recording, close] {
        for (const auto& page : recording) {
            if (page)
                page->session().stop();
        }
        close();
    };
    ask(this, recording.size() == 1 ? "A recording is still running." : "Recordings are still running.",
        "Nothing is lost either way: you will find it under Recent sessions.",
        {{"Stop and Close", stopAndClose}, {"Keep Recording and Close", close}});
    return false;
}

void MainWindow::closeSession()
{
    const auto close = [this, page = QPointer{currentPage()}] { removePage(page); };
    if (confirmClosing({currentPage()}, close))
        close();
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    const auto closeAnyway = [this] {
        m_isClosingConfirmed = true;
        close();
    };
    event->setAccepted(std::exchange(m_isClosingConfirmed, false) || confirmClosing(pages(), closeAnyway));
    if (!event->isAccepted())
        return;
    QSettings{}.setValue(GeometryKey, saveGeometry());
    for (const SessionPage* page : pages())
        page->rememberWorkspace();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (std::ranges::any_of(event->mimeData()->urls(), &QUrl::isLocalFile)) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event)
{
    // Never a move, after which the file manager would delete the session.
    event->setDropAction(Qt::CopyAction);
    event->accept();
    for (const QUrl& url : event->mimeData()->urls()) {
        if (url.isLocalFile())
            open(url.toLocalFile().toStdString());
    }
}

} // namespace dwell
