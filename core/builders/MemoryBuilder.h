#pragma once

#include "core/base/FlatMap.h"
#include "core/builders/SessionBuilder.h"

namespace dwell {

// Turns one pool's allocations, which any thread may free, into a plot of its bytes in use. Blocks from
// before the recording are not part of it.
class MemoryBuilder {
public:
    enum class Action { Allocate, Free, Discard };

    struct Change {
        Nanos time = 0;
        std::uint64_t address = 0;
        std::uint64_t size = 0;
        Action action = Action::Allocate;
        ThreadId thread{};
    };

    // The default pool has no name.
    MemoryBuilder(SessionBuilder& builder, ProcessId process, std::string_view pool);

    // Each thread's changes come in order.
    void add(const Change& change) { m_waiting.push_back(change); }
    // Every change from before `time` has been added, or at least every one that led to such a change.
    void release(Nanos time);

private:
    struct Address {
        std::uint64_t value = 0;

        bool operator==(const Address&) const = default;
        std::uint64_t hash() const { return hashOf(value); }
    };

    void breakTie(std::size_t place);
    void apply(const Change& change);

    LaneWriter* m_lane;
    std::vector<Change> m_waiting;
    FlatMap<Address, std::uint64_t> m_sizes;
    std::uint64_t m_bytes = 0;
};

} // namespace dwell
