#include "core/operators/threads/ThreadTimes.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/lanes/LaneQueries.h"
#include "core/lanes/Memo.h"
#include "core/operators/Ranges.h"
#include "core/operators/Rate.h"
#include "core/operators/spans/SpanWindows.h"

#include <cmath>

namespace dwell {
namespace {

bool hasStates(const Snapshot& data, ThreadId thread)
{
    return std::ranges::any_of(data.tracksOf(thread),
                               [&](TrackId track) { return data.track(track).role == Role::Running; });
}

// What the thread's tracks of one shape hold.
struct Parts {
    double running = 0;
    double runnable = 0;
};

Parts partsIn(const Snapshot& data, ThreadId thread, Shape shape, std::span<const TimeRange> ranges)
{
    Parts parts;
    for (const TrackId id : data.tracksOf(thread)) {
        const Track& track = data.track(id);
        if (track.shape == shape && (track.role == Role::Running || track.role == Role::Runnable))
            (track.role == Role::Running ? parts.running : parts.runnable) += amountIn(data, id, ranges);
    }
    return parts;
}

// The polling intervals that lie partly in the ranges.
std::vector<TimeRange> intervalsCutBy(const Snapshot& data, ThreadId thread,
                                      std::span<const TimeRange> ranges)
{
    std::vector<TimeRange> cut;
    const auto gather = [&](const Slice& slice) {
        for (std::size_t index = slice.first; index < slice.last; ++index) {
            const TimeRange interval = slice.events[index].range();
            if (const Nanos covered = coveredLength(ranges, interval);
                covered > 0 && covered < interval.length())
                cut.push_back(interval);
        }
    };
    for (const TrackId track : data.tracksOf(thread)) {
        if (data.track(track).shape != Shape::Amounts)
            continue;
        const LaneId lane = data.lanesOf(track).front();
        if (ranges.size() == 1 && ranges.front().contains(data.lane(lane).total.range()))
            continue;
        const auto [first, last] = overlapping(data, lane, {ranges.front().begin, ranges.back().end});
        if (ranges.size() == 1 && last - first > 2) {
            scan(data, lane, {first, first + 1}, gather);
            scan(data, lane, {last - 1, last}, gather);
        } else {
            scan(data, lane, {first, last}, gather);
        }
    }
    std::ranges::sort(cut, {}, &TimeRange::begin);
    cut.erase(std::ranges::unique(cut).begin(), cut.end());
    return cut;
}

// Beside exact spans, amounts make up for what those miss, and so are not spread evenly. Time that a
// hypervisor stole lies inside the running spans, and all the rest, such as the wait after a wake-up, outside
// any span. Returns how far the ranges' part of one interval is from an even share.
Parts unevennessOf(const Snapshot& data, ThreadId thread, TimeRange interval,
                   std::span<const TimeRange> ranges)
{
    std::vector<TimeRange> inside;
    for (auto range = std::ranges::upper_bound(ranges, interval.begin, {}, &TimeRange::end);
         range != ranges.end() && range->begin < interval.end; ++range)
        inside.push_back(range->clippedTo(interval));
    const auto length = double(coveredLength(inside, interval));
    const Parts spans = partsIn(data, thread, Shape::Spans, inside);
    const Parts allSpans = partsIn(data, thread, Shape::Spans, {&interval, 1});
    const Parts amounts = partsIn(data, thread, Shape::Amounts, {&interval, 1});

    const auto beyondEven = [&](double part, double whole) {
        return whole > 0 ? part / whole - length / double(interval.length()) : 0;
    };
    const double outside = beyondEven(length - spans.running - spans.runnable,
                                      double(interval.length()) - allSpans.running - allSpans.runnable);
    const double stolen = std::max(-amounts.running, 0.0);
    const double stolenHere = stolen * beyondEven(spans.running, allSpans.running);
    return {(amounts.running + stolen) * outside - stolenHere,
            (amounts.runnable - stolen) * outside + stolenHere};
}

// Adds up a thread's states over ranges that arrive in batches.
class Tally {
public:
    Tally(const Snapshot& data, ThreadId thread)
        : m_data{data}, m_thread{thread}, m_unknownRanges{unknownStates(data, thread)}
    {
    }

    void add(std::span<const TimeRange> ranges)
    {
        for (const TimeRange range : ranges) {
            m_total += range.length();
            m_unknown += coveredLength(m_unknownRanges, range);
        }
        add(partsIn(m_data, m_thread, Shape::Spans, ranges));
        add(partsIn(m_data, m_thread, Shape::Amounts, ranges));
        if (ranges.empty() || hasPolledStates(m_data, m_thread))
            return;
        for (const TimeRange interval : intervalsCutBy(m_data, m_thread, ranges))
            add(unevennessOf(m_data, m_thread, interval, ranges));
    }

    void addUnknown(Nanos length)
    {
        m_total += length;
        m_unknown += length;
    }

    // Polled amounts are spread evenly, so in a short range they can ask for more time than there is.
    ThreadTimes result() const
    {
        ThreadTimes times{m_thread, hasStates(m_data, m_thread), m_total};
        times.running = std::clamp<Nanos>(std::llround(m_running), 0, m_total);
        times.runnable = std::clamp<Nanos>(std::llround(m_runnable), 0, m_total - times.running);
        times.unknown = std::min(m_unknown, m_total - times.running - times.runnable);
        times.sleeping = m_total - times.running - times.runnable - times.unknown;
        return times;
    }

private:
    void add(Parts parts)
    {
        m_running += parts.running;
        m_runnable += parts.runnable;
    }

