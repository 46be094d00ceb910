#pragma once

#include "collectors/perf/PerfRings.h"
#include "collectors/perf/SchedulerFeed.h"
#include "collectors/symbols/StackResolver.h"

namespace dwell {

// The stack of a thread each time that it leaves a CPU, which only root may have. Each costs the thread a few
// microseconds, so they are paused while switches come faster than a budget allows.
class SwitchStacks {
public:
    static constexpr int SwitchesPerSecond = 5000;

    // False if they are refused.
    bool open();
    // A thread that cannot be followed is polled.
    void follow(int tid, bool isBeforeExec);

    // Call for every switch away from a CPU, in order. `use` gets the stack if there is one.
    void take(const SchedulerEvent& event, const std::function<void(const RawStack&)>& use);
    // Call at each turn, once the switches before `now` are taken.
    void regulate(Nanos now);

    // Whether any switch had to go without.
    bool hasMissedAny() const { return m_hasMissedAny; }
    Nanos bufferTime() const { return m_bufferTime; }

private:
    static constexpr double Burst = 1000;

    PerfRings m_rings;
    std::vector<PerfRing*> m_ringByCpu;
    Nanos m_bufferTime = 0;
    double m_credit = Burst;
    Nanos m_regulatedAt = 0;
    bool m_isPaused = false;
    bool m_hasMissedAny = false;
};

} // namespace dwell
