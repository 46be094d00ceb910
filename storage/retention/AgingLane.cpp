#include "storage/retention/AgingLane.h"

#include "core/operators/remains/RemainsBuilder.h"
#include "storage/codec/ChunkCodec.h"
#include "storage/codec/TreeCodec.h"
#include "storage/session/BlockTables.h"
#include "storage/session/CatalogTables.h"

#include <utility>

namespace dwell {
namespace {

constexpr auto ChunkEvents = std::int64_t{ChunkSize};
constexpr auto Children = std::int64_t{FanOut};
constexpr std::size_t AnyName = ~std::size_t{0};
// These bound the memory that making and joining remains takes.
constexpr std::size_t MostChunksAtOnce = 256;
constexpr std::int64_t LargestPiece = 2 << 20;

} // namespace

void AgingLane::add(const Block& block)
{
    if (block.level > ChunkLevel) {
        m_pageBytes.resize(std::max(m_pageBytes.size(), std::size_t(block.level)));
        m_pageBytes[std::size_t(block.level - 1)][block.first] = std::ssize(block.data);
    }
    if (block.level != ChunkLevel)
        return;
    if (m_newest) {
        m_newest->extent.end = std::max(block.start, m_newest->extent.begin + 1);
        m_recentBytes += m_newest->bytes;
        m_recent.push_back(*std::exchange(m_newest, std::nullopt));
    }
    if (block.isFull)
        m_newest = {block.first / ChunkEvents, {block.start, block.start}, std::ssize(block.data)};
}

std::int64_t AgingLane::summaryBytes() const
{
    std::int64_t bytes = 0;
    for (const Piece& piece : m_pieces)
        bytes += piece.bytes;
    std::int64_t oldPages = m_oldCount;
    for (const auto& pages : m_pageBytes) {
        oldPages /= Children;
        for (auto page = pages.begin(); page != pages.end() && page->first < oldPages; ++page)
            bytes += page->second;
    }
    return bytes;
}

void AgingLane::age(std::size_t count, const SessionInfo& info, const KeepTest& isKept, RangeSet& dropped)
{
    while (count > 0) {
        // Remains can be larger than their chunks, where all events differ.
        std::size_t batch = 0;
        for (std::int64_t room = std::min(m_file.largestChange(), LargestPiece) / 4;
             room > 0 && batch < std::min(count, MostChunksAtOnce); ++batch)
            room -= m_recent[batch].bytes;
        addRemains(batch, info);
        for (count -= batch; batch > 0; --batch, m_recent.pop_front()) {
            const HeldChunk& chunk = m_recent.front();
            m_recentBytes -= chunk.bytes;
            if (isKept(chunk)) {
                m_kept.push_back(chunk);
                m_keptBytes += chunk.bytes;
            } else {
                drop(chunk, dropped);
            }
            if (++m_oldCount % Children == 0)
                deleteBlock(DigestLevel, m_oldCount / Children - 1);
        }
    }
}

void AgingLane::dropKeptUnless(const KeepTest& isKept, RangeSet& dropped)
{
    std::erase_if(m_kept, [&](const HeldChunk& chunk) {
        if (isKept(chunk))
            return false;
        m_keptBytes -= chunk.bytes;
        drop(chunk, dropped);
        return true;
    });
}

void AgingLane::coarsen(int fineness)
{
    dropPages(fineness);
    joinRemains(std::size_t(fineness) / 2 + 1);
}

// Of a chunk that is not full, the first fragment.
Blob AgingLane::readChunk(std::int64_t index)
{
    return m_file.database().valueOf<Blob>(
        "SELECT data FROM blocks WHERE lane = ? AND level = ? AND first = ?", m_id, ChunkLevel,
        index * ChunkEvents);
}

void AgingLane::deleteBlock(int level, std::int64_t first)
{
    deleteBlocks(m_file.database(), m_file.sums(), m_id, level, {first, first + 1});
}

void AgingLane::addRemains(std::size_t count, const SessionInfo& info)
{
    const std::int64_t last = m_oldCount + std::int64_t(count);
    RemainsBuilder builder;
    if (RemainsBuilder::hasCohorts(m_role)) {
        std::optional<Events> before;
        if (!m_lastOld.empty())
            before = decodeChunk(m_lastOld, AnyName);
        Events own = decodeChunk(readChunk(m_oldCount), AnyName);
        for (std::int64_t next = m_oldCount + 1; next <= last; ++next) {
            Events after = decodeChunk(readChunk(next), AnyName);
            builder.add({before ? &*before : nullptr, own, &after}, m_role, info);
            before = std::exchange(own, std::move(after));
        }
        if (std::ranges::any_of(info.deadlines,
                                [](const auto& entry) { return entry.second.period.has_value(); }))
            m_lastOld = readChunk(last - 1);
    }
    m_pieces.push_back(store(builder.take({m_oldCount * ChunkEvents, last * ChunkEvents})));
}

// In place of those that it covers.
AgingLane::Piece AgingLane::store(const Remains& remains)
{
    const Blob data = encodeCohorts(remains.cohorts);
    m_file.commitIfLarge(std::ssize(data));
    m_file.expect(std::ssize(data));
    writeRemains(m_file.database(), m_file.sums(), m_id, remains.indexes, data);
    m_file.commitIfLarge();
    return {remains.indexes, std::ssize(data)};
}

void AgingLane::drop(const HeldChunk& chunk, RangeSet& dropped)
{
    deleteBlock(ChunkLevel, chunk.index * ChunkEvents);
    if (!dropped.contains(chunk.extent.begin, chunk.extent.end)) {
        const auto [begin, end] = dropped.add(chunk.extent.begin, chunk.extent.end);
        writeDropped(m_file.database(), m_file.sums(), {begin, end});
    }
    m_file.commitIfLarge();
}

// A page goes once nothing below it is kept. Its outline in the page above then stands for it.
void AgingLane::dropPages(int fineness)
{
    std::int64_t chunksInPage = 1;
    for (int level = 1; auto& pages : m_pageBytes) {
        chunksInPage *= Children;
        for (auto page = pages.begin();
             page != pages.end() && page->first < m_oldCount / chunksInPage - fineness;) {
            const auto kept =
                std::ranges::lower_bound(m_kept, page->first * chunksInPage, {}, &HeldChunk::index);
            if (kept != m_kept.end() && kept->index / chunksInPage == page->first) {
                ++page;
                continue;
            }
            deleteBlock(level, page->first);
            m_file.commitIfLarge();
            page = pages.erase(page);
        }
        ++level;
    }
}

// The two neighbours with the fewest events go first, which keeps the remains about even.
void AgingLane::joinRemains(std::size_t most)
{
    const auto sizeWithNext = [this](std::size_t place) {
        return m_pieces[place + 1].indexes.last - m_pieces[place].indexes.first;
    };
    while (m_pieces.size() > most) {
        std::optional<std::size_t> best;
        for (std::size_t place = 0; place + 1 < m_pieces.size(); ++place) {
            if (m_pieces[place].bytes + m_pieces[place + 1].bytes <=
                    std::min(m_file.largestChange(), LargestPiece) &&
                (!best || sizeWithNext(place) < sizeWithNext(*best)))
                best = place;
        }
        if (!best)
            return;
        RemainsBuilder builder;
        for (const Piece& piece : {m_pieces[*best], m_pieces[*best + 1]}) {
            const auto data = m_file.database().valueOf<Blob>(
                "SELECT data FROM remains WHERE lane = ? AND first = ?", m_id, piece.indexes.first);
            builder.add({piece.indexes, decodeCohorts(data, AnyName)});
        }
        m_pieces[*best] =
            store(builder.take({m_pieces[*best].indexes.first, m_pieces[*best + 1].indexes.last}));
        m_pieces.erase(m_pieces.begin() + std::ptrdiff_t(*best) + 1);
    }
}

} // namespace dwell
