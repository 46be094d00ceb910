#pragma once

#include "core/builders/ThreadStates.h"

#include <optional>
#include <string>
#include <vector>

namespace dwell {

// Decoders for the files of proc(5). Each returns nothing for text that is not what it expects.

// /proc/PID/stat or /proc/PID/task/TID/stat.
struct TaskStat {
    std::string name;
    char state = 0;
    int parentPid = 0;
    bool isExiting = false;
    bool isKernelThread = false;
    std::int64_t minorFaults = 0;
    std::int64_t majorFaults = 0;
    Nanos cpuTime = 0;         // in whole clock ticks, like the next two
    Nanos childrenCpuTime = 0; // of those that it has waited for
    Nanos startSinceBoot = 0;
    int threadCount = 0;
    std::int64_t residentBytes = 0;
    int lastCpu = 0;

    // A main thread that has exited is a zombie for as long as other threads run.
    bool isZombie() const { return (state == 'Z' || state == 'X') && threadCount <= 1; }
};
std::optional<TaskStat> parseStat(std::string_view text);

struct SchedStat {
    SchedulerTimes times;
    std::int64_t timeSlices = 0;
};
std::optional<SchedStat> parseSchedStat(std::string_view text);

// What follows the colon on the line that starts with `key`, as in status, io and cpuinfo.
std::optional<std::string_view> findField(std::string_view text, std::string_view key);
std::optional<std::int64_t> findNumber(std::string_view text, std::string_view key);

// The whole number that is the next word, which is then removed.
std::optional<std::int64_t> takeNumber(std::string_view& text);

struct CpuTimes {
    int cpu = 0;
    Nanos idle = 0;
    Nanos steal = 0;
};
// The online CPUs of /proc/stat.
std::vector<CpuTimes> parseCpuTimes(std::string_view text);

// /proc/PID/cmdline, as one would type it at a shell.
std::string parseCommandLine(std::string_view bytes);

} // namespace dwell
