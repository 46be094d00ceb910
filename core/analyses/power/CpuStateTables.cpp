#include "core/analyses/power/FrequencyNotes.h"
#include "core/analyses/power/FrequencyTables.h"
#include "core/analyses/power/MachineCells.h"
#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/operators/EachSpan.h"

namespace dwell {
namespace {

std::vector<Column> stretchColumnsAnd(Column owner, std::initializer_list<Column> others)
{
    std::vector<Column> columns{std::move(owner),
                                {"start_ns", "From", Unit::Nanoseconds, true},
                                {"duration_ns", "For", Unit::Nanoseconds}};
    columns.insert(columns.end(), others);
    return columns;
}

void addStretch(Table& table, const Snapshot& data, Cell owner, TimeRange stretch,
                std::initializer_list<Cell> others)
{
    Row row{{std::move(owner), stretch.begin - data.range().begin, stretch.length()}, {.range = stretch}};
    row.cells.insert(row.cells.end(), others);
    table.rows.push_back(std::move(row));
}

struct Stays {
    NameId name = NameId::None;
    std::int64_t count = 0;
    Nanos total = 0;
    Nanos longest = 0;

    void add(Nanos length)
    {
        ++count;
        total += length;
        longest = std::max(longest, length);
    }
};

// By the value of the spans. Each counts with its part in the window.
std::map<Value, Stays> staysOf(const Snapshot& data, TrackId track, TimeRange window,
                               const std::stop_token& stop)
{
    std::map<Value, Stays> stays;
    forEachSpan(data, track, window, [&](const Event& span) {
        throwIfStopped(stop);
        if (span.name == NameId::None)
            return;
        Stays& own = stays[span.value];
        own.name = span.name;
        own.add(span.range().clippedTo(window).length());
    });
    return stays;
}

std::vector<Row> idleRowsOf(const Snapshot& data, TrackId track, const Selection& range,
                            const std::stop_token& stop)
{
    const TimeRange window = windowOf(data, range);
    const std::int64_t cpu = data.track(track).cpu.value_or(-1);
    const Nanos known = window.clippedTo({activityKnownFrom(data, track), Forever}).length();
    std::vector<Row> rows;
    const auto addRemainder = [&](const char* name, Nanos time) {
        return Row{{cpu, name, {}, time, percentCell(time, window.length()), {}, {}, {}}, range};
    };
    Nanos active = known;
    for (const auto& [state, stays] : staysOf(data, track, window, stop)) {
        active -= stays.total;
        rows.push_back({{cpu, data.name(stays.name), state == NoValue ? Cell{} : Cell{state}, stays.total,
                         percentCell(stays.total, window.length()), stays.count,
                         double(stays.total) / double(stays.count), stays.longest},
                        range});
    }
    if (known > 0)
        rows.insert(rows.begin(), addRemainder(ActiveStateName, active));
    if (known < window.length())
        rows.push_back(addRemainder(UnknownStateName, window.length() - known));
    return rows;
}

} // namespace

Table idleStatesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table;
    table.columns = {{"cpu", "CPU", Unit::None, true},
                     {"name", "State", Unit::None, true},
                     {"state", "Number"},
                     {"total_ns", "Total", Unit::Nanoseconds},
                     {"percent", "Share", Unit::Percent},
                     {"count", "Stays", Unit::Count},
                     {"mean_ns", "Mean", Unit::Nanoseconds},
                     {"max_ns", "Longest", Unit::Nanoseconds}};
    const Selection range{.range = selection.range};
    std::vector<TrackId> tracks;
    for (const auto& [cpu, track] : tracksByCpu(data, Role::IdleState))
        tracks.push_back(track);
    std::vector<std::vector<Row>> rows(tracks.size());
    parallelFor(tracks.size(), [&](std::size_t index, std::size_t) {
        rows[index] = idleRowsOf(data, tracks[index], range, stop);
    });
    for (std::vector<Row>& own : rows)
        std::ranges::move(own, std::back_inserter(table.rows));
    addMachineNotes(table, data, range,
                    tracks.empty() ? "The session has no cpu_idle events. Recording them takes root, and a "
                                     "machine that reports its CPU frequency."
                                   : "The selection lies outside the session.");
    return table;
}

Table overutilizedTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table;
    table.columns = {{"total_ns", "Overutilized", Unit::Nanoseconds},
                     {"percent", "Share", Unit::Percent},
                     {"count", "Times", Unit::Count},
                     {"max_ns", "Longest", Unit::Nanoseconds}};
    const Selection range{.range = selection.range};
    const TimeRange window = windowOf(data, range);
    for (const TrackId track : data.tracksWith(Role::Overutilized)) {
        const Stays stays = staysOf(data, track, window, stop)[NoValue];
        table.rows.push_back(
            {{stays.total, percentCell(stays.total, window.length()), stays.count, stays.longest}, range});
    }
    addMachineNotes(table, data, range, "The session has no sched_overutilized events.");
    return table;
}

Table governorsTable(const Snapshot& data, const Selection& selection, std::stop_token)
{
    Table table;
    table.columns = stretchColumnsAnd({"cpus", "CPUs", Unit::None, true}, {{"governor", "Governor"}});
    const TimeRange window = windowOf(data, selection);
    const FrequencyDomains domains = domainsOf(data.info());
    for (const auto& [cpu, track] : tracksByCpu(data, Role::Governor)) {
        const std::string cpus = formatCpuList(domainOf(domains, cpu));
        forEachSpan(data, track, window, [&](const Event& span) {
            addStretch(table, data, cpus, span.range().clippedTo(window), {data.name(span.name)});
        });
    }
    addMachineNotes(table, data, selection, "No governor was recorded.");
    return table;
}

Table limitsTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table;
    table.columns =
        stretchColumnsAnd({"cpus", "CPUs", Unit::None, true},
                          {{"min_khz", "Lowest", Unit::Kilohertz}, {"max_khz", "Highest", Unit::Kilohertz}});
    const FrequencyDomains domains = domainsOf(data.info());
    const std::map<int, TrackId> lowestTracks = tracksByCpu(data, Role::LowestFrequency);
    for (const auto& [cpu, track] : tracksByCpu(data, Role::HighestFrequency)) {
        if (!lowestTracks.contains(cpu))
            continue;
        const std::string cpus = formatCpuList(domainOf(domains, cpu));
        StepReader lowestLimit{data, lowestTracks.at(cpu)};
        StepReader{data, track}.forEach(
            windowOf(data, selection), [&](TimeRange step, std::optional<double> highest) {
                throwIfStopped(stop);
                lowestLimit.forEach(step, [&](TimeRange part, std::optional<double> lowest) {
                    if (lowest && highest)
                        addStretch(table, data, cpus, part, {std::int64_t(*lowest), std::int64_t(*highest)});
                });
            });
    }
    addMachineNotes(table, data, selection, "No frequency limits were recorded.");
    return table;
}

Table hotplugTable(const Snapshot& data, const Selection& selection, std::stop_token)
{
    Table table;
    table.columns = stretchColumnsAnd({"cpu", "Offline CPU", Unit::None, true}, {});
    const TimeRange window = windowOf(data, selection);
    for (const auto& [number, track] : tracksByCpu(data, Role::Offline)) {
        const std::int64_t cpu = number;
        forEachSpan(data, track, window, [&](const Event& span) {
            addStretch(table, data, cpu, span.range().clippedTo(window), {});
        });
    }
    addMachineNotes(table, data, selection, "No CPU was seen to be offline.");
    return table;
}

} // namespace dwell
