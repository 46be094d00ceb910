#pragma once

#include "collectors/Collector.h"
#include "collectors/perf/Strangers.h"
#include "collectors/perf/SwitchObserver.h"
#include "collectors/proc/PolledThread.h"

#include <unordered_set>

namespace dwell {

// Exact thread states, births, deaths and names, from perf events. Where those are refused it does nothing,
// and the session's sources say why.
class SwitchCollector : public Collector {
public:
    // `highestLevel` is Proc, Switches or Tracepoints.
    SwitchCollector(const ThreadBuilders& builders, Source highestLevel);

    void open(bool leavesRoomForStacks);
    // It must last for as long as this is used.
    void setObserver(SwitchObserver& observer) { m_observer = &observer; }
    // Follows the threads that the process has now, and all that they create. Returns whether any was new.
    bool follow(int pid);
    void start(Nanos begin) override;
    // Once started: what the recording really has.
    Source level() const { return m_level; }

    void catchUp(Nanos time);

    Nanos poll(Nanos now) override;
    void prepareCommit(Nanos now) override;
    void finish(Nanos end) override;

private:
    struct Followed {
        int pid;
        int tid;
        std::optional<int> lastCpu;
    };

    void fallBackToPolling(const SourceStatus& switches);
    void handle(const SchedulerEvent& event);
    void handleSwitch(const SchedulerEvent& event, Nanos time);
    void addFaults(ThreadId thread, Nanos time);
    void handleCreation(const SchedulerEvent& event, Nanos time);
    void handleExec(ThreadId thread, const SchedulerEvent& event, Nanos time);
    void handleLoss(const SchedulerEvent& event, Nanos time);
    std::optional<ThreadId> find(int tid) const;
    ThreadId findOrWatch(const SchedulerEvent& event, Nanos time);

    ThreadBuilders m_builders;
    SchedulerFeed m_feed;
    SwitchObserver* m_observer = nullptr;
    Source m_highestLevel;
    Source m_level = Source::Proc;
    std::unordered_set<int> m_triedTids;
    std::vector<Followed> m_followed;
    std::int64_t m_refusedCount = 0;
    int m_refusal = 0;
    std::unordered_map<int, ThreadId> m_threads;
    std::unordered_map<ThreadId, LaneWriter*> m_faults;
    Strangers m_strangers{m_builders.session};
    Nanos m_gapEnd = -Forever;
};

} // namespace dwell
