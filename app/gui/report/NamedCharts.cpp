#include "app/gui/report/NamedCharts.h"

#include "app/gui/charts/PlotChart.h"
#include "app/gui/frequency/FrequencyPlots.h"
#include "app/gui/stacks/FlameChart.h"
#include "app/gui/timeline/TimelineView.h"
#include "core/base/Error.h"

namespace dwell {
namespace {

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
