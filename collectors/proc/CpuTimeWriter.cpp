#include "collectors/proc/CpuTimeWriter.h"

namespace dwell {

void CpuTimeWriter::add(Nanos time, Nanos total)
{
    const auto fill = [&](Event& interval) {
        const Nanos placed =
            std::clamp<Nanos>(total - m_placed, 0, interval.duration() * m_cores - interval.value);
        interval.value += placed;
        m_placed += placed;
    };
    Event latest{.start = m_time, .end = std::max(time, m_time), .value = 0};
    fill(latest);
    if (m_held)
        fill(*m_held);
    if (latest.duration() == 0)
        return;
    flush();
    m_held = latest;
    m_time = latest.end;
}

void CpuTimeWriter::flush()
{
    if (const auto held = std::exchange(m_held, std::nullopt))
        m_lane->append(*held);
}

} // namespace dwell
