#pragma once

#include "collectors/perf/SchedulerFeed.h"
#include "collectors/proc/PolledProcess.h"
#include "collectors/sampling/BlockedThread.h"
#include "collectors/sampling/StackWriter.h"

namespace dwell {

// Gives the time that threads spend blocked to stacks. A wait that came without one at its switch gets the
// stack that polling finds, and that stack also stands for the waits just before it that no poll caught.
class WaitTracker {
public:
    // `areMappingsFed`: perf events report every change, so they need not be read from /proc.
    WaitTracker(const ThreadBuilders& builders, StackWriter& writer, bool areMappingsFed);

    // From switch records. `stack` may be null.
    void blocked(ThreadId thread, Nanos time, const RawStack* stack);
    void woken(ThreadId thread, Nanos time);
    void interrupt(TimeRange gap);

    // Call just after the processes were polled. The last poll has no budget.
    void poll(const std::vector<const PolledProcess*>& processes, Nanos now, bool isLast = false);
    void closeEnded();
    void finish(Nanos end);

    bool hasReadAny() const { return m_hasReadAny; }
    // The name of the first process that could not be read.
    const std::optional<std::string>& refused() const { return m_refused; }

private:
    struct Waiter {
        bool isKnown = false;
        bool isOpen = false;
        bool isAwake = false;   // by switch records
        Nanos settledUntil = 0; // earlier waits are accounted for
        Nanos blockedSince = 0; // by switch records
        Nanos unseen = 0;       // waiting since then that has no stack, by switch records
        std::optional<Nanos>
            busy; // the time on and waiting for a CPU by then, for a thread without switch records
        Nanos triedAt = -Forever;
        Nanos readAt = -Forever; // when its last stack had been copied
    };
    struct Subject {
        std::string name;
        Nanos mappingsReadAt = -Forever;
        bool isRefused = false;
    };

    Waiter& waiterOf(ThreadId thread);
    bool needsReading(const PolledThread& thread, Nanos now);
    void read(const PolledProcess& process, Subject& subject, const PolledThread& thread, Nanos now);
    void close(ThreadId thread, Nanos time);

    ThreadBuilders m_builders;
    StackWriter& m_writer;
    bool m_areMappingsFed;
    BlockedThreadReader m_reader;
    std::vector<Waiter> m_waiters;   // by thread
    std::vector<ThreadId> m_unended; // those of them that are known
    std::unordered_map<ProcessId, Subject> m_subjects;
    Nanos m_polledAt = 0;
    Nanos m_readingPeriod = 0; // for each thread, so that all together keep to the budget
    Nanos m_gapEnd = -Forever;
    bool m_hasReadAny = false;
    std::optional<std::string> m_refused;
};

} // namespace dwell
