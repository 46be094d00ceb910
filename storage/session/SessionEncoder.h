#pragma once

#include "core/lanes/LaneStore.h"
#include "storage/session/Block.h"

#include <deque>
#include <functional>
#include <set>

namespace dwell {

struct ZoneTotal {
    NameId name = NameId::None;
    std::int64_t count = 0;
    Nanos total = 0;
    Nanos self = 0;
    Nanos min = Forever;
    Nanos max = 0;
};

// Turns each lane's events into blocks: chunks, the summary tree and digests. It touches no file.
class SessionEncoder {
public:
    explicit SessionEncoder(std::function<void(Block)> emit) : m_emit{std::move(emit)} {}

    void append(LaneId id, const Track& track, const Events& events);

    struct Totals {
        std::vector<std::pair<LaneId, Summary>> lanes;
        std::vector<ZoneTotal> zones;
    };

    // Emits the pages that have grown, and returns the totals that have changed. The last commit also tidies
    // the end of each lane.
    Totals commit(bool isLast);

private:
    struct GrowingPage {
        Blob packed;
        std::int64_t childCount = 0; // ever, at this level
        std::int64_t storedCount = 0;
    };

    // Everything here is compressed, so thousands of lanes cost little.
    struct LaneState {
        LaneId id{};
        Shape shape = Shape::Spans;
        bool wantsDigests = false;
        Summary total;
        std::vector<Blob> fragments; // of the chunk that is not full yet
        std::vector<Blob> undigested;
        std::vector<GrowingPage> pages; // the last of each level, from 1
    };

    static Events joinFragments(const LaneState& lane);
    void rewriteChunk(LaneState& lane, const Events& events);
    void addToTree(LaneState& lane, Outline outline);
    void emitPage(LaneState& lane, std::size_t place);
    void keepForDigest(LaneState& lane, Blob chunk);
    void emitDigest(LaneState& lane);
    void addToZoneTotals(const Events& events);

    std::function<void(Block)> m_emit;
    std::deque<LaneState> m_lanes;
    std::set<LaneId> m_grownLanes;
    std::size_t m_undigestedBytes = 0;
    std::vector<ZoneTotal> m_zoneTotals; // since the last commit, by name
};

} // namespace dwell
