#pragma once

#include "app/gui/base/SessionModel.h"
#include "app/gui/base/Theme.h"
#include "core/operators/spans/SpanTrend.h"

#include <QWidget>

namespace dwell {

// The worst span in each pixel of the whole recording, and the deadline. A click shows that span, and a drag
// selects a range.
class OverviewBars : public QWidget {
    Q_OBJECT

public:
    explicit OverviewBars(SessionModel& session);

    const SpanTrend& trend() const { return m_trend; }
    void setTrend(SpanTrend trend);
    // What the timeline has in view, and the span whose details it shows.
    void setPlace(std::optional<TimeRange> inView, std::optional<Nanos> current);
    double xOf(Nanos time) const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void paintPlace(QPainter& painter, const Theme& theme) const;
    Nanos timeAt(double x) const;
    // A late one attracts the pointer from a little further.
    const SpanTrend::Column* columnAt(double x) const;
    std::optional<TimeRange> draggedRange() const;

    SessionModel& m_session;
    SpanTrend m_trend;
    std::optional<TimeRange> m_inView;
    std::optional<Nanos> m_current;
    std::optional<std::pair<double, double>> m_drag;
};

} // namespace dwell
