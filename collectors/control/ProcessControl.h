#pragma once

#include "core/model/Controls.h"

#include <memory>

namespace dwell {

class Arena;

// Sets the switches of the probe in a running process and its descendants. That needs no recorder and takes
// no lock; a recorder stores each change. Make one for each use, since it keeps the processes' shared memory
// alive. Everything here throws Error for what it cannot do. Commands return a remark for the user, or
// nothing.
class ProcessControl {
public:
    // Throws Error if the process is gone, belongs to another user or has no probe.
    explicit ProcessControl(int pid);
    ProcessControl(const ProcessControl&) = delete;
    ~ProcessControl();

    // For Everything this is a master switch, which leaves the others as they are.
    std::string setOn(const ControlTarget& target, bool isOn);
    // The master switch and every other.
    void setAllOn();
    // Calls that are made after this returns count towards the new totals.
    std::string reset(const ControlTarget& target);
    void setPeriod(Nanos period);
    // Queues keep one call in `ratio`. For Everything, this also replaces the ratios of single nodes.
    std::string setSampling(const ControlTarget& target, std::int64_t ratio);

    // Without resets, which only a session knows.
    ControlState state() const;
    // The names of each group's nodes.
    std::map<std::string, std::set<std::string>> groups() const;
    // The process that is recording it, if any.
    std::optional<int> recorder() const;

private:
    // Calls act(arena, name) for each name that the target stands for, or with 0 for a whole scope.
    template <typename Act>
    std::string forEachName(const ControlTarget& target, Act act);

    int m_pid;
    std::vector<std::unique_ptr<Arena>> m_arenas;
};

// The session that this recorder is writing. Throws Error if that cannot be seen.
std::string sessionOfRecorder(int recorderPid);

} // namespace dwell
