#pragma once

#include "collectors/launch/Launch.h"
#include "collectors/perf/SwitchCollector.h"
#include "collectors/proc/ProcCollector.h"
#include "collectors/sampling/StackOptions.h"

#include <memory>

namespace dwell {

// The stacks of running and of waiting threads, from the best sources that are allowed. The session's sources
// say which, or why there is none. The agent that may take them also reports on locks and OpenMP.
class StackCollector : public Collector {
public:
    StackCollector(const ThreadBuilders& builders, SwitchCollector& switches, ProcCollector& processes);
    ~StackCollector() override;

    // After the switch records, which have first call on locked memory. For a launch give the command: the
    // agent may be added to it.
    void open(const StackOptions& options, Command* launched);
    // After the switch records too, for descriptors. Follows the threads that these processes have now, and
    // all that they create.
    void follow(const std::vector<int>& pids);

    // Its turn comes after that of the processes.
    Nanos poll(Nanos now) override;
    void prepareCommit(Nanos now) override;
    // Reads the threads that are blocked now, for which polling must not have finished.
    void prepareToFinish();
    void finish(Nanos end) override;

    // Sentences on what was not sampled, once finished.
    std::vector<std::string> omissions() const;

private:
    class State;

    ThreadBuilders m_builders;
    SwitchCollector& m_switches;
    ProcCollector& m_processes;
    std::unique_ptr<State> m_state; // once open
};

} // namespace dwell
