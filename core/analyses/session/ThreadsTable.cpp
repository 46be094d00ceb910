#include "core/analyses/Analyses.h"
#include "core/analyses/Caveats.h"
#include "core/analyses/ranks/RankTables.h"
#include "core/operators/blame/WorkerFeed.h"
#include "core/operators/threads/ThreadTimes.h"

#include <fmt/core.h>

namespace dwell {
namespace {

bool hasPolledWaits(const Snapshot& data, ThreadId thread)
{
    return std::ranges::any_of(data.tracksOf(thread), [&](TrackId id) {
        return data.track(id).role == Role::Runnable && data.track(id).shape == Shape::Amounts;
    });
}

} // namespace

Table threadsTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table;
    table.columns = {{"pid", "PID"},
                     {"tid", "TID"},
                     {"name", "Thread", Unit::None, true},
                     {"running_ns", "Running", Unit::Nanoseconds},
                     {"runnable_ns", "Runnable", Unit::Nanoseconds},
                     {"sleeping_ns", "Sleeping", Unit::Nanoseconds},
                     {"utilization_percent", "Utilization", Unit::Percent},
                     {"spinning_ns", "Spinning", Unit::Nanoseconds},
                     {"unknown_ns", "Unknown", Unit::Nanoseconds}};

    std::vector<ThreadTimes> all = threadTimes(data, selection, stop);
    std::ranges::stable_sort(all, std::greater{}, &ThreadTimes::running);
    std::vector<ThreadId> threads(all.size());
    std::ranges::transform(all, threads.begin(), &ThreadTimes::thread);
    const std::vector<std::optional<Nanos>> spinning = spinningTimes(data, selection, threads, stop);
    std::int64_t unwatched = 0;
    bool anyPolled = false;
    bool anyPolledWaits = false;
    for (const ThreadTimes& times : all) {
        const Thread& thread = data.thread(times.thread);
        const Nanos known = times.total - times.unknown;
        const bool isKnown = times.isKnown && (known > 0 || times.total == 0);
        const auto ifKnown = [isKnown](Nanos time) { return isKnown ? Cell{time} : Cell{}; };
        const std::optional<Nanos> spun = spinning[table.rows.size()];
        Row row{{std::int64_t{data.process(thread.process).pid}, std::int64_t{thread.tid},
                 thread.name().empty() ? Cell{} : Cell{thread.name()}, ifKnown(times.running),
                 ifKnown(times.runnable), ifKnown(times.sleeping),
                 known > 0 ? Cell{100.0 * double(times.running) / double(known)} : Cell{},
                 spun ? ifKnown(std::min(*spun, times.running)) : Cell{}, times.unknown},
                selection};
        row.evidence.threads = {times.thread};
        table.rows.push_back(std::move(row));
        unwatched += times.isKnown ? 0 : 1;
        anyPolled = anyPolled || hasPolledStates(data, times.thread);
        anyPolledWaits = anyPolledWaits || hasPolledWaits(data, times.thread);
    }

    addRankColumns(table, data, threads);
    if (selection.picksSpans() && !all.empty())
        table.notes.emplace_back("Only the time inside the selected zones counts.");
    if (anyPolled && selection.picksSpans())
        table.notes.push_back(fmt::format("States were polled, so inside zones shorter than {} they are "
                                          "unknown; 'dwell doctor' says how to get exact ones.",
                                          formatDuration(ShortestPolledSpan)));
    else if ((anyPolled || anyPolledWaits) && (selection.range || selection.picksSpans()))
        table.notes.emplace_back(
            anyPolled ? "States were polled, so figures for short stretches are estimates."
                      : "Part of the runnable time was polled, so in short stretches it is an estimate.");
    if (!data.catalog().dropped.empty() && std::ranges::count(spinning, std::optional<Nanos>{}) > 0)
        table.notes.emplace_back("Old detail was dropped, so the time spent spinning is unknown.");
    if (unwatched > 0)
        table.notes.push_back(
            fmt::format("The states of {} were not observed.", countOf(unwatched, "thread")));
    addNotes(table, data, selection, Role::Running, "This session has no thread states.");
    return table;
}

} // namespace dwell
