#pragma once

#include "collectors/Collector.h"
#include "collectors/proc/CpuTimeWriter.h"
#include "collectors/proc/PolledProcess.h"
#include "collectors/proc/ProcessScanner.h"

#include <list>

namespace dwell {

// Polls a tree of processes. It runs at every level: alone it gives thread states as amounts, and beside
// switch records it supplies what they cannot see.
class ProcCollector : public Collector {
public:
    // `catchUp` makes the source of switches, if there is one, deliver all up to that time.
    ProcCollector(const ThreadBuilders& builders, std::function<void(Nanos)> catchUp);

    // Call before launching: every child that this process gets from now on belongs to the recording.
    void adoptChildren();

    // False if it is gone.
    bool addRoot(int pid);
    // Looks for more processes now, and returns the pids of all.
    std::vector<int> findDescendants();
    // What they did before `start` does not count. The slow part of that comes first.
    void prepareToStart();
    void start(Nanos begin) override;

    Nanos poll(Nanos now) override;
    Nanos polledAt() const { return m_polledAt; }
    void prepareCommit(Nanos now) override;
    void finish(Nanos end) override;

    // The last look at a child of ours that has exited, before we wait for it and after.
    void readZombie(int pid);
    void reaped(int pid, Nanos cpuWithChildren);

    bool hasExited(ProcessId process) const;
    // Looks again before it says no. Our own children count until we have waited for them.
    bool hasLiveProcesses();
    std::vector<const PolledProcess*> liveProcesses() const;

private:
    using Depth = PolledProcess::Depth;

    PolledProcess& add(int pid, const TaskStat& stat);
    PolledProcess* find(int pid) const;
    void scan();
    std::vector<ProcessId> addReportedProcesses();
    void pollAll(Nanos now, Depth depth, std::optional<Nanos> end);
    void retireGoneProcesses();
    void noteUnattributedCpu();

    ThreadBuilders m_builders;
    std::function<void(Nanos)> m_catchUp;
    ProcessScanner m_scanner;
    std::list<PolledProcess> m_processes; // parents before their children
    std::unordered_map<int, PolledProcess*> m_byPid;
    std::optional<int> m_adopterPid;
    bool m_haveProcessesGone = false; // since the last scan
    int m_cores;

    std::optional<CpuTimeWriter> m_totalCpuWriter;
    Nanos m_totalCpu = 0;
    Nanos m_polledRunning = 0;
    Nanos m_polledAt = 0;
    Nanos m_sampledAt = 0;
    Nanos m_nextSample = 0;
    Nanos m_typicalCost = 0;
};

} // namespace dwell
