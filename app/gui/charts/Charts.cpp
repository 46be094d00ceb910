#include "app/gui/charts/Charts.h"

#include "app/gui/base/Strings.h"
#include "app/gui/charts/PlotWidget.h"
#include "app/gui/frequency/FrequencyPlots.h"
#include "app/gui/stacks/FlameChart.h"
#include "app/gui/timeline/TimelineView.h"
#include "core/analyses/Caveats.h"
#include "core/base/Error.h"
#include "core/lanes/Omissions.h"

#include <QGuiApplication>
#include <QPainter>

namespace dwell {
namespace {

class PlotChart : public Chart {
public:
    PlotChart(Plot plot, std::optional<QSize> size) : m_plot{std::move(plot)}, m_size{size} {}

    QString chartTitle() const override { return m_plot.title; }
    QString chartScope() const override { return m_plot.scope; }
    QSize chartSize() const override
    {
        const QSize size = sizeOnPaper(m_plot);
        return m_size.value_or(size + QSize{0, noteHeight(size.width())});
    }
    void paintChart(QPainter& painter, const QRect& area) const override
    {
        const QRect plot = area.adjusted(0, 0, 0, -std::min(noteHeight(area.width()), area.height() / 2));
        paintOnPaper(m_plot, painter, plot);
        painter.setFont(QGuiApplication::font());
        painter.setPen(Theme::paper().mutedText);
        painter.drawText(QRect{plot.bottomLeft(), area.bottomRight()}, Qt::TextWordWrap | Qt::AlignBottom,
                         m_plot.note);
    }
    Table chartTable() const override { return m_plot.table; }

private:
    int noteHeight(int width) const
    {
        const QFontMetrics metrics{QGuiApplication::font()};
        return m_plot.note.isEmpty()
                   ? 0
                   : metrics.boundingRect({0, 0, width, 0}, Qt::TextWordWrap, m_plot.note).height() + 6;
    }

    Plot m_plot;
    std::optional<QSize> m_size;
};

using ChartFunction = std::unique_ptr<Chart>(const SnapshotPtr&, const Selection&, const PlotOptions&);

template <PlotFunction plot>
std::unique_ptr<Chart> chartOf(const SnapshotPtr& data, const Selection& selection,
                               const PlotOptions& options)
{
    return makePlotChart(computePlot(plot, *data, selection, options, {}));
}

std::unique_ptr<Chart> timelineChart(const SnapshotPtr& data, const Selection& selection, const PlotOptions&)
{
    return makeTimelineChart(data, selection);
}

constexpr std::pair<std::string_view, ChartFunction*> Charts[] = {
    {"timeline", timelineChart},
    {"flame", flameChart},
    {"histogram", chartOf<histogramPlot>},
    {"tail", chartOf<tailPlot>},
    {"durations", chartOf<durationsPlot>},
    {"threads", chartOf<threadsPlot>},
    {"utilization", chartOf<utilizationPlot>},
    {"workers", chartOf<workersPlot>},
    {"cpu", chartOf<cpuPlot>},
    {"rate", chartOf<ratePlot>},
    {"buckets", chartOf<bucketsPlot>},
    {"steps", chartOf<stepsPlot>},
    {"frequency", chartOf<frequencyPlot>},
    {"residency", chartOf<residencyPlot>},
    {"transitions", chartOf<transitionsPlot>},
    {"idle-states", chartOf<idleStatesPlot>},
    {"clocks", chartOf<clocksPlot>},
};

} // namespace

Plot computePlot(PlotFunction* function, const Snapshot& data, const Selection& selection,
                 const PlotOptions& options, std::stop_token stop)
{
    Plot plot = function(data, selection, options, stop);
    if (const std::int64_t lost = lostEvents(data, selection); lost > 0)
        plot.scope += toQString("; " + countOf(lost, "event") + " lost");
    if (!data.omissions().counts().empty())
        plot.scope += "; lacks detail that was dropped";
    if (data.info().state == SessionState::Interrupted)
        plot.scope += "; incomplete session";
    return plot;
}

std::unique_ptr<Chart> makePlotChart(Plot plot, std::optional<QSize> size)
{
    return std::make_unique<PlotChart>(std::move(plot), size);
}

std::vector<std::string_view> chartNames()
{
    std::vector<std::string_view> names;
    for (const auto& [name, make] : Charts)
        names.push_back(name);
    return names;
}

std::unique_ptr<Chart> makeChart(std::string_view name, const SnapshotPtr& data, const Selection& selection,
                                 const PlotOptions& options)
{
    std::string names;
    for (const auto& [known, make] : Charts) {
        if (known == name)
            return make(data, selection, options);
        names += (names.empty() ? "" : ", ") + std::string{known};
    }
    throw Error{"there is no chart named '" + std::string{name} + "'", "choose one of " + names};
}

} // namespace dwell
