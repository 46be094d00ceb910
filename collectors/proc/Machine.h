#pragma once

#include "collectors/Collector.h"
#include "collectors/proc/CpuTimeWriter.h"
#include "collectors/proc/ProcFormats.h"

namespace dwell {

// How often the counters of processes and CPUs are stored.
constexpr Nanos SamplePeriod = 100 * Millisecond;

// Keeps to the schedule, and skips what is overdue.
constexpr Nanos nextSampleAfter(Nanos now, Nanos due)
{
    return due + ((now - due + SamplePeriod / 2) / SamplePeriod + 1) * SamplePeriod;
}

int onlineCores();

// These read below `root`, which is empty for this machine.

// How many cores' worth of time the process's control group and those above it allow.
std::optional<double> readCpuQuota(int pid, const std::string& root = {});
std::optional<std::string> readCpuModel(const std::string& root = {});

// The load and steal time of each CPU, and the facts about the machine.
class MachineCollector : public Collector {
public:
    explicit MachineCollector(SessionBuilder& builder, std::string root = {});

    void inspect(int targetPid) override;
    void start(Nanos begin) override;
    Nanos poll(Nanos now) override;
    void finish(Nanos end) override;

private:
    struct Cpu {
        CpuTimes last;
        Nanos sampledAt;
        Nanos busyTotal = 0;
        Nanos stealTotal = 0;
        CpuTimeWriter busy;
        CpuTimeWriter steal;
    };

    void sample(Nanos now);

    SessionBuilder& m_builder;
    std::string m_root;
    std::map<int, Cpu> m_cpus;
    Nanos m_nextSample = 0;
    Nanos m_sampledAt = 0;
    Nanos m_busy = 0;
    Nanos m_steal = 0;
};

} // namespace dwell
