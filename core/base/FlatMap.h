#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace dwell {

template <typename... Numbers>
constexpr std::uint64_t hashOf(Numbers... numbers)
{
    std::uint64_t hash = 0;
    ((hash = (hash ^ hash >> 32 ^ std::uint64_t(numbers)) * 0x9e3779b97f4a7c15), ...);
    return hash;
}

// A hash map without an allocation for each entry, for keys that come by the million. Keys have a hash()
// whose high bits are good. Any change may move the entries.
template <typename Key, typename Item>
class FlatMap {
public:
    using Entry = std::pair<Key, Item>;

    std::span<Entry> entries() { return m_entries; }
    std::size_t size() const { return m_entries.size(); }

    Item* find(const Key& key)
    {
        const std::uint32_t place = m_slots[slotOf(key)].place;
        return place == 0 ? nullptr : &m_entries[place - 1].second;
    }

    Item& operator[](const Key& key)
    {
        if (m_entries.size() * 2 >= m_slots.size()) [[unlikely]]
            grow();
        Slot& slot = m_slots[slotOf(key)];
        if (slot.place == 0) {
            m_entries.emplace_back(key, Item{});
            slot = {tagOf(key), std::uint32_t(m_entries.size())};
        }
        return m_entries[slot.place - 1].second;
    }

    // The key must be there.
    void erase(const Key& key)
    {
        std::size_t hole = slotOf(key);
        const std::uint32_t place = m_slots[hole].place;
        if (place != m_entries.size()) {
            m_slots[slotOf(m_entries.back().first)].place = place;
            m_entries[place - 1] = std::move(m_entries.back());
        }
        m_entries.pop_back();
        // Later slots move back, unless that would put them before their home.
        for (std::size_t next = (hole + 1) & mask(); m_slots[next].place != 0; next = (next + 1) & mask()) {
            if (((next - homeOf(m_slots[next].tag)) & mask()) >= ((next - hole) & mask()))
                m_slots[std::exchange(hole, next)] = m_slots[next];
        }
        m_slots[hole] = {};
    }

    void clear()
    {
        if (m_entries.size() * 16 < m_slots.size())
            *this = {};
        m_entries.clear();
        std::ranges::fill(m_slots, Slot{});
    }

private:
    struct Slot {
        std::uint32_t tag = 0;   // the hash's high half
        std::uint32_t place = 0; // 1 + the entry's, or 0
    };

    static std::uint32_t tagOf(const Key& key) { return std::uint32_t(key.hash() >> 32); }
    std::size_t mask() const { return m_slots.size() - 1; }
    std::size_t homeOf(std::uint32_t tag) const
    {
        return std::size_t(std::uint64_t{tag} * m_slots.size() >> 32);
    }

    // Where the key is, or would go.
    std::size_t slotOf(const Key& key) const
    {
        const std::uint32_t tag = tagOf(key);
        std::size_t index = homeOf(tag);
        while (m_slots[index].place != 0 &&
               (m_slots[index].tag != tag || m_entries[m_slots[index].place - 1].first != key))
            index = (index + 1) & mask();
        return index;
    }

    void grow()
    {
        for (const Slot slot : std::exchange(m_slots, std::vector<Slot>(m_slots.size() * 2))) {
            if (slot.place == 0)
                continue;
            std::size_t index = homeOf(slot.tag);
            while (m_slots[index].place != 0)
                index = (index + 1) & mask();
            m_slots[index] = slot;
        }
    }

    std::vector<Slot> m_slots = std::vector<Slot>(8);
    std::vector<Entry> m_entries;
};

} // namespace dwell
