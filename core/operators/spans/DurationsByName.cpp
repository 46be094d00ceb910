#include "core/operators/spans/DurationsByName.h"

namespace dwell {

template <typename Count>
void DurationsByName::addWith(const Events& events, std::size_t first, std::size_t last, Count count)
{
    const std::span starts{events.starts};
    const std::span ends{events.ends};
    const std::span names{events.names};
    const std::span childTimes{events.childTimes};
    // The entries of thousands of names do not fit into the cache.
    constexpr std::size_t Lead = 12;
    const std::size_t lastLed = m_entries.size() > 2000 ? last : 0;
    for (std::size_t index = first; index < last; ++index) {
        if (index + Lead < lastLed) [[unlikely]] {
            const Entry& later = entryFor(names[index + Lead]);
            __builtin_prefetch(&later, 1);
            __builtin_prefetch(reinterpret_cast<const char*>(&later + 1) - 1, 1);
        }
        Entry& entry = entryFor(names[index]);
        const Nanos duration = ends[index] - starts[index];
        count(entry.durations, duration);
        entry.selfTime += index < childTimes.size() ? duration - childTimes[index] : duration;
    }
}

void DurationsByName::add(const Events& events, std::size_t first, std::size_t last)
{
    addWith(events, first, last, [](DurationCounter& counter, Nanos duration) { counter.add(duration); });
}

void DurationsByName::addLater(const Events& events, std::size_t first, std::size_t last)
{
    addWith(events, first, last,
            [](DurationCounter& counter, Nanos duration) { counter.addLater(duration); });
}

void DurationsByName::add(const Digest::Entry& digested)
{
    Entry& entry = entryFor(digested.name);
    entry.selfTime += digested.selfTime;
    for (const auto [duration, count] : digested.durations)
        entry.durations.add(duration, count);
}

void DurationsByName::add(DurationsByName&& other)
{
    for (Entry& theirs : other.m_entries) {
        Entry& entry = entryFor(theirs.name);
        entry.selfTime += theirs.selfTime;
        entry.durations.add(std::move(theirs.durations));
    }
}

std::size_t DurationsByName::distinctCount() const
{
    std::size_t count = 0;
    for (const Entry& entry : m_entries)
        count += entry.durations.distinctCount();
    return count;
}

std::size_t DurationsByName::byteSize() const
{
    // A counter is between a quarter and half full.
    return m_positions.size() * sizeof(std::uint32_t) + m_entries.size() * sizeof(Entry) +
           distinctCount() * 3 * sizeof(DurationCount);
}

Digest DurationsByName::toDigest(std::int64_t eventCount) const
{
    Digest digest{eventCount, {}};
    for (const Entry& entry : m_entries)
        digest.entries.push_back({entry.name, entry.selfTime, entry.durations.sorted()});
    return digest;
}

void DurationsByName::addEntry(NameId name)
{
    if (indexOf(name) >= m_positions.size())
        m_positions.resize(indexOf(name) + 1);
    m_entries.push_back({name});
    m_positions[indexOf(name)] = std::uint32_t(m_entries.size());
}

} // namespace dwell
