#pragma once

#include "core/operators/blame/Pieces.h"

namespace dwell {

// A thread that only has to go back to sleep, as after waking the next one, can wait for a CPU for
// milliseconds. So a wait is work only if the thread then runs for this long before it sleeps.
constexpr Nanos LeastWork = 100 * Microsecond;

// The Runnable spans that are work. Both lists must reach TrackCursor::Lookahead events beyond the window.
Pieces waitsBeforeWork(std::span<const TrackCursor::Item> runnable,
                       std::span<const TrackCursor::Item> running, TimeRange window);

// Polls blur phases of a few milliseconds. The samples of CPU timers do not: they come at every tick that
// finds the thread on a CPU, and say how long it has run since the last, and whether it has slept.
struct TimedStates {
    Pieces known; // from the first sample to the last
    Pieces running;
    Pieces runnable;
};

TimedStates statesFromTimers(const Snapshot& data, LaneId samples, TimeRange window);

} // namespace dwell
