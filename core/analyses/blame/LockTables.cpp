#include "core/analyses/Caveats.h"
#include "core/analyses/RowView.h"
#include "core/analyses/Scope.h"
#include "core/analyses/blame/BlameTables.h"
#include "core/analyses/blame/Culprits.h"
#include "core/analyses/power/MachineCells.h"
#include "core/base/Lists.h"
#include "core/base/Text.h"
#include "core/model/FunctionNames.h"
#include "core/operators/blame/LockBlame.h"
#include "core/operators/stacks/StackSums.h"

#include <fmt/core.h>

namespace dwell {
namespace {

std::string explainAbsence(const Snapshot& data)
{
    for (const SourceStatus& source : data.info().sources) {
        if (!source.name.starts_with("Locks"))
            continue;
        if (source.availability == Availability::Available)
            return "No thread had to wait for a lock.";
        return fmt::format("No wait for a lock was seen: {}.{}", source.detail,
                           source.remedy.empty() ? "" : " Fix: " + source.remedy);
    }
    return "Locks were not watched. They are in programs that 'dwell record' launches.";
}

// With the most time first.
std::vector<std::string> namesOf(const Snapshot& data, const std::map<ThreadId, Nanos>& times)
{
    std::vector<std::pair<ThreadId, Nanos>> ranked{times.begin(), times.end()};
    std::ranges::stable_sort(ranked, std::greater{}, &std::pair<ThreadId, Nanos>::second);
    std::vector<std::string> names;
    names.reserve(ranked.size());
    for (const auto& [thread, time] : ranked)
        names.push_back(describeThread(data, thread));
    return names;
}

Cell listCell(const std::vector<std::string>& names)
{
    constexpr std::size_t MostNamed = 2;
    return names.empty() ? Cell{} : Cell{listOf(names, MostNamed)};
}

// The innermost function that is not part of the lock's own library.
std::optional<FunctionId> holderIn(const StackTable& table, StackId stack)
{
    for (; stack != StackId::Empty; stack = table[stack].caller) {
        const Site& site = table[table[stack].site];
        for (auto frame = site.frames.rbegin(); frame != site.frames.rend(); ++frame) {
            if (!isLibraryCode(table, frame->function))
                return frame->function;
        }
    }
    return std::nullopt;
}

// A helper that holders call, or a caller of several, has as much blame as they, but is not where to look.
std::vector<Culprit> rankHolders(const LockBlame& blame, const std::stop_token& stop)
{
    constexpr double ShareOfOthers = 0.25;
    std::map<FunctionId, double> held;
    for (const ContendedLock& lock : blame.locks) {
        for (const auto& [stack, caused] : lock.releases) {
            if (const std::optional<FunctionId> function = holderIn(*blame.caused.table, stack))
                held[*function] += caused;
        }
    }
    std::vector<Culprit> culprits = rankCulprits(blame.caused, nullptr, stop);
    for (Culprit& culprit : culprits)
        culprit.score = std::max(ShareOfOthers * culprit.score,
                                 std::min(held[culprit.function], double(culprit.blame.total.weight)));
    std::ranges::stable_sort(culprits, std::greater{}, &Culprit::score);
    return culprits;
}

Table contentionTableOf(const Snapshot& data, const Selection& selection, const LockBlame& blame)
{
    Table table{{{"lock", "Lock", Unit::None, true},
                 {"kind", "Kind"},
                 {"pid", "PID"},
                 {"count", "Waits", Unit::Count},
                 {"wait_ns", "Waited", Unit::Nanoseconds},
                 {"max_ns", "Longest", Unit::Nanoseconds},
                 {"function", "Mostly held in"},
                 {"holders", "Holders"},
                 {"waiters", "Waiters"},
                 {"unfinished", "Unfinished", Unit::Count}}};
    const StackTable& stacks = *blame.caused.table;
    for (const ContendedLock& lock : blame.locks) {
        const std::optional<FunctionId> function = holderIn(stacks, lock.mostBlamed);
        table.rows.push_back(
            {{nameOfLock(data, lock.process, lock.address), data.name(lock.kind),
              std::int64_t{data.process(lock.process).pid}, lock.waitCount, lock.waited,
              lock.longest.length(), function ? Cell{stacks[*function].name} : Cell{},
              listCell(namesOf(data, lock.holders)), listCell(namesOf(data, lock.waiters)), lock.unfinished},
             {.range = lock.longest, .function = function}});
    }
    table.notes = notesOn(data, selection, blame);
    return table;
}

} // namespace

std::vector<std::string> notesOn(const Snapshot& data, const Selection& selection, const LockBlame& blame)
{
    Table general{.rows = std::vector<Row>(blame.locks.empty() ? 0 : 1)};
    addNotes(general, data, selection, Role::LockWaits, explainAbsence(data));
    if (blame.ofUnknownHolders > blame.waited / 100)
        general.notes.push_back(fmt::format("For {} of the waiting the holder is unknown.",
                                            formatDuration(double(blame.ofUnknownHolders))));
    return general.notes;
}

Table locksTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"function", "Holder's function", Unit::None, true},
                 {"module", "Module", Unit::None, true},
                 {"wait_ns", "Waiting caused", Unit::Nanoseconds},
                 {"self_wait_ns", "Self", Unit::Nanoseconds},
                 {"wait_percent", "Share", Unit::Percent}}};
    const LockBlame blame = blameLocks(data, selection, {}, stop);
    const StackTable& stacks = *blame.caused.table;
    for (const Culprit& culprit : rankHolders(blame, stop)) {
        const std::string module = moduleNameOf(stacks, culprit.function);
        const Nanos caused = culprit.blame.total.weight;
        table.rows.push_back(
            {{stacks[culprit.function].name, module.empty() ? Cell{} : Cell{module}, caused,
              culprit.blame.self.weight, percentCell(caused, std::max(caused, blame.waited))},
             selection});
        table.rows.back().evidence.function = culprit.function;
    }
    if (const Nanos unknown = blame.ofUnknownHolders; unknown > 0)
        table.rows.push_back(
            {{"(holder unknown)", Cell{}, unknown, unknown, percentCell(unknown, blame.waited)}, selection});
    table.notes = notesOn(data, selection, blame);
    return table;
}

