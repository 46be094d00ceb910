#include "core/analyses/Analyses.h"
#include "core/analyses/Caveats.h"
#include "core/analyses/DurationColumns.h"
#include "core/operators/SpanSearch.h"
#include "core/operators/SpanStatistics.h"

namespace dwell {
namespace {

constexpr std::string_view NoZones =
    "This program has no zones. Mark a scope with DWELL_ZONE(\"name\") to time it.";

Table statisticsTable(const Snapshot& data, const Selection& selection, Role role,
                      const std::stop_token& stop)
{
    const bool isZones = role == Role::Zones;
    Table table;
    table.columns = {{"name", isZones ? "Zone" : "Frame", Unit::None, true}};
    addDurationColumns(table);
    if (isZones) {
        table.columns.push_back({"self_ns", "Self", Unit::Nanoseconds});
        table.columns.push_back({"unfinished", "Unfinished", Unit::Count});
    }

    for (const SpanStatistics& entry : spanStatistics(data, selection, role, stop)) {
        Row row{{data.name(entry.name)}, selection};
        row.evidence.zone = entry.name;
        addDurationCells(row, entry.distribution, entry.totalTime);
        if (isZones)
            row.cells.insert(row.cells.end(), {entry.selfTime, entry.unfinished});
        table.rows.push_back(std::move(row));
    }
    addNotes(table, data, selection, role,
             isZones ? NoZones
                     : "This program has no frames. Call DWELL_FRAME(\"name\") once per iteration.");
    return table;
}

} // namespace

Table zonesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return statisticsTable(data, selection, Role::Zones, stop);
}

Table framesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return statisticsTable(data, selection, Role::Frames, stop);
}

Table slowestTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    constexpr std::size_t Limit = 100;
    Table table;
    table.columns = {{"name", "Zone", Unit::None, true},
                     {"start_ns", "Start", Unit::Nanoseconds, true},
                     {"duration_ns", "Duration", Unit::Nanoseconds},
                     {"self_ns", "Self", Unit::Nanoseconds},
                     {"thread", "Thread"},
                     {"tid", "TID"},
                     {"value", "Value"},
                     {"tag", "Tag"}};
    std::vector<SpanRef> spans = longestSpans(data, selection, Role::Zones, Limit, stop);
    if (spans.empty() && selection.zone)
        spans = longestSpans(data, selection, Role::Frames, Limit, stop);
    for (const auto& [lane, index, event] : spans) {
        const std::optional<ThreadId> thread = data.track(data.lane(lane).track).thread;
        Row row{{data.name(event.name), event.start - data.range().begin, event.duration(), event.selfTime(),
                 thread ? Cell{data.thread(*thread).name()} : Cell{},
                 thread ? Cell{std::int64_t{data.thread(*thread).tid}} : Cell{},
                 event.value == NoValue ? Cell{} : Cell{event.value},
                 event.tag == NameId::None ? Cell{} : Cell{data.name(event.tag)}},
                {.range = TimeRange{event.start, std::max(event.end, event.start + 1)}, .zone = event.name}};
        if (thread)
            row.evidence.threads = {*thread};
        table.rows.push_back(std::move(row));
    }
    addNotes(table, data, selection, Role::Zones, NoZones);
    return table;
}

} // namespace dwell