    const Snapshot& m_data;
    ThreadId m_thread;
    std::vector<TimeRange> m_unknownRanges;
    Nanos m_total = 0;
    Nanos m_unknown = 0;
    double m_running = 0;
    double m_runnable = 0;
};

ThreadTimes timesInsideSpans(const Snapshot& data, const Selection& selection, ThreadId thread,
                             TimeRange range, const std::stop_token& stop)
{
    const Nanos shortest = hasPolledStates(data, thread) ? ShortestPolledSpan : 0;
    // Where the states were dropped and the spans were not, the spans' time is unknown.
    std::vector<TimeRange> dropped;
    for (const TrackId track : data.tracksOf(thread)) {
        if (data.track(track).role == Role::Running || data.track(track).role == Role::Runnable)
            std::ranges::copy(droppedIn(data, data.lanesOf(track).front(), range),
                              std::back_inserter(dropped));
    }
    dropped = unite(std::move(dropped));
    Tally tally{data, thread};
    const auto addWindow = [&](TimeRange window, std::span<const TimeRange> stretches) {
        std::vector<TimeRange> inside;
        std::vector<TimeRange> unknown;
        for (const TimeRange stretch : stretches)
            (stretch.length() < shortest || coveredLength(dropped, stretch) > 0 ? unknown : inside)
                .push_back(stretch.clippedTo(window));
        inside = unite(std::move(inside));
        tally.add(inside);
        for (const TimeRange stretch : unite(std::move(unknown)))
            tally.addUnknown(stretch.length() - coveredLength(inside, stretch));
    };
    forEachSpanWindow(data, selection, thread, range, stop, addWindow);
    return tally.result();
}

std::vector<ThreadTimes> timesOfAll(const Snapshot& data, const Selection& selection,
                                    const std::stop_token& stop)
{
    const TimeRange range = selection.rangeOrAll();
    std::vector<ThreadTimes> all;
    for (std::size_t index = 0; index < data.catalog().threads.size(); ++index) {
        if (selection.includes(ThreadId(index)) && range.overlaps(data.lifetime(ThreadId(index))))
            all.push_back({ThreadId(index)});
    }
    parallelFor(all.size(), [&](std::size_t index, std::size_t) {
        throwIfStopped(stop);
        const ThreadId thread = all[index].thread;
        all[index] = selection.picksSpans() ? timesInsideSpans(data, selection, thread,
                                                               data.lifetime(thread).clippedTo(range), stop)
                                            : threadTimesIn(data, thread, range);
    });
    if (selection.picksSpans())
        std::erase_if(all, [](const ThreadTimes& times) { return times.total == 0; });
    return all;
}

} // namespace

bool hasPolledStates(const Snapshot& data, ThreadId thread)
{
    return hasStates(data, thread) && std::ranges::none_of(data.tracksOf(thread), [&](TrackId id) {
               return data.track(id).role == Role::Running && data.track(id).shape == Shape::Spans;
           });
}

ThreadTimes threadTimesIn(const Snapshot& data, ThreadId thread, TimeRange range)
{
    Tally tally{data, thread};
    const TimeRange alive = data.lifetime(thread).clippedTo(range);
    tally.add({&alive, 1});
    return tally.result();
}

std::vector<ThreadTimes> threadTimes(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return recall(
        data, narrowingOf(selection), 0, stop,
        [&](const Snapshot& own) { return timesOfAll(own, selection, stop); }, bytesIn<ThreadTimes>);
}

StateShares stateShares(const Snapshot& data, ThreadId thread, TimeRange range, std::size_t bucketCount)
{
    const std::vector<double> zeros(bucketCount);
    StateShares shares{zeros, zeros, zeros, zeros};
    if (range.isEmpty())
        return shares;
    spread(double(data.lifetime(thread).length()), data.lifetime(thread), range, shares.alive);
    for (const TimeRange unknown : unknownStates(data, thread))
        spread(double(unknown.length()), unknown, range, shares.unknown);
    for (const TrackId track : data.tracksOf(thread)) {
        const Role role = data.track(track).role;
        if (role == Role::Running || role == Role::Runnable)
            addAmounts(data, track, range, role == Role::Running ? shares.running : shares.runnable);
    }

    const double scale = double(bucketCount) / double(range.length());
    for (std::size_t index = 0; index < bucketCount; ++index) {
        double left = shares.alive[index] = std::min(shares.alive[index] * scale, 1.0);
        for (std::vector<double>* state : {&shares.running, &shares.runnable, &shares.unknown}) {
            (*state)[index] = std::max(std::min((*state)[index] * scale, left), 0.0);
            left -= (*state)[index];
        }
    }
    return shares;
}

std::vector<TimeRange> unknownStates(const Snapshot& data, ThreadId thread)
{
    const TimeRange alive = data.lifetime(thread);
    if (!hasStates(data, thread))
        return {alive};
    std::vector<TimeRange> unknown;
    for (const std::span<const Gap> gaps : {data.gapsOf(thread), data.gapsOf(std::nullopt)}) {
        for (const Gap& gap : gaps) {
            const TimeRange part = gap.range.clippedTo(alive);
            if (!part.isEmpty() && feeds(gap.source, Basis::ThreadStates))
                unknown.push_back(part);
        }
    }
    return unite(std::move(unknown));
}

} // namespace dwell
