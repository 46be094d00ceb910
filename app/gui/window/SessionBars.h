#pragma once

#include <QWidget>

class QLabel;
class QToolButton;

namespace dwell {

class OpenSession;
class SessionModel;

// A chip for each part of the selection. A click removes that part.
class FilterChips : public QWidget {
    Q_OBJECT

public:
    FilterChips();

    // Null shows none.
    void showFiltersOf(SessionModel* model);

private:
    std::vector<QToolButton*> m_chips;
    SessionModel* m_model = nullptr;
};

// The right end of the status bar: how far the session can be trusted, and what it cost.
class SessionStatus : public QWidget {
    Q_OBJECT

public:
    SessionStatus();

    void showStatusOf(const OpenSession* session);

private:
    QLabel* addField(const char* name, const QString& explanation);

    QLabel* m_state;
    QLabel* m_detail;
    QLabel* m_lost;
    QLabel* m_overhead;
    QLabel* m_size;
};

// "Recording", "Unsaved" and so on, with the duration.
QString describeState(const OpenSession& session);

} // namespace dwell
