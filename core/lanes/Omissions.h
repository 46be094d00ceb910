#pragma once

#include "core/base/RangeSet.h"
#include "core/lanes/LaneStore.h"

#include <map>
#include <mutex>

namespace dwell {

// The dropped events that queries had to skip or estimate, so that a result can say what it lacks. Safe to
// use from several threads.
class Omissions {
public:
    void add(LaneId lane, IndexRange indexes);
    void add(const Omissions& other);
    // An event counts once, however often it was asked for.
    std::map<LaneId, std::int64_t> counts() const;

private:
    mutable std::mutex m_mutex;
    std::map<LaneId, RangeSet> m_ranges;
};

} // namespace dwell
