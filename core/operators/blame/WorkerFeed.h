#pragma once

#include "core/operators/blame/Pieces.h"
#include "core/operators/blame/Pool.h"

#include <stop_token>

namespace dwell {

// What one thread of a pool did in one window of time.
struct WorkerWindow {
    struct Sample {
        Nanos time = 0;
        Nanos weight = 0;
        StackId stack = StackId::Empty;
    };

    Pieces present; // alive, in a known state, and selected
    Pieces working;
    Pieces queued;               // working, but waiting for a CPU
    double spinning = 0;         // time on a CPU while not working
    std::vector<Sample> samples; // those that found it working
    std::vector<TrackCursor::Item> waits;
};

// Tells a thread's work from its idleness. A thread that marks its idleness works at all other times, and any
// other whenever it runs or has work but no CPU. Neither works while it spins or waits for a lock.
class WorkerFeed {
public:
    // `isSpinning` is by stack.
    WorkerFeed(const Snapshot& data, ThreadId thread, Nanos from, const std::vector<bool>& isSpinning);

    Nanos horizon();
    // Each window starts where the last one ended.
    WorkerWindow take(TimeRange window, const Pieces& selected);

private:
    // Where it ran, and where it waited for a CPU.
    std::pair<Pieces, Pieces> takeStates(TimeRange window);
    // Returns where it was spinning, unless `idle` says so already.
    Pieces takeSamples(TimeRange window, const Pieces& idle, WorkerWindow& result, double& idleWeight);

    const Snapshot* m_data;
    IdleSource m_source;
    bool m_isPolled;
    std::optional<LaneId> m_timerSamples;
    TimeRange m_life;
    std::vector<TimeRange> m_unknown;
    const std::vector<bool>* m_isSpinning;
    std::vector<TrackCursor> m_running; // any spans come first
    std::vector<TrackCursor> m_runnable;
    std::vector<TrackCursor> m_idle; // lock waits too
    std::vector<TrackCursor> m_samples;
    std::vector<TrackCursor> m_waits;
    bool m_wasSpinning = false;
};

// Each thread's time on a CPU while it had no work. Unknown where neither samples nor marks tell, or
// they were dropped.
std::vector<std::optional<Nanos>> spinningTimes(const Snapshot& data, const Selection& selection,
                                                std::span<const ThreadId> threads,
                                                const std::stop_token& stop);

} // namespace dwell
