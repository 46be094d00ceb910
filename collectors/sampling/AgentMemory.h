#pragma once

#include "collectors/agent/layout.h"
#include "collectors/arena/TickClock.h"
#include "core/base/FileDescriptor.h"
#include "core/base/Time.h"

#include <span>
#include <vector>

namespace dwell {

// The recorder's end of the memory that the preloaded agent writes to. Nothing in it is trusted.
class AgentMemory {
public:
    // `timerPeriod` is unset if the agent is not to sample. Throws Error, with a cause that can follow
    // "because".
    explicit AgentMemory(std::optional<Nanos> timerPeriod, bool locksHaveStacks = true);
    AgentMemory(const AgentMemory&) = delete;
    ~AgentMemory();

    const dwell_agent_settings& settings() const { return m_settings; }
    dwell_agent_header& header() { return *m_header; }
    // For the journal. Unset if its ticks are nanoseconds.
    const std::optional<TickClock>& clock() const { return m_clock; }

    struct Record {
        dwell_agent_record head;
        std::span<const std::byte> body; // still in shared memory
    };
    // Those that were begun by now, in order of time. They last until they are released.
    std::span<const Record> read();
    void release();

    // Both since the last call.
    std::int64_t takeLostSamples();
    std::int64_t takeDamagedCount() { return std::exchange(m_damagedCount, 0); }

    // The agents stop.
    void close();

private:
    struct Block {
        std::size_t readBytes = 0;
        std::uint64_t state = 0; // as last seen
        Nanos changedAt = 0;
    };

    void findLibrary();
    void readBlock(std::uint32_t index, Nanos now);

    dwell_agent_settings m_settings{};
    std::optional<TickClock> m_clock = TickClock::start();
    FileDescriptor m_library;
    dwell_agent_header* m_header = nullptr;
    std::vector<Block> m_blocks;
    std::vector<Record> m_records;
    Nanos m_readAt = 0;
    std::int64_t m_damagedCount = 0;
    bool m_isOverwritten = false;
};

} // namespace dwell
