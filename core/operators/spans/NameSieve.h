#pragma once

#include "core/lanes/LaneQueries.h"
#include "core/model/Selection.h"

namespace dwell {

// Rules out parts of a lane that lack the selected names: by their digest or, with a memo, because an earlier
// reader found none there. A name mostly keeps to a few depths, so this spares decoding the rest.
class NameSieve {
public:
    NameSieve(const Snapshot& data, const Selection& selection, LaneId lane, std::size_t partCount);

    // For both, the part must lie in one chunk.
    bool mayHold(IndexRange part);
    // Visits it unless it is ruled out.
    void scan(IndexRange part, const std::function<void(const Slice&)>& visit);

private:
    struct Knowledge;

    void readDigest(std::int64_t block);

    const Snapshot& m_data;
    LaneId m_lane;
    bool m_readsDigests;
    std::shared_ptr<Knowledge> m_knowledge; // null if any name can be picked
};

} // namespace dwell
