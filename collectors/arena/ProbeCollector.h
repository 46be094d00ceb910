#pragma once

#include "collectors/Collector.h"
#include "core/builders/ThreadDirectory.h"

#include <memory>

namespace dwell {

struct AirConfig;

// Collects what instrumented processes write to the probe's shared memory. It also finds, by itself, the
// shared memory of any live process in the directory. Give it its turn after the sources that report threads.
class ProbeCollector : public Collector {
public:
    ProbeCollector(SessionBuilder& builder, ThreadDirectory& directory);
    ~ProbeCollector() override;

    // For every process that is launched or found from now on.
    void configure(const AirConfig& config);

    struct Inheritance {
        int descriptor;       // close-on-exec: the child must clear that, and keep the number
        std::string variable; // NAME=VALUE
    };

    // Makes shared memory that is already enabled, for a process about to be launched and its descendants.
    // Nothing, with errno set, if a limit forbids it.
    std::optional<Inheritance> prepareLaunch(std::optional<std::int64_t> bufferBytes);

    // Looks for the probe in a running process now. Throws Error if another recorder has it.
    void attach(int pid);

    Nanos poll(Nanos now) override;
    void prepareCommit(Nanos now) override;
    void finish(Nanos end) override;

private:
    class State;
    std::unique_ptr<State> m_state;
};

} // namespace dwell
