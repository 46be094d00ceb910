#include "core/lanes/Omissions.h"

namespace dwell {

void Omissions::add(LaneId lane, IndexRange indexes)
{
    const std::lock_guard lock{m_mutex};
    m_ranges[lane].add(indexes.first, indexes.last);
}

void Omissions::add(const Omissions& other)
{
    const std::scoped_lock lock{m_mutex, other.m_mutex};
    for (const auto& [lane, ranges] : other.m_ranges) {
        for (const auto& [first, last] : ranges.ranges())
            m_ranges[lane].add(first, last);
    }
}

std::map<LaneId, std::int64_t> Omissions::counts() const
{
    const std::lock_guard lock{m_mutex};
    std::map<LaneId, std::int64_t> counts;
    for (const auto& [lane, ranges] : m_ranges) {
        for (const auto& [first, last] : ranges.ranges())
            counts[lane] += last - first;
    }
    return counts;
}

} // namespace dwell
