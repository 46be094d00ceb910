#include "app/gui/base/Strings.h"
#include "app/gui/charts/Plot.h"
#include "core/analyses/Analyses.h"
#include "core/analyses/RowView.h"
#include "core/analyses/Scope.h"
#include "core/analyses/blame/BlameTables.h"
#include "core/base/Error.h"
#include "core/operators/Rate.h"
#include "core/operators/blame/IdleBlame.h"
#include "core/operators/threads/CpuRuns.h"
#include "core/operators/threads/ThreadTimes.h"

namespace dwell {
namespace {

constexpr std::size_t BucketCount = 200;

// In the order in which they are stacked.
enum State { Running, Runnable, Unknown, Sleeping };

std::vector<PlotSeries> stateSeries(std::size_t barCount)
{
    const std::vector<double> zeros(barCount);
    return {{"Running", &Theme::running, zeros},
            {"Runnable", &Theme::runnable, zeros},
            {"Unknown", &Theme::unknown, zeros},
            {"Sleeping", &Theme::sleeping, zeros}};
}

void dropUnknownIfAbsent(Plot& plot)
{
    std::erase_if(plot.series, [](const PlotSeries& series) {
        return series.color == &Theme::unknown && std::ranges::max(series.values) <= 0;
    });
}

// For a plot of the table of threads.
void separateSpinning(Plot& plot)
{
    PlotSeries& running = plot.series[Running];
    PlotSeries spinning{"Spinning", &Theme::spinning};
    for (std::size_t row = 0; row < plot.table.rows.size(); ++row) {
        const RowView thread{plot.table, row};
        spinning.values.push_back(running.values[row] * thread.number("spinning_ns") /
                                  std::max(thread.number("running_ns"), 1.0));
        running.values[row] -= spinning.values.back();
    }
    if (std::ranges::max(spinning.values) > 0) {
        running.name = "Working";
        plot.series.insert(plot.series.begin() + Running + 1, std::move(spinning));
    }
}

// Equal buckets over the selected range, with no series yet. There are no edges if the range is empty.
Plot plotOverTime(const Snapshot& data, const Selection& selection, const QString& title,
                  Nanos knownUntil = Forever)
{
    Plot plot;
    plot.title = title;
    // Buckets hold all that a thread did, so a choice of zones does not apply to them.
    plot.scope = toLine(describeScope(data, {.range = selection.range, .threads = selection.threads}));
    plot.keyAxis = {"Time", Unit::Nanoseconds};
    plot.origin = data.range().begin;
    plot.emptyReason = "Nothing has been recorded in this stretch of time.";
    plot.table.columns = {{"from_ns", "From", Unit::Nanoseconds, true}, {"to_ns", "To", Unit::Nanoseconds}};

    const TimeRange range = data.range().clippedTo(selection.rangeOrAll()).clippedTo({-Forever, knownUntil});
    plot.edges = equalEdges(range, BucketCount);
    for (std::size_t index = 0; index < plot.barCount(); ++index)
        plot.table.rows.push_back({{plot.edges[index] - plot.origin, plot.edges[index + 1] - plot.origin}});
    return plot;
}

void addColumn(Plot& plot, Column column, const std::vector<double>& values)
{
    plot.table.columns.push_back(std::move(column));
    for (std::size_t bar = 0; bar < values.size(); ++bar)
        plot.table.rows[bar].cells.emplace_back(values[bar]);
}

// How many of the selected threads were in each state, on average. Empty if none of them lived then.
std::vector<PlotSeries> threadsInStates(const Snapshot& data, const Selection& selection, const Plot& plot,
                                        const std::stop_token& stop)
{
    const TimeRange range{plot.edges.front(), plot.edges.back()};
    const std::size_t count = plot.edges.size() - 1;
    std::vector<PlotSeries> series;
    for (std::size_t index = 0; index < data.catalog().threads.size(); ++index) {
        const auto thread = ThreadId(index);
        if (!selection.includes(thread) || !range.overlaps(data.lifetime(thread)))
            continue;
        throwIfStopped(stop);
        if (series.empty())
            series = stateSeries(count);
        const auto [alive, running, runnable, unknown] = stateShares(data, thread, range, count);
        for (std::size_t bar = 0; bar < count; ++bar) {
            series[Running].values[bar] += running[bar];
            series[Runnable].values[bar] += runnable[bar];
            series[Unknown].values[bar] += unknown[bar];
            series[Sleeping].values[bar] +=
                std::max(0.0, alive[bar] - running[bar] - runnable[bar] - unknown[bar]);
        }
    }
    return series;
}

double tallestStack(std::span<const PlotSeries> series)
{
    double tallest = 0;
    for (std::size_t bar = 0; bar < series.front().values.size(); ++bar) {
        double height = 0;
        for (const PlotSeries& part : series)
            height += part.values[bar];
        tallest = std::max(tallest, height);
    }
    return tallest;
}

} // namespace

Plot threadsPlot(const Snapshot& data, const Selection& selection, const PlotOptions&, std::stop_token stop)
{
    Plot plot;
    plot.title = "Utilization of each thread";
    plot.scope = toLine(describeScope(data, selection));
    plot.table = threadsTable(data, selection, stop);
    const std::size_t count = plot.table.rows.size();
    if (count == 0) {
        plot.emptyReason = toLine(plot.table.notes.front());
        return plot;
    }

    plot.valueAxis = {selection.picksSpans() ? "Share of its time in these zones" : "Share of its time",
                      Unit::Percent};
    plot.valueLimit = 100;
    plot.series = stateSeries(count);
    constexpr std::array Keys{"running_ns", "runnable_ns", "unknown_ns", "sleeping_ns"};
    for (std::size_t row = 0; row < count; ++row) {
        plot.categories.append(toLine(describeThread(data, plot.table.rows[row].evidence.threads.front())));
        const auto timeIn = [&](const char* key) { return numberIn(plot.table.cell(row, key)).value_or(0); };
        double total = 0;
        for (const char* key : Keys)
            total += timeIn(key);
        for (std::size_t state = 0; state < Keys.size() && total > 0; ++state)
            plot.series[state].values[row] = 100 * timeIn(Keys[state]) / total;
    }
    separateSpinning(plot);
    dropUnknownIfAbsent(plot);
    return plot;
}

Plot workersPlot(const Snapshot& data, const Selection& selection, const PlotOptions&, std::stop_token stop)
{
    Plot plot = plotOverTime(data, selection, "Busy workers");
    if (plot.edges.empty())
        return plot;
    plot.scope = toLine(describeScope(data, selection));
    const Idleness idleness = blameIdleness(data, selection, {.bucketCount = plot.edges.size() - 1}, stop);
    if (idleness.present == 0) {
        plot.table.rows.clear();
        plot.emptyReason = toLine(notesOn(data, selection, idleness).front());
        return plot;
    }
    plot.title += QString{": %1% efficient, %2% serial"}
                      .arg(qRound(100 * idleness.efficiency()))
                      .arg(qRound(100 * idleness.serialShare()));
    plot.valueAxis = {"Threads of the pool"};
    std::vector<double> idle = idleness.presentCounts;
    for (std::size_t bar = 0; bar < idle.size(); ++bar)
        idle[bar] = std::max(idle[bar] - idleness.workingCounts[bar], 0.0);
    addColumn(plot, {"working_threads", "Busy"}, idleness.workingCounts);
    addColumn(plot, {"idle_threads", "Idle"}, idle);
    plot.series = {{"Busy: working or preempted", &Theme::running, idleness.workingCounts},
                   {"Idle or spinning", &Theme::sleeping, std::move(idle)}};
    return plot;
}

Plot utilizationPlot(const Snapshot& data, const Selection& selection, const PlotOptions&,
                     std::stop_token stop)
{
    Plot plot = plotOverTime(data, selection, "Utilization over time");
    if (plot.edges.empty())
        return plot;
    plot.series = threadsInStates(data, selection, plot, stop);
    if (plot.isEmpty()) {
        plot.table.rows.clear();
        plot.emptyReason = "No selected thread lived in this stretch of time.";
        return plot;
    }

    plot.valueAxis = {"Threads"};
    for (const PlotSeries& series : plot.series)
        addColumn(plot, {series.name.toLower().toStdString() + "_threads", series.name.toStdString()},
                  series.values);
    // A thousand sleepers would flatten the few threads that work.
    const double tallestAwake = tallestStack(std::span{plot.series}.first(Sleeping));
    if (tallestAwake > 0 && tallestStack(plot.series) > 4 * tallestAwake) {
        plot.series.pop_back();
        plot.valueAxis.title = "Threads awake";
    }
    dropUnknownIfAbsent(plot);
    return plot;
}

Plot cpuPlot(const Snapshot& data, const Selection& selection, const PlotOptions&, std::stop_token stop)
{
    // The total includes processes that were too brief for their threads to be seen. It ends at the last
    // poll.
    const std::vector<TrackId> totals = data.tracksWith(Role::TotalCpu);
    const bool usesTotal = totals.size() == 1 && selection.threads.empty();
    const Nanos knownUntil = usesTotal ? data.lane(data.lanesOf(totals.front()).front()).total.end : Forever;
    Plot plot = plotOverTime(data, selection, "CPU over time", knownUntil);
    if (plot.edges.empty())
        return plot;
    plot.valueAxis = {"Cores used"};
    const std::size_t count = plot.edges.size() - 1;
    if (usesTotal) {
        std::vector<double> cores(count);
        const std::vector<TrackId> runs = cpuRunTracks(data);
        for (const TrackId track : runs.empty() ? totals : runs)
            addAmounts(data, track, {plot.edges.front(), plot.edges.back()}, cores);
        for (std::size_t bar = 0; bar < count; ++bar)
            cores[bar] /= double(plot.edges[bar + 1] - plot.edges[bar]);
        plot.series = {{"All recorded processes", &Theme::series, std::move(cores)}};
    } else if (auto states = threadsInStates(data, selection, plot, stop); !states.empty()) {
        plot.series = {std::move(states[Running]), std::move(states[Unknown])};
        addColumn(plot, {"unknown_threads", "Unknown"}, plot.series.back().values);
        dropUnknownIfAbsent(plot);
    } else {
        plot.table.rows.clear();
        plot.emptyReason = "No CPU time was recorded for this selection.";
        return plot;
    }
    addColumn(plot, {"cores_used", "Cores used"}, plot.series.front().values);
    return plot;
}

} // namespace dwell
