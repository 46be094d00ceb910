#pragma once

#include "core/builders/SessionBuilder.h"

namespace dwell {

// Turns readings of a CPU time that only grows into one amount for each interval, zero ones included. The
// kernel's counters lag, so an interval can seem to hold more than its CPUs could do: that goes to the
// interval before, if it is not written yet, and else to those after.
class CpuTimeWriter {
public:
    CpuTimeWriter(LaneWriter& lane, int cores, Nanos start) : m_lane{&lane}, m_cores{cores}, m_time{start} {}

    // `total` counts from the start.
    void add(Nanos time, Nanos total);
    // Writes the latest interval, which is held back until now or the next reading.
    void flush();

private:
    LaneWriter* m_lane;
    int m_cores;
    Nanos m_time;
    Nanos m_placed = 0;
    std::optional<Event> m_held;
};

} // namespace dwell
