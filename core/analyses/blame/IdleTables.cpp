#include "core/analyses/Caveats.h"
#include "core/analyses/RowView.h"
#include "core/analyses/Scope.h"
#include "core/analyses/blame/BlameTables.h"
#include "core/analyses/blame/Culprits.h"
#include "core/analyses/power/MachineCells.h"
#include "core/base/Lists.h"
#include "core/base/Text.h"
#include "core/model/FunctionNames.h"
#include "core/operators/blame/IdleBlame.h"
#include "core/operators/spans/SpanSearch.h"
#include "core/operators/stacks/StackSums.h"

#include <fmt/format.h>

#include <array>

#include <set>

namespace dwell {
namespace {

constexpr const char* NotSampled = "(not sampled)";

// By IdleSource.
constexpr std::array SourceKeys{"polled states", "states", "OpenMP", "marks"};
constexpr std::array SourceWords{"polled scheduler states", "scheduler states", "the OpenMP runtime",
                                 "DWELL_IDLE_BEGIN and DWELL_IDLE_END"};

double allIdleTime(const Idleness& idleness)
{
    return idleness.charge.idle + idleness.unattributed;
}

std::string formatShare(double share)
{
    return fmt::format("{:.0f}%", 100 * share);
}

std::string describeParallelism(const Idleness& idleness)
{
    if (idleness.workers.size() == 1)
        return "The pool is one thread, so no code kept another idle.";
    return fmt::format("The {} were idle for {} in all: efficiency is {}, and the serial share {}.",
                       countOf(std::ssize(idleness.workers), "worker"), formatDuration(allIdleTime(idleness)),
                       formatShare(idleness.efficiency()), formatShare(idleness.serialShare()));
}

// Samples can claim a little more than there was.
Cell shareOf(Nanos part, double whole)
{
    return percentCell(part, std::max(part, toWeight(whole)));
}

// Samples may add up to more than the threads' states do. Scaling them down would make the times worse.
double idleTimeOfRows(const Idleness& idleness)
{
    double onStacks = 0;
    for (const Worker& worker : idleness.workers)
        onStacks += worker.onStacks.idle;
    return std::max(onStacks, idleness.charge.idle) + idleness.unattributed;
}

Nanos unsampledIn(const StackCosts& costs)
{
    Nanos sum = 0;
    for (const Coverage& each : costs.coverage)
        sum += each.unsampled.value_or(0);
    return sum;
}

std::string describeSources(const Snapshot& data, const Pool& pool)
{
    std::map<IdleSource, std::int64_t, std::greater<>> counts;
    for (const ThreadId thread : pool.threads)
        ++counts[idleSourceOf(data, thread)];
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [source, count] : counts)
        parts.push_back(fmt::format("{} for {}", SourceWords[indexOf(source)], countOf(count, "thread")));
    const IdleSource least = counts.rbegin()->first;
    const bool hasSamples = !data.tracksWith(Role::Samples).empty();
    const char* spinning = least >= IdleSource::OpenMp ? ""
                           : !hasSamples ? " With no samples, spinning cannot be told from work."
                                         : " Spinning is recognised from samples, which is an estimate.";
    const std::string blur =
        least == IdleSource::PolledStates
            ? fmt::format(" Phases shorter than about {} ms are blurred.", hasSamples ? 4 : 20)
            : "";
    return fmt::format("Idleness comes from {}.{}{}", fmt::join(parts, ", and from "), spinning, blur);
}

std::string describeHousekeepers(const Snapshot& data, const Pool& pool)
{
    constexpr std::size_t MostNamed = 3;
    std::vector<std::string> names;
    names.reserve(pool.housekeepers.size());
    for (const ThreadId thread : pool.housekeepers)
        names.push_back(describeThread(data, thread));
    return names.empty()
               ? ""
               : fmt::format(
                     "Left out of the pool for hardly ever running: {}. Select threads to choose the pool.",
                     listOf(names, MostNamed));
}

std::string describeMisuse(const Snapshot& data, const Selection& selection)
{
    std::int64_t count = 0;
    for (const TrackId track : selectedTracks(data, selection, Role::Idle)) {
        if (data.track(track).shape == Shape::Marks)
            count += totalIn(data, data.lanesOf(track).front(), selection.rangeOrAll()).count;
    }
    return count == 0 ? ""
                      : fmt::format("{} of DWELL_IDLE_END had no DWELL_IDLE_BEGIN, and changed nothing.",
                                    countOf(count, "call"));
}

Table idleTableOf(const Snapshot& data, const Selection& selection, const Idleness& idleness,
                  const std::stop_token& stop)
{
    Table table{{{"function", "Function", Unit::None, true},
                 {"module", "Module", Unit::None, true},
                 {"work_ns", "Busy time", Unit::Nanoseconds},
                 {"idle_ns", "Idleness caused", Unit::Nanoseconds},
                 {"self_idle_ns", "Self", Unit::Nanoseconds},
                 {"idle_percent", "Share", Unit::Percent},
                 {"samples", "Samples", Unit::Count}}};
    std::vector<std::pair<double, Row>> rows;
    const StackTable& stacks = *idleness.idle.table;
    const double whole = idleTimeOfRows(idleness);
    for (const auto& [function, blame, work, score] : rankCulprits(idleness.idle, &idleness.work, stop)) {
        const std::string module = moduleNameOf(stacks, function);
        rows.emplace_back(score, Row{{stacks[function].name, module.empty() ? Cell{} : Cell{module},
                                      work.weight, blame.total.weight, blame.self.weight,
                                      shareOf(blame.total.weight, whole), work.samples},
                                     selection});
        rows.back().second.evidence.function = function;
    }
    // These name no code, so they go first only if they are most of the story.
    const auto addRest = [&](const char* name, Nanos work, Nanos idle) {
        if (work > 0 || idle > 0)
            rows.emplace_back(double(idle) / 2,
                              Row{{name, Cell{}, work, idle, idle, shareOf(idle, whole), Cell{}}, selection});
    };
    addRest(NotSampled, unsampledIn(idleness.work), unsampledIn(idleness.idle));
    addRest(NobodyWorking, 0, toWeight(idleness.unattributed));
    std::ranges::stable_sort(rows, std::greater{}, &std::pair<double, Row>::first);
    for (auto& [score, row] : rows)
        table.rows.push_back(std::move(row));
    table.notes = notesOn(data, selection, idleness);
    if (!table.rows.empty())
        table.notes.emplace_back("The likeliest culprit is first: much idleness for little busy time, which "
                                 "includes being preempted.");
    if (!table.rows.empty() && data.tracksWith(Role::Samples).empty())
        table.notes.emplace_back("This session has no call stacks; the table 'idle_zones' needs none.");
    return table;
}

Table idleZonesTableOf(const Snapshot& data, const Selection& selection, const Idleness& idleness)
{
    Table table{{{"name", "Zone", Unit::None, true},
                 {"work_ns", "Busy time", Unit::Nanoseconds},
                 {"idle_ns", "Idleness caused", Unit::Nanoseconds},
                 {"idle_percent", "Share", Unit::Percent}}};
    std::vector<std::pair<NameId, Charge>> zones{idleness.zones.begin(), idleness.zones.end()};
    std::ranges::stable_sort(zones, std::greater{},
                             [](const auto& zone) { return scoreOf(zone.second.idle, zone.second.work); });
    for (const auto& [name, charge] : zones) {
        table.rows.push_back({{data.name(name), toWeight(charge.work), toWeight(charge.idle),
                               shareOf(toWeight(charge.idle), allIdleTime(idleness))},
                              selection});
        table.rows.back().evidence.zone = name;
    }
    table.notes = notesOn(data, selection, idleness);
    if (table.rows.empty() && idleness.present > 0)
        table.notes.insert(table.notes.begin(),
                           "No thread of the pool has zones here. Mark a scope with DWELL_ZONE(\"name\").");
    return table;
}

} // namespace

