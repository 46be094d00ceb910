#pragma once

#include "core/operators/Distribution.h"

namespace dwell {

// Gathers durations and self time by name, from events and from digests of them.
class DurationsByName {
public:
    struct Entry {
        NameId name = NameId::None;
        Nanos selfTime = 0;
        DurationCounter durations;
    };

    void add(const Events& events, std::size_t index)
    {
        Entry& entry = entryFor(events.names[index]);
        const Nanos duration = events.duration(index);
        entry.durations.add(duration);
        entry.selfTime += duration - events.childTime(index);
    }
    void add(const Digest::Entry& digested);
    void add(DurationsByName&& other);

    std::span<Entry> entries() { return m_entries; }
    std::size_t distinctCount() const;
    Digest toDigest(std::int64_t eventCount) const;

private:
    Entry& entryFor(NameId name)
    {
        if (indexOf(name) >= m_positions.size() || m_positions[indexOf(name)] == 0) [[unlikely]]
            addEntry(name);
        return m_entries[m_positions[indexOf(name)] - 1];
    }
    void addEntry(NameId name);

    std::vector<std::uint32_t> m_positions; // by name: 1 + its place in m_entries, or 0
    std::vector<Entry> m_entries;
};

} // namespace dwell
