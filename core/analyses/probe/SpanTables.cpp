#include "core/analyses/Analyses.h"
#include "core/analyses/Caveats.h"
#include "core/analyses/probe/DurationColumns.h"
#include "core/operators/spans/LateSpans.h"
#include "core/operators/spans/ZoneGroups.h"

namespace dwell {
namespace {

constexpr std::string_view NoZones =
    "This program has no zones. Mark a scope with DWELL_ZONE(\"name\") to time it.";

void addZoneColumns(Table& table)
{
    addDurationColumns(table);
    table.columns.push_back({"self_ns", "Self", Unit::Nanoseconds});
    table.columns.push_back({"unfinished", "Unfinished", Unit::Count});
}

void addZoneRow(Table& table, std::vector<Cell> keys, const SpanStatistics& zones, const Selection& selection)
{
    Row& row = table.rows.emplace_back(Row{std::move(keys), selection});
    row.cells.reserve(table.columns.size());
    row.evidence.zone = zones.name;
    addDurationCells(row, zones.distribution, zones.totalTime);
    row.cells.insert(row.cells.end(), {zones.selfTime, zones.unfinished});
}

} // namespace

Table zonesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"name", "Zone", Unit::None, true}}};
    addZoneColumns(table);
    table.columns.push_back(lateColumn());
    bool isCut = false;
    for (const SpanStatistics& zones : spanStatistics(data, selection, Role::Zones, stop)) {
        addZoneRow(table, {data.name(zones.name)}, zones, selection);
        table.rows.back().cells.push_back(
            toCell(lateCount(data, selection, Role::Zones, zones.name, zones.distribution, stop)));
        const double whole =
            zones.distribution.isEmpty() ? 0 : zones.distribution.mean() * double(zones.distribution.count());
        isCut = isCut || std::abs(whole - double(zones.totalTime)) > 0.005 * whole;
    }
    addNotes(table, data, selection, Role::Zones, NoZones);
    if (isCut && selection.range)
        table.notes.emplace_back("Total and self time are cut at the edges of the range. The other figures "
                                 "are of the whole zones that start in it.");
    return table;
}

Table nestedTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"name", "Zone", Unit::None, true},
                 {"parents", "Inside", Unit::None, true, false},
                 {"depth", "Depth", Unit::None, false, false},
                 {"parent_percent", "Of parent", Unit::Percent}}};
    addZoneColumns(table);
    const std::vector<ZoneNode> nodes = zoneTree(data, selection, stop);
    std::vector<std::string> paths;
    for (const auto& [zones, depth, parent, count] : nodes) {
        const std::string name = zones.name == NameId::None ? "(parent not recorded)" : data.name(zones.name);
        const Nanos parentTime = parent ? nodes[*parent].statistics.totalTime : 0;
        addZoneRow(table,
                   {name, parent ? Cell{paths[*parent]} : Cell{}, std::int64_t{depth},
                    parentTime >= std::max<Nanos>(zones.totalTime, 1)
                        ? Cell{100 * double(zones.totalTime) / double(parentTime)}
                        : Cell{}},
                   zones, selection);
        table.rows.back().indent = depth;
        paths.push_back(parent ? paths[*parent] + " > " + name : name);
    }
    addNotes(table, data, selection, Role::Zones, NoZones);
    return table;
}

Table tagsTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"tag", "Tag", Unit::None, true}, {"name", "Zone", Unit::None, true}}};
    addZoneColumns(table);
    for (const auto& [tag, zones] : zonesByTag(data, selection, stop)) {
        addZoneRow(table, {tag == NameId::None ? Cell{} : Cell{data.name(tag)}, data.name(zones.name)}, zones,
                   selection);
        if (tag != NameId::None)
            table.rows.back().evidence.tag = tag;
    }
    addNotes(table, data, selection, Role::Zones, NoZones);
    return table;
}

Table framesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"name", "Frame", Unit::None, true}}};
    addDurationColumns(table);
    table.columns.push_back(lateColumn());
    for (const SpanStatistics& frames : spanStatistics(data, selection, Role::Frames, stop)) {
        Row& row = table.rows.emplace_back(Row{{data.name(frames.name)}, selection});
        row.evidence.zone = frames.name;
        addDurationCells(row, frames.distribution, frames.totalTime);
        row.cells.push_back(
            toCell(lateCount(data, selection, Role::Frames, frames.name, frames.distribution, stop)));
    }
    addNotes(table, data, selection, Role::Frames,
             "This program has no frames. A frame lasts from one DWELL_FRAME(\"name\") to the next, so call "
             "it once per iteration.");
    return table;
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
                 event.value == NoValue || !thread ? Cell{} : Cell{event.value},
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