std::vector<std::string> notesOn(const Snapshot& data, const Selection& selection, const Idleness& idleness)
{
    const Pool& pool = idleness.pool;
    std::vector<std::string> notes;
    if (idleness.present == 0)
        notes.push_back(
            data.tracksWith(Role::Running).empty() && data.tracksWith(Role::Idle).empty()
                ? "This session has no thread states, so it cannot tell who was idle."
                : fmt::format("No thread worked in the selection: {}.", describeScope(data, selection)));
    else
        notes = {describeParallelism(idleness), describeSources(data, pool)};
    notes.insert(notes.end(), {describeHousekeepers(data, pool), describeMisuse(data, selection)});
    std::erase(notes, "");
    std::ranges::move(caveats(data, selection, Basis::Everything), std::back_inserter(notes));
    return notes;
}

Table idleTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return idleTableOf(data, selection, blameIdleness(data, selection, {Grouping::Together}, stop), stop);
}

Table idleZonesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return idleZonesTableOf(data, selection, blameIdleness(data, selection, {.byZone = true}, stop));
}

Table workersTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"tid", "TID"},
                 {"name", "Thread", Unit::None, true},
                 {"work_ns", "Busy time", Unit::Nanoseconds},
                 {"idle_ns", "Idle", Unit::Nanoseconds},
                 {"busy_percent", "Busy", Unit::Percent},
                 {"caused_ns", "Idleness caused", Unit::Nanoseconds},
                 {"source", "Source"}}};
    Idleness idleness = blameIdleness(data, selection, {}, stop);
    std::ranges::stable_sort(idleness.workers, std::greater{},
                             [](const Worker& each) { return each.charge.idle; });
    for (const Worker& worker : idleness.workers) {
        if (worker.present == 0)
            continue;
        const Thread& thread = data.thread(worker.thread);
        table.rows.push_back({{std::int64_t{thread.tid}, thread.name().empty() ? Cell{} : Cell{thread.name()},
                               toWeight(worker.charge.work), toWeight(worker.present - worker.charge.work),
                               100 * worker.charge.work / worker.present, toWeight(worker.charge.idle),
                               SourceKeys[indexOf(idleSourceOf(data, worker.thread))]},
                              selection});
        table.rows.back().evidence.threads = {worker.thread};
    }
    table.notes = notesOn(data, selection, idleness);
    return table;
}