Table lockZonesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"name", "Holder's zone", Unit::None, true},
                 {"wait_ns", "Waiting caused", Unit::Nanoseconds},
                 {"wait_percent", "Share", Unit::Percent}}};
    const LockBlame blame = blameLocks(data, selection, {.byZone = true}, stop);
    std::vector<std::pair<NameId, double>> zones{blame.zones.begin(), blame.zones.end()};
    std::ranges::stable_sort(zones, std::greater{}, &std::pair<NameId, double>::second);
    for (const auto& [name, caused] : zones)
        table.rows.push_back(
            {{data.name(name), toWeight(caused), percentCell(toWeight(caused), blame.waited)},
             {.range = selection.range, .zone = name}});
    table.notes = notesOn(data, selection, blame);
    if (table.rows.empty() && !blame.locks.empty())
        table.notes.insert(table.notes.begin(),
                           "No holder of a lock was in a zone. Mark a scope with DWELL_ZONE(\"name\").");
    return table;
}

Table lockThreadsTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"lock", "Lock", Unit::None, true},
                 {"tid", "TID"},
                 {"name", "Thread", Unit::None, true},
                 {"caused_ns", "Kept others waiting", Unit::Nanoseconds},
                 {"wait_ns", "Waited", Unit::Nanoseconds}}};
    const LockBlame blame = blameLocks(data, selection, {}, stop);
    for (ContendedLock lock : blame.locks) {
        for (const auto& [thread, time] : lock.waiters)
            lock.holders[thread];
        std::vector<std::pair<ThreadId, Nanos>> holders{lock.holders.begin(), lock.holders.end()};
        std::ranges::stable_sort(holders, std::greater{}, &std::pair<ThreadId, Nanos>::second);
        for (const auto& [thread, caused] : holders)
            table.rows.push_back(
                {{nameOfLock(data, lock.process, lock.address), std::int64_t{data.thread(thread).tid},
                  data.thread(thread).name(), caused, lock.waiters[thread]},
                 {.range = selection.range, .threads = {thread}}});
    }
    table.notes = notesOn(data, selection, blame);
    return table;
}

Table contentionTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return contentionTableOf(data, selection, blameLocks(data, selection, {}, stop));
}

void addLockFindings(Table& findings, const Snapshot& data, const Selection& selection,
                     const std::stop_token& stop)
{
    if (data.tracksWith(Role::LockWaits).empty())
        return;
    const LockBlame blame = blameLocks(data, selection, {}, stop);
    const Nanos length = selection.rangeOrAll().clippedTo(data.range()).length();
    if (blame.locks.empty() || blame.locks.front().waited < std::max(Millisecond, length / 100))
        return;
    const ContendedLock& lock = blame.locks.front();
    const StackTable& stacks = *blame.caused.table;
    const std::vector<std::string> holders = namesOf(data, lock.holders);
    Selection evidence = selection;
    evidence.function = holderIn(stacks, lock.mostBlamed);
    addFinding(
        findings, "contention",
        fmt::format(
            "Threads waited {} for the {} {} in {}{}{}{}.", formatDuration(double(lock.waited)),
            toPrintable(data.name(lock.kind)), toPrintable(nameOfLock(data, lock.process, lock.address)),
            countOf(lock.waitCount, "wait"),
            holders.empty() ? "" : ", most of all while " + holders.front() + " held it",
            evidence.function ? " in " + toPrintable(shortNameOf(stacks[*evidence.function].name)) : "",
            lock.unfinished > 0 ? fmt::format("; {} still waiting at the end",
                                              countOf(lock.unfinished, "thread was", "threads were"))
                                : ""),
        evidence);
}

} // namespace dwell
