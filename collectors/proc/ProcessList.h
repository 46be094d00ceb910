#pragma once

#include "core/base/Time.h"

#include <string>
#include <vector>

namespace dwell {

// Text is valid UTF-8, but may hold control characters.
struct RunningProcess {
    int pid = 0;
    int parentPid = 0;
    std::string user;
    std::string name;
    std::string command; // as one would type it at a shell
    Nanos cpuTime = 0;   // since it started
    int threadCount = 0;
    bool mayAttach = false;
};

// The machine's processes by pid, without kernel threads and zombies.
std::vector<RunningProcess> listProcesses();

bool mayAttach(int pid);

} // namespace dwell
