#include "collectors/proc/ProcessCounters.h"

namespace dwell {

void ProcessCounters::setBase(Role role, std::int64_t total)
{
    m_counters[role].total = total;
}

void ProcessCounters::addTotal(Role role, Nanos time, std::int64_t total)
{
    Counter& counter = counterOf(role, Shape::Amounts);
    if (time <= counter.time)
        return;
    if (total > counter.total) {
        counter.lane->addAmount({counter.time, time}, total - counter.total);
        counter.total = total;
    }
    counter.time = time;
}

void ProcessCounters::addCpu(Nanos time, Nanos total, int cores)
{
    const Counter& counter = counterOf(Role::ProcessCpu, Shape::Amounts);
    addTotal(Role::ProcessCpu, time,
             std::min(total, counter.total + TimeRange{counter.time, time}.length() * cores));
}

void ProcessCounters::addMemory(Nanos time, std::int64_t bytes)
{
    Counter& counter = counterOf(Role::Memory, Shape::Levels);
    if (std::exchange(counter.total, bytes) != bytes)
        counter.lane->addLevel(time, double(bytes));
}

ProcessCounters::Counter& ProcessCounters::counterOf(Role role, Shape shape)
{
    Counter& counter = m_counters[role];
    if (counter.lane == nullptr) {
        counter.lane = &m_builder.lane(
            m_builder.addTrack({.role = role, .shape = shape, .source = Source::Proc, .process = m_process}));
        counter.time = m_builder.process(m_process).start;
    }
    return counter;
}

} // namespace dwell
