#include "core/analyses/Analyses.h"
#include "core/analyses/Caveats.h"
#include "core/lanes/LaneQueries.h"
#include "core/lanes/Omissions.h"
#include "core/model/Annotations.h"
#include "core/model/Blame.h"
#include "core/model/Keys.h"
#include "core/model/Parts.h"
#include "core/operators/Rate.h"
#include "core/operators/threads/CpuRuns.h"
#include "core/operators/threads/ThreadTimes.h"

#include <cmath>

namespace dwell {
namespace {

struct CpuUse {
    std::optional<Nanos> time;
    std::optional<double> averageCores;
    std::optional<double> peakCores;
};

CpuUse cpuUse(const Snapshot& data, const Selection& selection, TimeRange range, const std::stop_token& stop)
{
    // Half the recorder's interval, so that only a short last interval is joined to the one before.
    constexpr Nanos ShortestPeak = 50 * Millisecond;
    CpuUse use;
    const std::vector<TrackId> totals = data.tracksWith(Role::TotalCpu);
    if (totals.size() == 1 && selection.threads.empty() && !selection.picksSpans()) {
        const std::vector<TrackId> runs = cpuRunTracks(data);
        use.time = 0;
        for (const TrackId track : runs.empty() ? totals : runs)
            *use.time += std::llround(amountIn(data, track, range));
        use.peakCores = peakRate(data, totals.front(), range, ShortestPeak);
        // A merge has spread what was dropped evenly, as events of its own.
        if (const LaneId lane = data.lanesOf(totals.front()).front(); isMerged(data.info())) {
            for (const TimeRange dropped : data.catalog().dropped)
                data.omissions().add(lane, overlapping(data, lane, dropped.clippedTo(range)));
        }
        // The latest interval of a live session is not stored yet.
        if (data.info().state == SessionState::Recording)
            range = range.clippedTo({-Forever, data.lane(data.lanesOf(totals.front()).front()).total.end});
    } else {
        for (const ThreadTimes& times : threadTimes(data, selection, stop)) {
            if (selection.picksSpans() && times.unknown > 0 && hasPolledStates(data, times.thread))
                return {};
            if (times.isKnown)
                use.time = use.time.value_or(0) + times.running;
        }
    }
    if (use.time && !range.isEmpty())
        use.averageCores = double(*use.time) / double(range.length());
    // Rounding alone can put the two in the wrong order.
    if (use.peakCores && use.averageCores)
        use.peakCores = std::max(*use.peakCores, *use.averageCores);
    return use;
}

Cell integerCell(const std::optional<int>& value)
{
    return value ? Cell{std::int64_t{*value}} : Cell{};
}

std::string formatDate(Nanos wallClock)
{
    const std::time_t seconds = wallClock / Second;
    std::tm parts{};
    std::string text(64, '\0');
    text.resize(gmtime_r(&seconds, &parts) ? std::strftime(text.data(), text.size(), "%F %T UTC", &parts)
                                           : 0);
    return text;
}

} // namespace

Table summaryTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    const SessionInfo& info = data.info();
    const TimeRange range = data.range().clippedTo(selection.rangeOrAll());
    const CpuUse use = cpuUse(data, selection, range, stop);
    const auto percent = [&](const std::optional<double>& cores) {
        return cores && info.cores > 0 ? Cell{100 * *cores / *info.cores} : Cell{};
    };

    Table table;
    table.columns = {{"start_ns", "Start on the clock", Unit::Nanoseconds},
                     {"duration_ns", "Duration", Unit::Nanoseconds},
                     {"cpu_ns", "CPU time", Unit::Nanoseconds},
                     {"avg_cpu_percent", "Average CPU, of the machine", Unit::Percent},
                     {"peak_cpu_percent", "Peak CPU in 100 ms, of the machine", Unit::Percent},
                     {"cores", "Cores", Unit::Count},
                     {"exit_code", "Exit code"},
                     {"lost_events", "Lost events", Unit::Count},
                     {"complete", "Complete"},
                     {"avg_cores_used", "Average cores used"},
                     {"peak_cores_used", "Peak cores used in 100 ms"},
                     {"recorder_cpu_ns", "Recorder's CPU time", Unit::Nanoseconds}};
    table.rows.push_back({{range.begin, range.length(), toCell(use.time), percent(use.averageCores),
                           percent(use.peakCores), integerCell(info.cores), integerCell(info.exitCode),
                           lostEvents(data, selection), info.state == SessionState::Complete,
                           toCell(use.averageCores), toCell(use.peakCores), toCell(info.recorderCpu)},
                          selection});
    table.notes = caveats(data, selection, Basis::Everything);
    std::ranges::copy(info.notes, std::back_inserter(table.notes));
    for (const SourceStatus& source : info.sources) {
        if (source.availability != Availability::Available)
            table.notes.push_back(source.name + " (" + std::string{keyOf(source.availability)} +
                                  "): " + source.detail);
    }
    return table;
}

Table factsTable(const Snapshot& data, const Selection&, std::stop_token)
{
    const SessionInfo& info = data.info();
    Table table;
    table.columns = {{"name", "Fact", Unit::None, true}, {"value", "Value"}};
    if (!info.command.empty())
        table.rows.push_back({{"command", info.command}});
    if (info.attachedPid)
        table.rows.push_back({{"attached_pid", std::to_string(*info.attachedPid)}});
    if (info.wallClockStart != 0)
        table.rows.push_back({{"started", formatDate(info.wallClockStart)}});
    for (const auto& [name, value] : info.facts) {
        // The table of ranks has the facts of parts.
        if (!isAnnotation(name) && !name.starts_with(LockFactPrefix) &&
            !(isMerged(info) && isFactOfPart(name)))
            table.rows.push_back({{name, value}});
    }
    if (table.rows.empty())
        table.notes.emplace_back("This session says nothing about its command or machine.");
    return table;
}

Table notesTable(const Snapshot& data, const Selection& selection, std::stop_token)
{
    Table table{{{"time_ns", "Time", Unit::Nanoseconds}, {"text", "Note"}}};
    for (const auto& [time, text] : notesOf(data.info())) {
        if (selection.rangeOrAll().contains(time))
            table.rows.push_back({{time - data.range().begin, text}, {.range = TimeRange{time, time + 1}}});
    }
    if (table.rows.empty())
        table.notes.emplace_back("There are no notes here. Press M over the timeline to add one.");
    return table;
}

Table sourcesTable(const Snapshot& data, const Selection&, std::stop_token)
{
    Table table = tableOfSources(data.info().sources);
    if (table.rows.empty())
        table.notes.emplace_back("This session does not say which sources it had.");
    return table;
}

Table tableOfSources(std::span<const SourceStatus> sources)
{
    Table table;
    table.columns = {
        {"source", "Source", Unit::None, true}, {"status", "Status"}, {"detail", "Detail"}, {"fix", "Fix"}};
    for (const SourceStatus& source : sources) {
        table.rows.push_back({{source.name, std::string{keyOf(source.availability)}, source.detail,
                               source.remedy.empty() ? Cell{} : Cell{source.remedy}}});
    }
    return table;
}

} // namespace dwell
