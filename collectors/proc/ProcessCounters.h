#pragma once

#include "core/builders/SessionBuilder.h"

namespace dwell {

// The tracks of one process. Each appears with its first reading, and has no event where nothing changed.
class ProcessCounters {
public:
    ProcessCounters(SessionBuilder& builder, ProcessId process) : m_builder{builder}, m_process{process} {}

    // Amounts count from this total, and not from 0.
    void setBase(Role role, std::int64_t total);
    // A total that has fallen is ignored until it has caught up.
    void addTotal(Role role, Nanos time, std::int64_t total);
    // CPU time that does not fit into the interval waits for the next.
    void addCpu(Nanos time, Nanos total, int cores);
    void addMemory(Nanos time, std::int64_t bytes);

private:
    struct Counter {
        LaneWriter* lane = nullptr;
        Nanos time = 0;
        std::int64_t total = 0;
    };

    Counter& counterOf(Role role, Shape shape);

    SessionBuilder& m_builder;
    ProcessId m_process;
    std::map<Role, Counter> m_counters;
};

} // namespace dwell
