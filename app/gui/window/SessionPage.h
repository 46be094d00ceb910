#pragma once

#include "app/gui/recording/OpenSession.h"

#include <QWidget>

class QBoxLayout;
class QLabel;
class QMenu;
class QPlainTextEdit;
class QSplitter;
class QTabWidget;
class QToolButton;

namespace dwell {

class CompareView;
class History;
class Notice;
class OverviewStrip;
class TimelineView;
class Workspace;

// The views of one session, with the target's output below them.
class SessionPage : public QWidget {
    Q_OBJECT

public:
    explicit SessionPage(std::unique_ptr<OpenSession> session);
    ~SessionPage() override;

    OpenSession& session() const { return *m_session; }
    // Null until the session has opened.
    TimelineView* timeline() const;
    CompareView* compareView() const;
    History& history() const { return *m_history; }

    // By its title in Views.
    void showView(const QString& title);
    QString viewTitle() const;
    // For the next time that the session is opened.
    void rememberWorkspace() const;
    // Replaces the menu's entries with the exports of the view in front.
    void listExports(QMenu& menu) const;

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void addImportProgress();
    void addRemoteProgress();
    void addViews();
    void addOutput();
    QWidget* makeCorner();
    void keepHistory();
    void linkOverview();
    void showState();

    std::unique_ptr<OpenSession> m_session;
    QBoxLayout* m_column;
    QLabel* m_warning;
    Notice* m_waiting;
    History* m_history;
    std::unique_ptr<Workspace> m_workspace;
    OverviewStrip* m_overview = nullptr;
    QTabWidget* m_tabs = nullptr;
    QToolButton* m_outputButton = nullptr;
    QPlainTextEdit* m_output = nullptr;
    QSplitter* m_splitter = nullptr;
    QString m_shownOutput;
    bool m_isOutputSizedByUser = false;
};

} // namespace dwell
