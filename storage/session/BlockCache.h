#pragma once

#include "core/model/Ids.h"

#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace dwell {

struct BlockKey {
    LaneId lane{};
    int level = 0;
    std::int64_t index = 0;

    bool operator==(const BlockKey&) const = default;
};

// Decoded blocks, up to a budget, dropping the least recently used. Safe to call from several threads.
template <typename Item>
class BlockCache {
public:
    explicit BlockCache(std::size_t budget) : m_budget{budget} {}

    std::shared_ptr<const Item> find(const BlockKey& key)
    {
        const std::lock_guard lock{m_mutex};
        const auto found = m_places.find(key);
        if (found == m_places.end())
            return nullptr;
        m_entries.splice(m_entries.begin(), m_entries, found->second);
        return found->second->item;
    }

    void insert(const BlockKey& key, std::shared_ptr<const Item> item, std::size_t bytes)
    {
        const std::lock_guard lock{m_mutex};
        erase(key);
        while (!m_entries.empty() && m_bytes + bytes > m_budget)
            erase(m_entries.back().key);
        m_entries.push_front({key, std::move(item), bytes});
        m_places[key] = m_entries.begin();
        m_bytes += bytes;
    }

private:
    struct Entry {
        BlockKey key;
        std::shared_ptr<const Item> item;
        std::size_t bytes;
    };

    struct Hash {
        std::size_t operator()(const BlockKey& key) const
        {
            return (indexOf(key.lane) * 0x9e3779b1 + std::size_t(key.index)) * 16 + std::size_t(key.level);
        }
    };

    void erase(BlockKey key)
    {
        if (const auto node = m_places.extract(key)) {
            m_bytes -= node.mapped()->bytes;
            m_entries.erase(node.mapped());
        }
    }

    const std::size_t m_budget;
    std::mutex m_mutex;
    std::list<Entry> m_entries;
    std::unordered_map<BlockKey, typename std::list<Entry>::iterator, Hash> m_places;
    std::size_t m_bytes = 0;
};

} // namespace dwell
