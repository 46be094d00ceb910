#include "app/gui/misses/OverviewBars.h"

#include "app/gui/base/Strings.h"
#include "app/gui/base/Theme.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace dwell {
namespace {

constexpr double Reach = 4;

} // namespace

OverviewBars::OverviewBars(SessionModel& session) : m_session{session}
{
    setAccessibleName("Overview of the recording");
    setCursor(Qt::PointingHandCursor);
    connect(&session, &SessionModel::selectionChanged, this, qOverload<>(&QWidget::update));
}

void OverviewBars::setTrend(SpanTrend trend)
{
    m_trend = std::move(trend);
    update();
}

void OverviewBars::setPlace(std::optional<TimeRange> inView, std::optional<Nanos> current)
{
    m_inView = inView;
    m_current = current;
    update();
}

double OverviewBars::xOf(Nanos time) const
{
    return width() *
           std::clamp(double(time - m_trend.range.begin) / double(m_trend.range.length()), 0.0, 1.0);
}

Nanos OverviewBars::timeAt(double x) const
{
    return m_trend.range.begin +
           std::llround(std::clamp(x / width(), 0.0, 1.0) * double(m_trend.range.length()));
}

const SpanTrend::Column* OverviewBars::columnAt(double x) const
{
    const SpanTrend::Column* best = nullptr;
    double bestScore = 0;
    for (std::size_t index = 0; index < m_trend.columns.size(); ++index) {
        const SpanTrend::Column& column = m_trend.columns[index];
        const double distance =
            std::abs((double(index) + 0.5) * width() / double(m_trend.columns.size()) - x);
        const double score =
            (m_trend.isLate(column) ? 1e6 : 1) * double(column.worst + 1) / (1 + distance / Reach);
        if (distance <= Reach && (column.span || column.worst > 0) && score > bestScore)
            std::tie(best, bestScore) = std::pair{&column, score};
    }
    return best;
}

std::optional<TimeRange> OverviewBars::draggedRange() const
{
    if (!m_drag || std::abs(m_drag->second - m_drag->first) < Reach)
        return std::nullopt;
    const auto [left, right] = std::minmax(m_drag->first, m_drag->second);
    return TimeRange{timeAt(left), timeAt(right)};
}

// Heights are logarithmic, so that one long stall does not flatten the rest.
void OverviewBars::paintEvent(QPaintEvent*)
{
    const Theme theme = Theme::of(palette());
    QPainter painter{this};
    painter.fillRect(rect(), theme.background);
    if (m_trend.columns.empty())
        return;
    double lowest = m_trend.deadline ? double(m_trend.deadline->limit) : double(Forever);
    double highest = m_trend.deadline ? 1.5 * lowest : 1;
    for (const SpanTrend::Column& column : m_trend.columns) {
        lowest = column.worst > 0 ? std::min(lowest, double(column.worst)) : lowest;
        highest = std::max(highest, double(column.worst));
    }
    lowest = std::max(std::min(lowest, highest) / 1.5, 0.5);

    const double scale = devicePixelRatioF();
    painter.scale(1 / scale, 1 / scale);
    const int bottom = qRound(height() * scale);
    const int right = qRound(width() * scale);
    const auto yOf = [&](Nanos time) {
        return bottom - 1 -
               qRound((bottom - 3) * std::log(std::max(double(time) / lowest, 1.0)) /
                      std::log(highest / lowest));
    };
    const auto count = std::ssize(m_trend.columns);
    for (const bool isLate : {false, true}) {
        for (std::ptrdiff_t index = 0; index < count; ++index) {
            const SpanTrend::Column& column = m_trend.columns[std::size_t(index)];
            if (m_trend.isLate(column) != isLate || (column.count == 0 && column.worst == 0))
                continue;
            const auto left = int(index * right / count);
            const int thickness =
                std::max(int((index + 1) * right / count) - left, qRound(isLate ? 2 * scale : 1));
            const QColor color = mix(theme.background, isLate ? theme.late : theme.series,
                                     !column.span ? 0.3
                                     : isLate     ? 1
                                                  : 0.7);
            painter.fillRect(std::min(left, right - thickness), yOf(column.worst), thickness, bottom, color);
        }
    }
    if (m_trend.deadline) {
        painter.setPen(QPen{theme.text, scale, Qt::DashLine});
        painter.drawLine(0, yOf(m_trend.deadline->limit), right, yOf(m_trend.deadline->limit));
    }
    if (const std::optional<TimeRange> range =
            draggedRange() ? draggedRange() : m_session.selection().range) {
        const int left = qRound(xOf(range->begin) * scale);
        const QRect area{left, 0, std::max(qRound(xOf(range->end) * scale) - left, 1), bottom - 1};
        QColor veil = theme.accent;
        veil.setAlpha(50);
        painter.setPen(theme.accent);
        painter.setBrush(veil);
        painter.drawRect(area);
    }
    painter.resetTransform();
    paintPlace(painter, theme);
}

void OverviewBars::paintPlace(QPainter& painter, const Theme& theme) const
{
    painter.setPen(theme.text);
    painter.setBrush(Qt::NoBrush);
    if (m_inView && !m_inView->contains(m_trend.range)) {
        const double spare = std::max(Reach + 2 - (xOf(m_inView->end) - xOf(m_inView->begin)), 0.0) / 2;
        const int left = std::max(qFloor(xOf(m_inView->begin) - spare), 0);
        const int right = std::min(qCeil(xOf(m_inView->end) + spare), width() - 1);
        painter.drawRect(left, 0, right - left, height() - 1);
    }
    if (m_current) {
        const double x = xOf(*m_current);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(theme.background);
        painter.setBrush(theme.text);
        painter.drawPolygon(
            QPolygonF{{{x, height() - 9.0}, {x - 6, double(height())}, {x + 6, double(height())}}});
    }
}

bool OverviewBars::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QString text;
    if (const SpanTrend::Column* column = columnAt(help->x())) {
        const Snapshot& snapshot = *m_session.snapshot();
        text = toLine(snapshot.name(m_trend.name) + ": " + formatDuration(double(column->worst)));
        text +=
            !column->span
                ? "\nThe detail here was dropped."
                : toQString(
                      " at " + formatDuration(double(column->span->event.start - snapshot.range().begin)) +
                      (column->count > 1 ? "\nThe worst of " + formatCount(column->count) + " here" : "") +
                      (column->lateCount > 1 ? ", of which " + formatCount(column->lateCount) + " were late"
                                             : "") +
                      "\nClick to see it, or drag to select a range.");
    }
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : toRichText(text), this,
                       {help->x() - 1, 0, 3, height()});
    return true;
}

void OverviewBars::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::LeftButton && !m_trend.columns.empty())
        m_drag = {event->position().x(), event->position().x()};
}

void OverviewBars::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_drag)
        return;
    m_drag->second = event->position().x();
    update();
}

void OverviewBars::mouseReleaseEvent(QMouseEvent* event)
{
    if (!m_drag || event->button() != Qt::LeftButton)
        return;
    m_drag->second = event->position().x();
    const std::optional<TimeRange> range = draggedRange();
    m_drag.reset();
    update();
    if (range && !range->isEmpty()) {
        Selection selection = m_session.selection();
        selection.range = range;
        m_session.select(std::move(selection));
        emit m_session.rangeRequested(*range);
    } else if (const SpanTrend::Column* column = columnAt(event->position().x()); column && column->span) {
        m_session.showSpan(*column->span);
    }
}

} // namespace dwell