Table parallelismTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"workers", "Workers", Unit::Count},
                 {"work_ns", "Busy time", Unit::Nanoseconds},
                 {"idle_ns", "Idle", Unit::Nanoseconds},
                 {"unattributed_ns", "Of that, nobody working", Unit::Nanoseconds},
                 {"efficiency_percent", "Efficiency", Unit::Percent},
                 {"serial_percent", "Serial share", Unit::Percent}}};
    const Idleness idleness = blameIdleness(data, selection, {}, stop);
    if (idleness.present > 0)
        table.rows.push_back(
            {{std::int64_t(idleness.workers.size()), toWeight(idleness.charge.work),
              toWeight(allIdleTime(idleness)), toWeight(idleness.unattributed), 100 * idleness.efficiency(),
              idleness.busyTime > 0 ? Cell{100 * idleness.serialShare()} : Cell{}},
             selection});
    table.notes = notesOn(data, selection, idleness);
    return table;
}

void addIdleFinding(Table& findings, const Snapshot& data, const Selection& selection,
                    const std::stop_token& stop)
{
    constexpr double LeastShare = 0.1;
    const std::vector<ThreadId> pool = poolOf(data, selection).threads;
    const bool hasSamples = !data.tracksWith(Role::Samples).empty();
    const bool isDeclared = std::ranges::any_of(
        pool, [&](ThreadId thread) { return idleSourceOf(data, thread) >= IdleSource::OpenMp; });
    if (pool.size() < 2 || (!hasSamples && !isDeclared))
        return;
    const Idleness idleness =
        blameIdleness(data, selection, {.byStack = Grouping::Together, .byZone = !hasSamples}, stop);
    // Threads that mostly sleep together, and do not call themselves workers, simply have little to do.
    if (allIdleTime(idleness) <= LeastShare * idleness.present ||
        (!isDeclared && idleness.unattributed > idleness.charge.idle))
        return;
    // Nor are programs that start one another and wait for them, as in a build.
    std::set<ProcessId> processes;
    for (const ThreadId thread : pool)
        processes.insert(data.thread(thread).process);
    if (!isDeclared && double(processes.size()) * double(idleness.range.length()) > 2 * idleness.present)
        return;

    const Table table = hasSamples ? idleTableOf(data, selection, idleness, stop)
                                   : idleZonesTableOf(data, selection, idleness);
    std::string sentence = fmt::format("The {} were idle {} of the time", countOf(std::ssize(pool), "worker"),
                                       formatShare(1 - idleness.efficiency()));
    Selection evidence = selection;
    if (idleness.unattributed > idleness.charge.idle) {
        sentence += ", mostly while none of them had work";
    } else if (const RowView top{table, 0}; !table.rows.empty() && top.evidence() != selection) {
        const std::optional<FunctionId> function = top.evidence().function;
        const Function* code = hasSamples && function ? &(*idleness.idle.table)[*function] : nullptr;
        sentence += fmt::format(
            ", {} while {} ran",
            top.number("idle_percent") > 50 ? "mostly"
                                            : fmt::format("{:.0f}% of that", top.number("idle_percent")),
            code == nullptr ? top.text("name")
                            : toPrintable(shortNameOf(code->name)) + (code->hasName ? "()" : ""));
        evidence.function = function;
    }
    addFinding(findings, hasSamples ? "idle" : "idle_zones", sentence + ".", std::move(evidence));
}

} // namespace dwell
