#pragma once

#include "collectors/arena/ArenaSettings.h"
#include "core/builders/SessionBuilder.h"

namespace dwell {

// Stores an arena's settings in the session: those that it starts with, and each change.
class ControlReader {
public:
    ControlReader(const Arena& arena, SessionBuilder& builder);

    // Returns what is new. Resets take effect at `now`.
    std::vector<ControlChange> read(Nanos now);
    // Tells whoever gave those commands that they have taken effect.
    void acknowledge();

private:
    // Returns whether it reached the end.
    bool readLog(Nanos now);
    void readSettings(Nanos time);
    void add(ControlChange change);

    const Arena& m_arena;
    SessionBuilder& m_builder;
    LaneWriter* m_lane = nullptr;
    ControlState m_state;
    std::vector<ControlChange> m_news;
    Nanos m_openedAt = monotonicNow();
    Nanos m_lastProgress = m_openedAt;
    std::uint32_t m_commandsRead;
    std::tuple<std::uint32_t, std::uint32_t, std::uint32_t> m_version;
};

} // namespace dwell
