#pragma once

#include "collectors/proc/ProcFiles.h"

#include <functional>

namespace dwell {

// Finds the descendants of known processes among those of the machine. It looks at each stranger once.
class ProcessScanner {
public:
    struct Found {
        int pid = 0;
        TaskStat stat;
    };

    // No process that exists now is of interest.
    void ignoreExisting();
    bool isStranger(int pid) const;

    // Whether a scan may find something, and is worth its cost: on a large machine they are spaced out.
    bool isDue(Nanos now);
    Nanos scannedAt() const { return m_scannedAt; }

    // The new processes with a parent that is known or among them, parents first.
    std::vector<Found> scan(const std::function<bool(int pid)>& isKnown);

private:
    ProcFile m_loadAverage{"/proc/loadavg"};
    std::string m_lastPid;
    std::vector<TaskEntry> m_strangers;
    Nanos m_scannedAt = 0;
    Nanos m_cost = 0;
};

} // namespace dwell
