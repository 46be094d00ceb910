#pragma once

#include "collectors/arena/AppliedConfig.h"
#include "collectors/arena/ControlReader.h"
#include "collectors/arena/SlotOwners.h"
#include "collectors/arena/SlotReader.h"

namespace dwell {

// Records from one arena: opens its gate, and follows its threads as they come and go.
class ArenaReader {
public:
    struct Context {
        ProbeTracks& tracks;
        SlotOwners& owners;
        const std::optional<TickClock>& clock;
        const std::optional<AirConfig>& config;
    };

    // `takesAll` says that every process in the arena belongs to the recording.
    ArenaReader(std::unique_ptr<Arena> arena, const Context& context, bool takesAll);

    Arena& arena() { return *m_arena; }
    // Whether no living thread has a slot in it.
    bool isUnused() const;

    // A pass is these two, with a reading of the clock in between.
    void readHeads(Nanos now, bool isLast);
    void drain(Nanos now);

    // Ends the metrics' interval, and starts one at `next`.
    void pollMetrics(Nanos next);
    // No stamp from before this is still waiting for its thread to be identified.
    Nanos unreadSince() const;

    // Reports a header that the program has overwritten. Call it while the gate should be open.
    void checkHeader(Nanos now);
    void prepareCommit(Nanos now);
    void close(Nanos end);

private:
    struct Watch {
        std::uint32_t state = 0; // the slot's, when this began
        Nanos firstSeen = 0;
        Nanos entered = 0;
        std::unique_ptr<SlotReader> reader;
        bool isStranger = false;
        bool isInEpoch = false;
        bool isDead = false;
        std::uint32_t head = 0;
    };

    void identify(Watch& watch, dwell_slot& slot, Nanos now, bool isLast);
    void drainSlot(Watch& watch, dwell_slot& slot, std::size_t& blockBudget, Nanos now);
    void retire(Watch& watch, Nanos now);
    void reportDamage(TimeRange range);
    void reportSlotless(Nanos now);
    void readNodes();
    void readDeadlines();
    void readControls(Nanos now);
    void interrupt(const ControlChange& change);

    std::unique_ptr<Arena> m_arena;
    std::optional<AppliedConfig> m_config;
    Context m_context;
    ArenaView m_view;
    ControlReader m_controls;
    std::set<ProcessId> m_processes; // that have had a slot
    bool m_takesAll;
    std::vector<Watch> m_watches; // by slot
    std::uint64_t m_droppedWithoutSlot = 0;
    Nanos m_lastCommit;
    std::optional<Nanos> m_damagedAt;
    bool m_isHeaderSpoiled = false; // then no new thread or setting is believed
    Nanos m_intervalStart;
    std::uint32_t m_nodeChanges = 0;
    std::uint32_t m_deadlineChanges = 0;
    std::set<NameId> m_ownDeadlines;
};

} // namespace dwell
