#include "core/operators/blame/LockBlame.h"

#include "core/base/Error.h"
#include "core/model/Blame.h"
#include "core/model/FunctionNames.h"
#include "core/operators/EachSpan.h"
#include "core/operators/Ranges.h"
#include "core/operators/spans/SpanSearch.h"
#include "core/operators/spans/SpanWindows.h"
#include "core/operators/stacks/StackSums.h"
#include "core/operators/threads/ThreadTimes.h"

#include <fmt/core.h>

namespace dwell {
namespace {

struct Wait {
    ThreadId thread{};
    TimeRange whole;
    TimeRange selected;
    std::optional<ThreadId> holder;
    bool isOpen = false;
};

struct Release {
    Nanos time = 0;
    ThreadId thread{};
    StackId stack = StackId::Empty;
    bool isMerged = false;
};

struct History {
    ContendedLock lock;
    std::vector<Wait> waits;
    std::vector<Release> releases;
};

using Histories = std::map<std::pair<ProcessId, Value>, History>;

// A stretch in which a thread kept a steady number of others waiting. Several may overlap.
struct Hold {
    Release release;
    TimeRange range;
    double caused = 0;

    double causedIn(TimeRange part) const
    {
        return caused * double(part.clippedTo(range).length()) / double(range.length());
    }
};

// Calls visit(events, index) for the events of a track that overlap the range. Open spans have no fields.
template <typename Visit>
void forEachEvent(const Snapshot& data, TrackId track, TimeRange range, const std::stop_token& stop,
                  Visit visit)
{
    const LaneId lane = data.lanesOf(track).front();
    scan(data, lane, overlapping(data, lane, range), [&](const Slice& slice) {
        throwIfStopped(stop);
        for (std::size_t index = slice.first; index < slice.last; ++index)
            visit(slice.events, index);
    });
}

void readWaits(const Snapshot& data, const Selection& selection, TrackId track, Histories& histories,
               const std::stop_token& stop)
{
    const ThreadId thread = *data.track(track).thread;
    const std::vector<TimeRange> selected =
        selectedTimes(data, selection, {&thread, 1}, selection.rangeOrAll().clippedTo(data.range()), stop);
    const auto add = [&](const Event& event, std::uint64_t holder, Value merged, bool isOpen) {
        const Nanos length = coveredLength(selected, event.range());
        if (length == 0)
            return;
        History& history = histories[{data.thread(thread).process, event.value}];
        ContendedLock& lock = history.lock;
        lock.kind = event.name;
        lock.waitCount += 1 + std::uint32_t(merged);
        lock.unfinished += int(isOpen);
        lock.waited += length;
        lock.waiters[thread] += length;
        if (event.duration() > lock.longest.length())
            lock.longest = event.range();
        for (auto range = std::ranges::upper_bound(selected, event.start, {}, &TimeRange::end);
             range != selected.end() && range->begin < event.end; ++range) {
            history.waits.push_back({thread, event.range(), range->clippedTo(event.range()),
                                     holder - 1 < data.catalog().threads.size()
                                         ? std::optional{ThreadId(holder - 1)}
                                         : std::nullopt,
                                     isOpen});
        }
    };
    forEachEvent(data, track, selection.rangeOrAll(), stop, [&](const Events& events, std::size_t index) {
        add(events[index], std::uint64_t(events.field(LockHolderField, index)),
            events.field(LockMergedField, index), false);
    });
    for (const Event& open : data.openSpansOf(data.lanesOf(track).front()))
        add(open, indexOf(open.tag), 0, true);
}

Histories readHistories(const Snapshot& data, const Selection& selection, const StackTable& table,
                        const std::stop_token& stop)
{
    Histories histories;
    for (const TrackId track : selectedTracks(data, selection, Role::LockWaits)) {
        if (data.track(track).thread)
            readWaits(data, selection, track, histories, stop);
    }
    TimeRange extent{Forever, -Forever};
    for (const auto& [key, history] : histories) {
        for (const Wait& wait : history.waits)
            extent = {std::min(extent.begin, wait.whole.begin), std::max(extent.end, wait.whole.end + 1)};
    }
    for (const TrackId track : data.tracksWith(Role::LockReleases)) {
        const std::optional<ThreadId> thread = data.track(track).thread;
        if (!thread || extent.isEmpty())
            continue;
        forEachEvent(data, track, extent, stop, [&](const Events& events, std::size_t index) {
            const auto found = histories.find({data.thread(*thread).process, events.value(index)});
            if (found != histories.end())
                found->second.releases.push_back({events.starts[index], *thread,
                                                  stackIn(table, events.field(LockStackField, index)),
                                                  events.field(LockMergedField, index) != 0});
        });
    }
    return histories;
}

// Shares one lock's waits among its releases. A wait that saw none, or still goes on, goes to its holder, as
// a release of its own. Adds the time that nobody can be charged with to `unknown`.
std::vector<Hold> holdsOf(History& history, Nanos& unknown)
{
    std::vector<Release>& releases = history.releases;
    std::ranges::sort(releases, {}, &Release::time);
    const auto after = [&](Nanos time) {
        return std::size_t(std::ranges::upper_bound(releases, time, {}, &Release::time) - releases.begin());
    };
    std::vector<Hold> holds;
    const auto charge = [&](const Release& release, TimeRange range, double waiters) {
        if (!range.isEmpty() && waiters > 0)
            holds.push_back({release, range, waiters * double(range.length())});
    };
    // How many more waits span all the time up to each release than up to the one before.
    std::vector<std::int64_t> joining(releases.size() + 1);

    for (const Wait& wait : history.waits) {
        const auto [begin, end] = wait.selected;
        const std::size_t first = after(begin);
        const std::size_t last = after(end);
        const std::size_t lastSeen = after(wait.whole.end);
        if (first < last) {
            charge(releases[first], {begin, releases[first].time}, 1);
            ++joining[first + 1];
            --joining[last];
        }
        const TimeRange rest{first < last ? releases[last - 1].time : begin, end};
        const bool sawAny = lastSeen > after(wait.whole.begin);
        if (last < lastSeen)
            charge(releases[last], rest, 1);
        else if (sawAny && !wait.isOpen)
            charge(releases[last - 1], rest, 1);
        else if (wait.holder)
            charge({wait.whole.end, *wait.holder}, rest, 1);
        else
            unknown += rest.length();
    }
    std::int64_t waiters = 0;
    for (std::size_t index = 1; index < releases.size(); ++index)
        charge(releases[index], {releases[index - 1].time, releases[index].time},
               double(waiters += joining[index]));
    return holds;
}

// When any waiter was on a CPU, and so found the lock taken. With polled states that may be any time.
std::vector<TimeRange> attemptsOf(const Snapshot& data, std::span<const Wait> waits)
{
    std::vector<TimeRange> attempts;
    for (const Wait& wait : waits) {
        bool isKnown = false;
        for (const TrackId track : data.tracksOf(wait.thread)) {
            if (data.track(track).role != Role::Running || data.track(track).shape != Shape::Spans)
                continue;
            isKnown = true;
            forEachSpan(
                data, track, wait.selected,
                [&](const Event& run) { attempts.push_back(run.range().clippedTo(wait.selected)); },
                Reuse::Likely);
        }
        if (!isKnown)
            attempts.push_back(wait.selected);
    }
    return unite(std::move(attempts));
}

void addHolds(const Snapshot& data, History& history, std::span<const Hold> own,
              std::map<ThreadId, std::vector<Hold>>& holds)
{
    const auto byThreadAndEnd = [](const Wait& wait) { return std::pair{wait.thread, wait.whole.end}; };
    std::ranges::sort(history.waits, {}, byThreadAndEnd);
    std::map<ThreadId, std::map<StackId, double>> byStack;
    std::optional<std::vector<TimeRange>> attempts;
    for (const auto& [release, stretch, caused] : own) {
        // It held the lock only from the end of its own wait until it let go.
        TimeRange range = stretch.clippedTo({-Forever, release.time});
        const auto later = std::ranges::upper_bound(history.waits, std::pair{release.thread, release.time},
                                                    {}, byThreadAndEnd);
        if (later != history.waits.begin() && later[-1].thread == release.thread)
            range = range.clippedTo({later[-1].whole.end, Forever});
        // If it took the lock while the waiters were still waking, the lock may have lain free until one
        // tried.
        if (!range.isEmpty() &&
            std::ranges::binary_search(history.releases, range.begin, {}, &Release::time)) {
            if (!attempts)
                attempts = attemptsOf(data, history.waits);
            const auto attempt = std::ranges::upper_bound(*attempts, range.begin, {}, &TimeRange::end);
            range = range.clippedTo({attempt == attempts->end() ? range.end : attempt->begin, Forever});
        }
        // Before a merged release it may have been anywhere, so what it ran then is no evidence.
        holds[release.thread].push_back(
            {release, range.isEmpty() || release.isMerged ? TimeRange{release.time - 1, release.time} : range,
             caused});
        history.lock.lastRelease = std::max(history.lock.lastRelease, release.time);
        history.lock.holders[release.thread] += toWeight(caused);
        byStack[release.thread][release.stack] += caused;
        history.lock.releases[release.stack] += caused;
    }
    const auto amountOf = [](const auto& entry) { return entry.second; };
    if (!own.empty()) {
        const ThreadId holder = std::ranges::max_element(history.lock.holders, {}, amountOf)->first;
        history.lock.mostBlamed = std::ranges::max_element(byStack[holder], {}, amountOf)->first;
    }
}

struct Evidence {
    TimeRange range; // empty for a sample
    StackId stack = StackId::Empty;
    Nanos weight = 0;
    bool isPolled = false;

