#pragma once

#include "core/lanes/Remains.h"
#include "core/operators/spans/DurationsByName.h"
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

    void add(Nanos duration, std::int64_t times)
    {
        count += times;
        total += duration * times;
        min = std::min(min, duration);
        max = std::max(max, duration);
    }
};

// Turns each lane's events into blocks: chunks, the summary tree and digests. It touches no file.
class SessionEncoder {
public:
    SessionEncoder(std::function<void(Block)> emit, std::size_t durationBudget)
        : m_emit{std::move(emit)}, m_durationBudget{durationBudget}
    {
    }

    void append(LaneId id, const Track& track, const Events& events);
    // As in MergeSink.
    void addRemains(LaneId id, const Track& track, const Remains& remains);
    void appendDropped(LaneId id, const Track& track, int level, const Outline& outline);

    struct Totals {
        std::vector<std::pair<LaneId, Summary>> lanes;
        std::vector<ZoneTotal> zones; // in the last commit only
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

    // Apart from the durations, which have a budget, this is compressed, so thousands of lanes cost little.
    struct LaneState {
        LaneId id{};
        Shape shape = Shape::Spans;
        Role role = Role::Zones;
        Summary total;
        std::vector<Blob> fragments; // of the chunk that is not full yet
        DurationsByName durations;   // of the chunks below the last page of level 1
        std::int64_t durationCount = 0;
        std::int64_t nextDigestStart = 0;
        std::int64_t oldCount = 0;      // their durations came with the remains
        std::vector<GrowingPage> pages; // the last of each level, from 1
    };

    LaneState& grow(LaneId id, const Track& track);
    static Events joinFragments(const LaneState& lane);
    void rewriteChunk(LaneState& lane, const Events& events);
    void addToTree(LaneState& lane, Outline outline, std::size_t place = 0);
    void emitPage(LaneState& lane, std::size_t place);
    void addDurations(LaneState& lane, const Events& events);
    void releaseDurations(LaneState& lane, bool isWhole);
    void addToTotals(const Digest::Entry& entry);
    ZoneTotal& totalOf(NameId name);

    std::function<void(Block)> m_emit;
    const std::size_t m_durationBudget; // in bytes
    std::deque<LaneState> m_lanes;
    std::set<LaneId> m_grownLanes;
    std::size_t m_durationBytes = 0;
    std::vector<ZoneTotal> m_zoneTotals; // by name
};

} // namespace dwell
