#pragma once

#include "core/builders/ThreadStates.h"

namespace dwell {

// Makes a thread's tracks add up to the scheduler's own totals, by writing as Amounts whatever its spans
// leave out. With polling alone that is everything. With switch records it is the wait after a wake-up and
// the work of switching; and time that the hypervisor stole moves from running to runnable.
//
// The totals lag: running time is added at ticks, and a wait when it ends. So what does not fit into the
// latest interval goes to those just before it, and failing that to later ones.
class ThreadLedger {
public:
    struct Reading {
        Nanos time = 0;
        SchedulerTimes totals; // since the thread's start, or the session's
        SchedulerTimes spans;  // up to `time`
        Nanos lag = 0;         // how far totals.running may be behind
    };

    ThreadLedger(SessionBuilder& builder, ThreadId thread, Nanos start);

    void add(const Reading& reading);
    // Writes what is held back.
    void close();
    // Tracks appear with their first event unless this is called: an empty one says that the thread slept.
    void ensureTracks();

    Nanos time() const { return m_last.time; }
    Nanos writtenRunning() const { return m_amounts.running; }
    // What the totals would be now if they agreed with the tracks.
    SchedulerTimes accounted() const { return m_last.spans + m_amounts; }

private:
    struct Interval {
        TimeRange range;
        SchedulerTimes spans;
        SchedulerTimes amounts;
        bool wasIdle = false; // it stands for any number of polls, so what comes later goes to its end

        bool isEmpty() const { return spans == SchedulerTimes{} && amounts == SchedulerTimes{}; }
        Nanos room() const { return range.length() - (spans + amounts).running - (spans + amounts).runnable; }
    };

    void spillSpans();
    void placeRunning(Nanos missing);
    void placeRunnable(Nanos missing);
    void removeStolen(Nanos excess);
    void write(const Interval& interval);
    LaneWriter& laneOf(Role role);

    SessionBuilder* m_builder;
    ThreadId m_thread;
    Reading m_last;
    SchedulerTimes m_amounts; // written or held
    Nanos m_stolen = 0;
    bool m_isSettled = false;
    std::vector<Interval> m_held;
    LaneWriter* m_runningLane = nullptr;
    LaneWriter* m_runnableLane = nullptr;
};

} // namespace dwell
