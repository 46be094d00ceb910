#pragma once

#include "core/base/RangeSet.h"
#include "core/lanes/Remains.h"
#include "storage/session/GrowingFile.h"

#include <deque>

namespace dwell {

struct HeldChunk {
    std::int64_t index = 0;
    // Up to the start of the next, since a level holds until then.
    TimeRange extent;
    std::int64_t bytes = 0;
};

// What a bounded session still holds of one lane. A full chunk is recent at first. When it gets old it is
// added to the remains, and then it is either dropped or kept for an incident.
class AgingLane {
public:
    AgingLane(GrowingFile& file, LaneId id, Role role) : m_file{file}, m_id{id}, m_role{role} {}

    // Takes note of a block that was stored.
    void add(const Block& block);

    const std::deque<HeldChunk>& recent() const { return m_recent; }
    const std::vector<HeldChunk>& kept() const { return m_kept; }
    std::int64_t recentBytes() const { return m_recentBytes; }
    std::int64_t keptBytes() const { return m_keptBytes; }
    // Of the remains, and of the outlines of old chunks.
    std::int64_t summaryBytes() const;

    using KeepTest = std::function<bool(const HeldChunk&)>;

    // Ages the first of the recent chunks.
    void age(std::size_t count, const SessionInfo& info, const KeepTest& isKept, RangeSet& dropped);
    void dropKeptUnless(const KeepTest& isKept, RangeSet& dropped);
    // Leaves about `fineness` pages of old outlines at each level of the tree, and half as many remains.
    void coarsen(int fineness);

private:
    struct Piece {
        IndexRange indexes;
        std::int64_t bytes = 0;
    };

    Blob readChunk(std::int64_t index);
    void deleteBlock(int level, std::int64_t first);
    void addRemains(std::size_t count, const SessionInfo& info);
    Piece store(const Remains& remains);
    void drop(const HeldChunk& chunk, RangeSet& dropped);
    void dropPages(int fineness);
    void joinRemains(std::size_t most);

    GrowingFile& m_file;
    LaneId m_id;
    Role m_role;
    std::optional<HeldChunk> m_newest; // until the next has begun
    std::deque<HeldChunk> m_recent;
    std::vector<HeldChunk> m_kept;
    std::int64_t m_recentBytes = 0;
    std::int64_t m_keptBytes = 0;
    std::int64_t m_oldCount = 0;
    Blob m_lastOld; // releases in the next chunk depend on it
    std::vector<Piece> m_pieces;
    std::vector<std::map<std::int64_t, std::int64_t>> m_pageBytes; // by level - 1 and index
};

} // namespace dwell
