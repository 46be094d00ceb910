#pragma once

#include "app/gui/base/Job.h"
#include "app/gui/misses/OverviewBars.h"
#include "app/gui/views/Pace.h"

class QLabel;
class QLineEdit;

namespace dwell {

// Above every view: how the leading zone, frame or request fared, how many were late, and a field for its
// deadline. It takes no room in a session where nothing repeats.
class OverviewStrip : public QWidget {
    Q_OBJECT

public:
    explicit OverviewStrip(SessionModel& session);

    OverviewBars& bars() const { return *m_bars; }

signals:
    void deadlineTyped(const dwell::NamedDeadline& deadline);

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    struct Question {
        Selection selection;
        TimeRange range;
        std::map<NameId, Deadline> deadlines;

        bool operator==(const Question&) const = default;
    };

    void refresh();
    void present();
    void takeDeadline();
    void offerNames();
    void follow(NameId name);

    SessionModel& m_session;
    QWidget* m_content;
    QLabel* m_name;
    QLabel* m_count;
    QLineEdit* m_deadline;
    OverviewBars* m_bars;
    std::optional<NameId> m_followed; // while the selection names none
    std::optional<Question> m_asked;
    Job<SpanTrend> m_job;
    Job<std::vector<std::pair<NameId, QString>>> m_namesJob;
    // It is always in view, so it rests longer than a view does.
    Pace m_pace{9, [this] { refresh(); }};
};

} // namespace dwell
