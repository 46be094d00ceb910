#pragma once

#include "app/gui/recording/RecordRequest.h"
#include "core/analyses/Scope.h"
#include "core/compare/Sides.h"

#include <QMainWindow>

class QLineEdit;
class QListWidget;
class QStackedWidget;

namespace dwell {

class CompareView;
class FilterChips;
class OpenSession;
class SessionModel;
class SessionPage;
class SessionStatus;
class StartPage;

// The start page and the open sessions, with the menus and bars that act on the one in front.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    // Brings it to the front if it is open already.
    void open(const std::string& path);
    // Of two, the first becomes the base in the second's Compare view.
    void openAll(const std::vector<std::string>& paths);
    // Each side is sessions, or folders of them. Without a base it is the starred baseline.
    void compare(const BySide<std::vector<std::string>>& sides,
                 const BySide<SelectionRequest>& selections = {}, std::optional<double> tolerance = {});
    // Null on the start page.
    SessionPage* currentPage() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    // In WindowMenus.cpp.
    void addFileMenu();
    void addRecordMenu();
    void addSelectionMenu();
    void addGoMenu();
    void addViewMenu();
    void addHelpMenu();
    void addTopBar();
    void addSearch(QToolBar& bar);

    // In WindowComparisons.cpp.
    void addReportActions(QMenu& menu);
    void addCompareActions(QMenu& menu);
    void connectComparison(CompareView& view);
    bool repeatInsteadOfRunningAgain();
    static void compareWithEarlierRun(SessionPage& page, const std::string& earlier);

    QList<SessionPage*> pages() const;
    SessionPage* pageOf(const std::string& path) const;
    SessionModel* currentModel() const;
    void showPage(QWidget* page);
    void addPage(std::unique_ptr<OpenSession> owned);
    void removePage(SessionPage* page);
    void updateState();

    void browse();
    void record(const RecordRequest& request);
    void recordOrStop();
    void runAgain();
    void saveAs();
    void addSymbols();
    void closeSession();
    // True if none of the pages is recording, repeating or saving. Otherwise it asks, and may run `close`
    // later.
    bool confirmClosing(const QList<SessionPage*>& closing, const std::function<void()>& close);

    QListWidget* m_list;
    QStackedWidget* m_pages; // in the order of m_list
    StartPage* m_start;
    QLineEdit* m_search;
    FilterChips* m_chips;
    SessionStatus* m_status;
    QMenu* m_reportMenu = nullptr;
    QAction* m_record = nullptr;
    QAction* m_runAgain = nullptr;
    QAction* m_save = nullptr;
    QAction* m_cancelSaving = nullptr;
    QAction* m_addSymbols = nullptr;
    QAction* m_close = nullptr;
    QAction* m_undo = nullptr;
    QAction* m_redo = nullptr;
    QAction* m_nameSelection = nullptr;
    QAction* m_back = nullptr;
    QAction* m_forward = nullptr;
    QList<QAction*> m_viewActions; // those that need an open session
    bool m_isClosingConfirmed = false;
};

} // namespace dwell
