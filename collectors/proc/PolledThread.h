#pragma once

#include "collectors/proc/ProcFiles.h"
#include "collectors/proc/ThreadLedger.h"
#include "core/builders/ThreadDirectory.h"

#include <functional>

namespace dwell {

// What the sources that follow threads write to.
struct ThreadBuilders {
    SessionBuilder& session;
    ThreadDirectory& directory;
    ThreadStates& states;
};

struct SwitchCounts {
    std::int64_t voluntary = 0;
    std::int64_t involuntary = 0;
};

// One thread under /proc. A poll has two steps, read and then account, with the switch records up to that
// moment taken in between, so that both sources describe the same stretch of time.
class PolledThread {
public:
    // The builders must outlive it.
    PolledThread(const ThreadBuilders& builders, int pid, int tid, Nanos earliestStart,
                 std::string_view name);

    ThreadId id() const { return m_id; }
    int tid() const { return m_tid; }
    Nanos foundAt() const { return m_foundAt; }
    // As last read.
    SchedulerTimes totals() const { return m_latest.times; }
    bool isGone() const { return m_isGone; }
    bool isActive() const { return m_recentRunning > 0; }

    // Leaves out what the thread has done so far.
    void startFromNow();

    // Returns the CPU time since the last reading. `isAnothers` says whether that much shows that another
    // thread has taken over the id.
    Nanos read(Nanos now, const std::function<bool(Nanos used)>& isAnothers = {});
    void markGone() { m_isGone = true; }

    // The name and switch counts cost more, so they are read less often as a thread gets older.
    bool areDetailsDue(Nanos now, Nanos processLastRan, Nanos longestPeriod) const;
    void readDetails(Nanos now);
    SwitchCounts takeSwitches() { return std::exchange(m_newSwitches, {}); }

    // A thread that is gone took its last moments with it. These are its claim to them, and its share.
    Nanos recentRunning() const { return m_recentRunning; }
    void credit(Nanos running);

    // `poll` lasts from before the reading until after it.
    void account(TimeRange poll);
    // Returns the running time that it added to the thread's spans.
    Nanos close();

private:
    void checkEnd(Nanos now);
    void rebase();

    const ThreadBuilders* m_builders;
    int m_pid;
    int m_tid;
    ThreadId m_id;
    ProcFile m_file;
    SchedStat m_latest;
    SchedulerTimes m_base;
    std::optional<ThreadLedger> m_ledger;
    Nanos m_closedRunning = 0;
    Nanos m_recentRunning = 0;
    Nanos m_credited = 0;
    Nanos m_readAt = -Forever;
    Nanos m_ranAfter = -Forever;
    Nanos m_foundAt;
    Nanos m_detailsAt = -Forever;
    SwitchCounts m_switches;
    SwitchCounts m_newSwitches;
    bool m_hasRun = false; // since it was last accounted
    bool m_isGone = false;
    bool m_needsRebase = false;
};

} // namespace dwell
