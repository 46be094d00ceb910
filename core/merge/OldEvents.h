#pragma once

#include "core/merge/MergeSink.h"
#include "core/merge/Translation.h"

namespace dwell {

// The first events of a lane in a long recording, which are summed up in remains, and may have been dropped.
class OldEvents {
public:
    OldEvents(const Snapshot& data, LaneId lane, const Translation& translation);

    // Whole chunks, or none. The lane's other events are all there.
    std::int64_t count() const { return m_remains.empty() ? 0 : m_remains.back().indexes.last; }

    // Makes them the first of a merged lane, with all that is known of them.
    void copyTo(MergeSink& sink, LaneId target, const Track& track, const std::stop_token& stop) const;

    // Visits them in order, translated: each chunk that was kept, and the outline of each part that was not.
    using OnKept = std::function<void(Events)>;
    using OnDropped = std::function<void(int level, Outline)>;
    void visit(const OnKept& onKept, const OnDropped& onDropped) const;

private:
    bool visitPage(int level, std::int64_t first, std::int64_t childSize, const OnKept& onKept,
                   const OnDropped& onDropped) const;

    const Snapshot& m_data;
    LaneId m_lane;
    const Track& m_track;
    const Translation& m_translation;
    std::vector<Remains> m_remains;
};

} // namespace dwell
