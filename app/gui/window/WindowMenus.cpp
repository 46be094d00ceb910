#include "app/gui/window/MainWindow.h"

#include "app/gui/base/Strings.h"
#include "app/gui/exports/MergeDialogs.h"
#include "app/gui/start/StartPage.h"
#include "app/gui/timeline/Controls.h"
#include "app/gui/timeline/TimelineView.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/History.h"
#include "app/gui/widgets/Widgets.h"
#include "app/gui/window/CommandLists.h"
#include "app/gui/window/SessionBars.h"
#include "app/gui/window/SessionPage.h"
#include "app/gui/workspace/NamedSelections.h"
#include "core/base/Installation.h"

#include <QAbstractItemView>
#include <QActionGroup>
#include <QCompleter>
#include <QLineEdit>
#include <QMenuBar>
#include <QMessageBox>
#include <QStatusBar>
#include <QStringListModel>
#include <QToolBar>

namespace dwell {

void MainWindow::addFileMenu()
{
    QMenu* menu = menuBar()->addMenu("&File");
    menu->addAction("&New Recording", QKeySequence::New, this, [this] { showPage(m_start); });
    menu->addAction("&Open…", QKeySequence::Open, this, &MainWindow::browse);
    menu->addAction("&Merge Sessions…", this,
                    [this] { askToMerge(*this, [this](const std::string& path) { open(path); }); });
    m_viewActions << menu->addAction("&Save", QKeySequence::Save, this, [this] {
        if (!currentPage()->session().isAllSaved())
            return m_save->trigger();
        currentPage()->rememberWorkspace();
        statusBar()->showMessage("Saved " + toLine(currentPage()->session().path()), 8000);
    });
    m_save =
        menu->addAction(icon("save"), "Save &As…", QKeySequence{"Ctrl+Shift+S"}, this, &MainWindow::saveAs);
    m_save->setIconText("Save As…");
    m_cancelSaving = menu->addAction(icon("close"), "Cancel Saving", this,
                                     [this] { currentPage()->session().cancelSaving(); });

    QMenu* exports = menu->addMenu("&Export");
    connect(exports, &QMenu::aboutToShow, this, [this, exports] { currentPage()->listExports(*exports); });
    m_viewActions.append(exports->menuAction());
    addReportActions(*menu);
    m_addSymbols = menu->addAction("&Locate Debug Files…", this, &MainWindow::addSymbols);
    m_addSymbols->setObjectName("locate-debug-files");

    menu->addSeparator();
    m_close = menu->addAction("&Close Session", QKeySequence{"Ctrl+W"}, this, &MainWindow::closeSession);
    menu->addAction("&Quit", QKeySequence{"Ctrl+Q"}, this, &MainWindow::close);
}

void MainWindow::addRecordMenu()
{
    QMenu* menu = menuBar()->addMenu("&Record");
    m_record = menu->addAction("Record", QKeySequence{"Ctrl+R"}, this, &MainWindow::recordOrStop);
    m_runAgain = menu->addAction(icon("again"), "Run Again", QKeySequence{"F5"}, this, &MainWindow::runAgain);
    m_viewActions << menu->addAction("Set a &Deadline", this, [this] {
        auto* field = currentPage()->findChild<QLineEdit*>("deadline");
        field->isVisible() ? field->setFocus() : currentPage()->showView("Misses");
    });
    // A held key must not start one recording after another.
    m_record->setAutoRepeat(false);
    m_runAgain->setAutoRepeat(false);
    addCompareActions(*menu);
}

void MainWindow::addSelectionMenu()
{
    QMenu* selection = menuBar()->addMenu("Se&lection");
    m_undo = selection->addAction("&Undo", QKeySequence::Undo, this, [this] { currentModel()->undo(); });
    m_redo =
        selection->addAction("&Redo", QKeySequence{"Ctrl+Shift+Z"}, this, [this] { currentModel()->redo(); });
    m_viewActions << selection->addAction("&Clear\tEsc", this, [this] {
        currentModel()->select({});
    }) << selection->addAction("Show on the &Timeline", this, [this] { currentModel()->showSelection(); });
    selection->addSeparator();
    m_nameSelection = selection->addAction("Name t&he Selection…", QKeySequence{"Ctrl+D"}, this,
                                           [this] { nameSelection(*currentPage(), *currentModel()); });
    QMenu* named = selection->addMenu("Named &Selections");
    connect(named, &QMenu::aboutToShow, this,
            [this, named] { listNamedSelections(*named, *currentPage(), *currentModel()); });
    m_viewActions << named->menuAction();
    selection->addSeparator();
    m_viewActions << selection->addAction("&Find", QKeySequence::Find, this,
                                          [this] { m_search->setFocus(Qt::ShortcutFocusReason); })
                  << selection->addAction("Find &Next", QKeySequence{"F3"}, this,
                                          [this] { currentPage()->timeline()->findNext(); })
                  << selection->addAction("Find &Previous", QKeySequence{"Shift+F3"}, this,
                                          [this] { currentPage()->timeline()->findPrevious(); });
    const auto addMissStep = [&](const char* title, const char* key, Direction direction) {
        m_viewActions << selection->addAction(title, QKeySequence{key}, this, [this, direction] {
            currentPage()->timeline()->findMiss(direction);
        });
    };
    addMissStep("Next &Miss", "N", Direction::Forward);
    addMissStep("Previous Miss", "Shift+N", Direction::Backward);
}

void MainWindow::addGoMenu()
{
    QMenu* menu = menuBar()->addMenu("&Go");
    m_back = menu->addAction(icon("back"), "&Back", QKeySequence{"Alt+Left"}, this,
                             [this] { currentPage()->history().goBack(); });
    m_back->setToolTip("Back to the previous view or zoom (Alt+Left)");
    m_back->setPriority(QAction::LowPriority);
    m_forward = menu->addAction("&Forward", QKeySequence{"Alt+Right"}, this,
                                [this] { currentPage()->history().goForward(); });
    menu->addSeparator();
    m_viewActions << menu->addAction("Find a &Track…", QKeySequence{"Ctrl+P"}, this,
                                     [this] { currentPage()->timeline()->findTrack(); });
    const auto addForTimeline = [&](const char* title, void (*act)(TimelineView&)) {
        m_viewActions << menu->addAction(title, this, [this, act] {
            emit currentModel() -> timelineRequested();
            act(*currentPage()->timeline());
        });
    };
    addForTimeline("&Whole Recording\tHome",
                   [](TimelineView& view) { view.canvas().jump(&timeline::Navigator::showAll); });
    addForTimeline("Fit the &Selection\tF", [](TimelineView& view) { view.controls().fit(); });
    addForTimeline("Add a &Note…\tM", [](TimelineView& view) { view.controls().editNote(); });
}

void MainWindow::addViewMenu()
{
    QMenu* view = menuBar()->addMenu("&View");
    for (const ViewKind& kind : Views)
        m_viewActions << view->addAction(kind.title, QKeySequence{kind.key}, this,
                                         [this, &kind] { currentPage()->showView(kind.title); });
    view->addSeparator();
    auto* appearances = new QActionGroup{this};
    for (const auto& [title, appearance] : {std::pair{"Desktop's Theme", Appearance::System},
                                            {"Light Theme", Appearance::Light},
                                            {"Dark Theme", Appearance::Dark}}) {
        QAction* action =
            view->addAction(title, this, [this, chosen = appearance] { applyAppearance(*this, chosen); });
        action->setCheckable(true);
        action->setChecked(appearance == savedAppearance());
        appearances->addAction(action);
    }
}

void MainWindow::addHelpMenu()
{
    QMenu* menu = menuBar()->addMenu("&Help");
    menu->addAction("Find a &Command…", QKeySequence{"Ctrl+Shift+P"}, this,
                    [this] { showCommandPalette(*this); });
    menu->addAction("&Keys", this, [this] { showKeyList(*this); })
        ->setShortcuts({Qt::Key_Question, Qt::Key_F1});
    menu->addAction("&About Dwell", this, [this] {
        QMessageBox::about(
            this, "About Dwell",
            "Dwell " + toQString(version()) +
                "\nA profiling workbench for Linux.\n\nFree software under the GNU GPL, version 3 or "
                "later.\nThe probe that you link is under the MIT licence.");
    });
}

void MainWindow::addTopBar()
{
    QToolBar* bar = addToolBar("Tools");
    bar->setMovable(false);
    bar->setIconSize({16, 16});
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addActions({m_record, m_runAgain, m_save, m_cancelSaving});
    // Its neighbours stay in place when it turns into Stop.
    bar->widgetForAction(m_record)->setMinimumWidth(bar->widgetForAction(m_record)->sizeHint().width() + 20);
    bar->addSeparator();
    bar->addAction(m_back);
    addSearch(*bar);
    bar->addWidget(m_chips);
}

void MainWindow::addSearch(QToolBar& bar)
{
    m_search->addAction(icon("search", &Theme::mutedText), QLineEdit::LeadingPosition);
    m_search->setFixedWidth(fontMetrics().averageCharWidth() * 40);
    bar.addWidget(m_search);

    auto* names = new QStringListModel{this};
    auto* completer = new QCompleter{names, this};
    completer->popup()->setAccessibleName("Matching names");
    completer->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
    m_search->setCompleter(completer);
    connect(m_search, &QLineEdit::textEdited, this, [this, names](const QString& text) {
        names->setStringList(text.isEmpty() ? QStringList{} : currentPage()->timeline()->completions(text));
    });
    const auto search = [this] {
        if (!m_search->text().isEmpty())
            reveal(*currentPage()->timeline());
        currentPage()->timeline()->search(m_search->text());
    };
    connect(m_search, &QLineEdit::returnPressed, this, search);
    connect(completer->popup(), &QAbstractItemView::clicked, this, search, Qt::QueuedConnection);
}

} // namespace dwell
