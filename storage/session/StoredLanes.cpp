#include "storage/session/StoredLanes.h"

#include "core/lanes/Remains.h"
#include "storage/codec/ChunkCodec.h"
#include "storage/codec/Compression.h"
#include "storage/codec/TreeCodec.h"
#include "storage/session/BlockTables.h"
#include "storage/session/CatalogTables.h"
#include "storage/session/SessionFile.h"
#include "storage/session/StackTables.h"

#include <sys/stat.h>

namespace dwell {
namespace {

std::pair<std::uint64_t, std::uint64_t> fileIdOf(const std::string& path)
{
    struct stat status{};
    ::stat(path.c_str(), &status);
    return {status.st_dev, status.st_ino};
}

std::array<std::int64_t, 4> versionOf(const std::string& path)
{
    struct stat status{};
    ::stat(path.c_str(), &status);
    return {std::int64_t(status.st_ino), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

Error replacedError(const std::string& path)
{
    return {"'" + path + "' was replaced while it was open", "open it again"};
}

bool isInWalMode(Database& database)
{
    return database.valueOf<std::string>("PRAGMA journal_mode") == "wal";
}

std::int64_t eventsInPage(int level)
{
    std::int64_t count = ChunkSize;
    for (; level > 0; --level)
        count *= std::int64_t{FanOut};
    return count;
}

std::int64_t oldCountIn(Database& database, LaneId lane)
{
    return hasTable(database, "remains")
               ? database.valueOf<std::int64_t>(
                     "SELECT last FROM remains WHERE lane = ? ORDER BY first DESC LIMIT 1", lane)
               : 0;
}

} // namespace

StoredLanes::StoredLanes(std::string path)
    : m_path{std::move(path)},
      m_fileId{fileIdOf(m_path)},
      m_database{openSession(m_path)},
      m_isChecked{Checksums::areIn(*m_database)}
{
}

std::unique_ptr<Database> StoredLanes::connect() const
{
    std::unique_ptr<Database> database = openSession(m_path);
    if (fileIdOf(m_path) != m_fileId)
        throw replacedError(m_path);
    return database;
}

bool StoredLanes::noticeReplacement() const
{
    if (const auto id = m_isReplaced ? m_fileId : fileIdOf(m_path); id == m_fileId || id.second == 0)
        return false;
    if (!m_spare)
        throw replacedError(m_path);
    m_database = std::move(m_spare);
    return m_isReplaced = true;
}

template <typename Read>
auto StoredLanes::withDatabase(Read read) const
{
    const std::lock_guard lock{m_mutex};
    for (noticeReplacement();;) {
        if (!m_database)
            m_database = connect();
        try {
            m_database->run("BEGIN");
            auto result = read(*m_database);
            m_database->run("COMMIT");
            if (m_isRecorderWaiting && isInWalMode(*m_database))
                m_database.reset();
            if (!noticeReplacement())
                return result;
        } catch (...) {
            if (m_database)
                m_database->rollBack();
            if (!noticeReplacement())
                throw;
        }
    }
}

Catalog StoredLanes::readCatalog()
{
    // Asked first: a recorder that has gone by now has made its last commit.
    const std::optional<int> recorder = withDatabase(liveRecorder);
    if (!recorder) {
        // What a killed recorder left becomes one file again, so that a copy of it is whole.
        const std::lock_guard lock{m_mutex};
        m_isRecorderWaiting = false;
        if (m_database && isInWalMode(*m_database))
            m_database->leaveWalMode();
    }
    return withDatabase([&](Database& database) {
        Catalog catalog = dwell::readCatalog(database);
        SessionInfo& info = catalog.info;
        if (info.state == SessionState::Recording) {
            info.recorderPid = recorder;
            info.state = recorder ? SessionState::Recording : SessionState::Interrupted;
        }
        m_isGrowing = info.state == SessionState::Recording;
        m_isRecorderWaiting = recorder && !m_isGrowing;
        m_nameCount = catalog.names.size();
        if (m_isChecked && !m_isGrowing && !catalog.dropped.empty())
            verifyBlockKeys(database);
        if (!m_isGrowing && !m_spare && !m_isReplaced && fileIdOf(m_path) == m_fileId) {
            auto spare = std::make_unique<Database>(m_path, Database::Mode::Unchanging, m_path);
            if (fileIdOf(m_path) == m_fileId)
                m_spare = std::move(spare);
            if (!isInWalMode(database))
                m_versionOfSpare = versionOf(m_path);
        }
        return catalog;
    });
}

std::vector<std::pair<std::int64_t, Blob>> StoredLanes::fetch(LaneId lane, int level, std::int64_t first,
                                                              std::int64_t last) const
{
    // Locking the file takes longer than reading a small block, and is needless while nothing changes it.
    try {
        const std::lock_guard lock{m_mutex};
        if (m_spare && m_isChecked && m_versionOfSpare) {
            auto blocks = readBlocks(*m_spare, true, lane, level, {first, last});
            if (versionOf(m_path) == m_versionOfSpare)
                return blocks;
            m_versionOfSpare.reset();
        }
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): if it is damage, the locked read says so too
    }
    return withDatabase([&](Database& database) {
        // Blocks written since the catalog was read may use newer names.
        if (m_isGrowing)
            m_nameCount = database.valueOf<std::size_t>("SELECT max(id) + 1 FROM names");
        return readBlocks(database, m_isChecked, lane, level, {first, last});
    });
}

std::shared_ptr<const Events> StoredLanes::chunk(LaneId lane, std::int64_t index, std::size_t eventCount,
                                                 Reuse reuse) const
{
    const BlockKey key{lane, ChunkLevel, index};
    if (auto cached = m_chunks.find(key); cached && cached->size() >= eventCount)
        return cached;

    const std::int64_t base = index * std::int64_t{ChunkSize};
    const auto fragments = fetch(lane, ChunkLevel, base, base + std::int64_t(eventCount));
    if (fragments.empty() && base < oldCount(lane))
        return nullptr;
    auto events = std::make_shared<Events>();
    for (const auto& [first, data] : fragments) {
        Events part = decodeChunk(data, m_nameCount);
        if (first != base + std::int64_t(events->size()) ||
            (first > base && part.starts.front() < events->ends.back()))
            throwDamaged("its events are out of order");
        if (first == base)
            *events = std::move(part);
        else
            events->append(part);
    }
    if (events->size() < eventCount)
        throwDamaged("some of its events are missing");
    ++m_chunksDecoded;
    if (reuse == Reuse::Likely)
        m_chunks.insert(key, events, events->byteSize());
    return events;
}

std::shared_ptr<const Page> StoredLanes::page(LaneId lane, int level, std::int64_t index,
                                              std::size_t childCount) const
{
    const BlockKey key{lane, level, index};
    if (auto cached = m_pages.find(key); cached && cached->size() >= childCount)
        return cached;

    const auto blocks = fetch(lane, level, index, index + 1);
    if (blocks.empty() && index < oldCount(lane) / eventsInPage(level))
        return nullptr;
    auto children =
        std::make_shared<Page>(blocks.empty() ? Page{} : unpackPage(decompress(blocks.front().second)));
    if (children->size() < childCount)
        throwDamaged("part of its index is missing");
    std::size_t bytes = 0;
    for (const Outline& child : *children)
        bytes += sizeof(Outline) + child.cells.size() * sizeof(Summary);
    m_pages.insert(key, children, bytes);
    return children;
}

std::optional<Digest> StoredLanes::digest(LaneId lane, std::int64_t index) const
{
    const auto blocks = fetch(lane, DigestLevel, index, index + 1);
    return blocks.empty() ? std::nullopt : std::optional{decodeDigest(blocks.front().second, m_nameCount)};
}

std::int64_t StoredLanes::oldCount(LaneId lane) const
{
    return withDatabase([&](Database& database) { return oldCountIn(database, lane); });
}

std::vector<IndexRange> StoredLanes::dropped(LaneId lane, IndexRange indexes) const
{
    return withDatabase([&](Database& database) {
        constexpr auto ChunkEvents = std::int64_t{ChunkSize};
        IndexRange left = indexes.clippedTo({0, oldCountIn(database, lane)});
        std::vector<IndexRange> parts;
        for (Query row = database.query("SELECT first FROM blocks WHERE lane = ? AND level = ? AND first > ? "
                                        "AND first < ? ORDER BY first",
                                        lane, ChunkLevel, left.first - ChunkEvents, left.last);
             row.next();) {
            std::int64_t kept = 0;
            row.read(kept);
            if (kept > left.first)
                parts.push_back({left.first, kept});
            left.first = kept + ChunkEvents;
        }
        if (left.size() > 0)
            parts.push_back(left);
        return parts;
    });
}

// In one transaction, since the recorder joins them as it goes.
std::vector<Remains> StoredLanes::remains(LaneId lane, IndexRange indexes) const
{
    const auto stored =
        withDatabase([&](Database& database) { return readRemains(database, m_isChecked, lane, indexes); });
    std::vector<Remains> all;
    for (const auto& [covered, data] : stored) {
        if (covered.size() == 0 || (!all.empty() && covered.first != all.back().indexes.last))
            throwDamaged("some of its summaries are missing");
        all.push_back({covered, decodeCohorts(data, m_nameCount)});
    }
    return all;
}

std::shared_ptr<const StackTable> StoredLanes::stacks(std::size_t count) const
{
    if (count == 0)
        return std::make_shared<StackTable>(StackTable::initial());
    const std::lock_guard lock{m_stacksMutex};
    if (!m_stacks || m_stacks->nodes.size() < count) {
        const auto readAfter = [this](const StackTable& known, const Checksums& sums) {
            std::tie(m_stacks, m_stackSums) = withDatabase([&](Database& database) {
                std::pair grown{std::make_shared<StackTable>(known), sums};
                readNewStacks(database, *grown.first, grown.second);
                return grown;
            });
        };
        try {
            m_stacks ? readAfter(*m_stacks, m_stackSums) : readAfter({}, {});
        } catch (const Error&) {
            if (!m_stacks)
                throw;
            readAfter({}, {}); // symbols may have been added since
        }
    }
    return m_stacks;
}

} // namespace dwell