    // A polled wait got its stack at some moment of its range.
    bool isSurelyFrom(TimeRange hold) const
    {
        const Nanos inside = range.clippedTo(hold).length();
        return !isPolled || hold.contains(range) ||
               inside >= std::max(ShortestPolledSpan, range.length() / 2);
    }
};

std::vector<Evidence> evidenceOf(const Snapshot& data, ThreadId thread, Role role, TimeRange range,
                                 const StackTable& table, const std::stop_token& stop)
{
    std::vector<Evidence> all;
    for (const TrackId track : data.tracksOf(thread)) {
        if (data.track(track).role != role || data.track(track).name != NameId::None)
            continue;
        const bool isPolled = data.track(track).source == Source::Proc;
        forEachEvent(data, track, range, stop, [&](const Events& events, std::size_t index) {
            all.push_back({events[index].range(), stackIn(table, events.value(index)),
                           events.field(WeightField, index), isPolled});
        });
        for (const Event& open : data.openSpansOf(data.lanesOf(track).front()))
            all.push_back({open.range(), stackIn(table, open.value), 0, isPolled});
    }
    std::ranges::stable_sort(all, {}, [](const Evidence& each) { return each.range.end; });
    return all;
}

// A truncated stack lacks the function that holds the lock, and one that ends in the agent shows our own
// work.
bool showsTheHolder(const StackTable& table, StackId stack)
{
    const auto innermost = [&]() -> const Module& { return table[table[table[stack].site].module]; };
    while (stack > StackId::Truncated && innermost().kind == ModuleKind::Kernel)
        stack = table[stack].caller;
    if (isAgent(innermost()))
        return false;
    while (stack > StackId::Truncated)
        stack = table[stack].caller;
    return stack != StackId::Truncated;
}

// The slow lines are those that the holder's samples find, or where it was blocked. Holds that end in the
// same call are pooled, because most are shorter than a sampling period. What is left goes to that call.
void chargeStacks(const Snapshot& data, ThreadId thread, std::span<const Hold> holds, const StackCosts& costs,
                  StackSums<double>& sums, const std::stop_token& stop)
{
    struct Pooled {
        double caused = 0;
        double explained = 0;
        std::vector<std::pair<StackId, double>> shares;
    };
    TimeRange extent = holds.front().range;
    for (const Hold& hold : holds)
        extent = {std::min(extent.begin, hold.range.begin), std::max(extent.end, hold.range.end)};
    std::map<StackId, Pooled> byRelease;
    for (const Role role : {Role::Samples, Role::Waits}) {
        const std::vector<Evidence> all = evidenceOf(data, thread, role, extent, *costs.table, stop);
        for (const Hold& hold : holds) {
            Pooled& pooled = byRelease[hold.release.stack];
            pooled.caused += role == Role::Samples ? hold.caused : 0;
            for (auto each = std::ranges::upper_bound(all, hold.range.begin, {},
                                                      [](const Evidence& one) { return one.range.end; });
                 each != all.end() && each->range.begin < hold.range.end; ++each) {
                if (hold.release.stack != StackId::Empty &&
                    (!each->isSurelyFrom(hold.range) || !showsTheHolder(*costs.table, each->stack)))
                    continue;
                const double share = role == Role::Waits
                                         ? hold.causedIn(each->range)
                                         : hold.caused * double(std::max<Nanos>(each->weight, 0)) /
                                               double(hold.range.length());
                pooled.shares.emplace_back(each->stack, share);
                pooled.explained += share;
            }
        }
    }
    const ThreadId group = costs.grouping == Grouping::ByThread ? thread : ThreadId{};
    for (const auto& [release, pooled] : byRelease) {
        for (const auto& [stack, share] : pooled.shares)
            sums.add(group, stack, share * pooled.caused / std::max(pooled.explained, pooled.caused));
        if (pooled.caused > pooled.explained)
            sums.add(group, release, pooled.caused - pooled.explained, 0);
    }
}

} // namespace

LockBlame blameLocks(const Snapshot& data, const Selection& selection, const LockRequest& request,
                     const std::stop_token& stop)
{
    LockBlame blame{.caused = {data.stacks(), request.grouping}};
    std::map<ThreadId, std::vector<Hold>> holds;
    for (auto& [key, history] : readHistories(data, selection, *blame.caused.table, stop)) {
        throwIfStopped(stop);
        std::tie(history.lock.process, history.lock.address) = key;

        blame.waited += history.lock.waited;
        addHolds(data, history, holdsOf(history, blame.ofUnknownHolders), holds);
        blame.locks.push_back(std::move(history.lock));
    }
    std::ranges::stable_sort(blame.locks, std::greater{}, &ContendedLock::waited);

    StackSums<double> sums;
    for (const auto& [thread, own] : holds) {
        chargeStacks(data, thread, own, blame.caused, sums, stop);
        for (const Hold& hold : std::span{own}.first(request.byZone ? own.size() : 0)) {
            throwIfStopped(stop);
            forEachZone(data, thread, hold.range,
                        [&](const Event& zone) { blame.zones[zone.name] += hold.causedIn(zone.range()); });
        }
    }
    blame.caused.stacks = sums.list(std::identity{});
    return blame;
}

std::string nameOfLock(const Snapshot& data, ProcessId process, Value lock)
{
    const auto found = data.info().facts.find(lockFactKey(process, lock));
    if (found == data.info().facts.end())
        return fmt::format("{:#x}", std::uint64_t(lock));
    // The name of a critical section looks like parameters.
    return found->second.starts_with("critical(") ? found->second : shortNameOf(found->second);
}

} // namespace dwell
