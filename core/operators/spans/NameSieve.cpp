#include "core/operators/spans/NameSieve.h"

#include "core/base/FlatMap.h"
#include "core/lanes/Memo.h"

#include <bitset>

namespace dwell {

struct NameSieve::Knowledge {
    struct Key {
        LaneId lane{};
        std::int64_t block = 0; // of the events below one digest

        std::uint64_t hash() const { return hashOf(lane, block); }
        bool operator==(const Key&) const = default;
    };
    struct Block {
        bool hasReadDigest = false;
        std::bitset<FanOut> lacksNames; // by chunk
    };

    explicit Knowledge(std::vector<NameId> selected) : names{std::move(selected)} {}

    bool isSelected(NameId name) const
    {
        return names.size() == 1 ? name == names.front() : std::ranges::binary_search(names, name);
    }
    Block of(Key key)
    {
        const std::lock_guard lock{mutex};
        const Block* block = blocks.find(key);
        return block != nullptr ? *block : Block{};
    }
    void add(Key key, Block learnt)
    {
        const std::lock_guard lock{mutex};
        Block& block = blocks[key];
        block = {block.hasReadDigest || learnt.hasReadDigest, block.lacksNames | learnt.lacksNames};
    }

    const std::vector<NameId> names; // sorted
    std::mutex mutex;
    FlatMap<Key, Block> blocks;
};

NameSieve::NameSieve(const Snapshot& data, const Selection& selection, LaneId lane, std::size_t partCount)
    : m_data{data}, m_lane{lane}
{
    constexpr std::size_t FewParts = 4; // about as cheap to read as a digest
    m_readsDigests = partCount > FewParts;
    if (partCount == 0 || (!selection.zone && (!selection.timeliness || data.info().deadlines.empty())))
        return;
    const auto start = [&](const Snapshot&) {
        std::vector<NameId> names;
        for (const auto& [name, deadline] : data.info().deadlines)
            names.push_back(name);
        return std::make_shared<Knowledge>(selection.zone ? std::vector{*selection.zone} : names);
    };
    m_knowledge =
        recall(data, {.zone = selection.zone}, 0, {}, start, [](const auto&) { return sizeof(Knowledge); });
}

bool NameSieve::mayHold(IndexRange part)
{
    if (!m_knowledge)
        return true;
    const Knowledge::Key key{m_lane, part.first / DigestSize};
    const auto chunk = std::size_t(part.first % DigestSize) / ChunkSize;
    const Knowledge::Block known = m_knowledge->of(key);
    if (!m_readsDigests || known.hasReadDigest || known.lacksNames[chunk])
        return !known.lacksNames[chunk];
    readDigest(key.block);
    return !m_knowledge->of(key).lacksNames[chunk];
}

void NameSieve::readDigest(std::int64_t block)
{
    Knowledge::Block learnt{true};
    const std::optional<Digest> digest = m_data.store().digest(m_lane, block);
    const auto isSelected = [this](const Digest::Entry& entry) {
        return m_knowledge->isSelected(entry.name);
    };
    if (digest && std::ranges::none_of(digest->entries, isSelected)) {
        const std::int64_t count = m_data.lane(m_lane).total.count - block * DigestSize;
        for (std::size_t chunk = 0; chunk < FanOut; ++chunk)
            learnt.lacksNames[chunk] =
                std::min(std::int64_t((chunk + 1) * ChunkSize), count) <= digest->eventCount;
    }
    m_knowledge->add({m_lane, block}, learnt);
}

void NameSieve::scan(IndexRange part, const std::function<void(const Slice&)>& visit)
{
    const auto visitIfNamed = [&](const Slice& slice) {
        if (!m_knowledge || std::ranges::any_of(slice.events.names, [this](NameId name) {
                return m_knowledge->isSelected(name);
            }))
            return visit(slice);
        m_knowledge->add({m_lane, slice.base / DigestSize},
                         {false, 1U << std::size_t(slice.base % DigestSize) / ChunkSize});
    };
    if (mayHold(part))
        dwell::scan(m_data, m_lane, part, visitIfNamed, Reuse::Unlikely);
}

} // namespace dwell
