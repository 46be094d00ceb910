#include "core/operators/blame/WorkingTimes.h"

namespace dwell {
namespace {

using Items = std::span<const TrackCursor::Item>;

// Past this, samples are missing rather than late.
constexpr Nanos LongestWaitForCpu = Second;

// Each list starts with the first event that may follow the wait. What cannot be followed counts as work.
bool leadsToWork(Nanos end, Items running, Items runnable)
{
    Nanos ran = 0;
    for (std::size_t turn = 0; turn < TrackCursor::Lookahead / 2; ++turn) {
        if (turn >= running.size() || running[turn].range.begin != end)
            return true;
        const TimeRange run = running[turn].range;
        if (run.end - LeastWork + ran >= run.begin)
            return true;
        ran += run.length();
        end = run.end;
        if (!runnable.empty() && runnable.front().range.begin == end) {
            end = runnable.front().range.end;
            runnable = runnable.subspan(1);
        } else if (turn + 1 == running.size() || running[turn + 1].range.begin != end) {
            return false;
        }
    }
    return true;
}

} // namespace

Pieces waitsBeforeWork(Items runnable, Items running, TimeRange window)
{
    Pieces waits;
    while (!runnable.empty() && runnable.front().range.begin < window.end) {
        const TimeRange wait = runnable.front().range;
        runnable = runnable.subspan(1);
        while (!running.empty() && running.front().range.begin < wait.end)
            running = running.subspan(1);
        if (leadsToWork(wait.end, running, runnable))
            append(waits, wait.clippedTo(window));
    }
    return waits;
}

TimedStates statesFromTimers(const Snapshot& data, LaneId samples, TimeRange window)
{
    TimedStates states;
    std::optional<Nanos> previous;
    const auto add = [&](Nanos time, Nanos weight, bool stayedAwake) {
        const TimeRange gap{std::exchange(previous, time).value_or(time), time};
        const Nanos ran = std::clamp<Nanos>(weight, 0, gap.length());
        append(states.known, gap.clippedTo(window));
        if (stayedAwake && !gap.isEmpty() && gap.length() <= LongestWaitForCpu) {
            const auto level = Level(ran * Full / gap.length());
            append(states.running, gap.clippedTo(window), level);
            append(states.runnable, gap.clippedTo(window), Full - level);
        } else {
            // Any tick in between would have found it, had it been running.
            append(states.running, TimeRange{gap.begin, gap.begin + ran / 2}.clippedTo(window));
            append(states.running, TimeRange{gap.end - (ran - ran / 2), gap.end}.clippedTo(window));
        }
    };
    const auto [first, last] = startingIn(data, samples, window);
    const IndexRange around{std::max<std::int64_t>(first - 1, 0),
                            std::min(last + 1, data.lane(samples).total.count)};
    scan(data, samples, around, [&](const Slice& slice) {
        const Events& events = slice.events;
        for (std::size_t index = slice.first; index < slice.last; ++index)
            add(events.starts[index], events.field(WeightField, index),
                events.field(StayedAwakeField, index) != 0);
    });
    return states;
}

} // namespace dwell
