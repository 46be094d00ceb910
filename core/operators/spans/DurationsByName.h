#pragma once

#include "core/operators/spans/Distribution.h"

namespace dwell {

// Gathers durations and self time by name, from events and from digests of them.
class DurationsByName {
public:
    struct Entry {
        NameId name = NameId::None;
        Nanos selfTime = 0;
        DurationCounter durations;
    };

    // events[first] to events[last - 1].
    void add(const Events& events, std::size_t first, std::size_t last);
    // The same, and faster, for whoever does not ask for the two sizes below.
    void addLater(const Events& events, std::size_t first, std::size_t last);
    void add(const Digest::Entry& digested);
    void add(DurationsByName&& other);

    std::span<Entry> entries() { return m_entries; }
    std::size_t distinctCount() const;
    std::size_t byteSize() const;
    Digest toDigest(std::int64_t eventCount) const;

private:
    Entry& entryFor(NameId name)
    {
        if (indexOf(name) >= m_positions.size() || m_positions[indexOf(name)] == 0) [[unlikely]]
            addEntry(name);
        return m_entries[m_positions[indexOf(name)] - 1];
    }
    void addEntry(NameId name);
    template <typename Count>
    void addWith(const Events& events, std::size_t first, std::size_t last, Count count);

    std::vector<std::uint32_t> m_positions; // by name: 1 + its place in m_entries, or 0
    std::vector<Entry> m_entries;
};

} // namespace dwell
