#include "storage/session/GrowingFile.h"

#include "core/base/Units.h"
#include "storage/session/BlockTables.h"
#include "storage/session/CatalogTables.h"

#include <thread>
#include <utility>

namespace dwell {
namespace {

constexpr std::int64_t KiB = 1024;
constexpr std::int64_t MiB = KiB * KiB;
// Blocks are a few KiB each, and small pages would be left a quarter empty. But a log that must stay small
// needs them, and so do blocks that are deleted out of order.
constexpr int LargePage = 16 * KiB;
constexpr int SmallPage = 4 * KiB;
// Each table takes a page at least, and in a small session that is most of the file. So it is written anew at
// the end, with these.
constexpr int TinyPage = KiB;
constexpr std::int64_t LargestCompacted = 2 * MiB;
constexpr std::int64_t LargestLog = 64 * MiB;
constexpr std::int64_t LogIndexBytes = 32 * KiB; // the "-shm" file, for each 16 MiB of log
constexpr std::int64_t MostSpare = 256 * MiB;
constexpr std::int64_t SmallestCommit = 128 * KiB;
// Each try waits for ten seconds.
constexpr int RestartTries = 6;

} // namespace

GrowingFile::GrowingFile(const std::string& path, bool mayReplace, const Retention& retention)
    : m_path{path},
      m_mostBytes{retention.mostBytes},
      m_isBounded{retention.isBounded()},
      m_room{roomFor(path, 0)},
      m_spareBytes{std::min(m_room.bytes / 20, MostSpare)},
      m_logBytes{std::min({m_mostBytes.value_or(m_room.bytes) / 4, m_room.bytes / 4, LargestLog})},
      m_staged{std::make_unique<StagedSession>(path, mayReplace)}
{
    createSchema(database(), m_isBounded || m_logBytes < 2 * MiB ? SmallPage : LargePage);
    database().execute("BEGIN");
}

GrowingFile::~GrowingFile()
{
    if (!m_published)
        return;
    try {
        database().rollBack();
        database().execute("UPDATE session SET recorder_pid = NULL");
        if (hasItsName())
            database().leaveWalMode();
    } catch (const Error&) {
        return; // readers will find that this process has gone
    }
}

void GrowingFile::put(const Block& block)
{
    expect(std::ssize(block.data));
    writeBlock(database(), m_sums, block);
}

// What is written takes room in the log and then in the file, with some waste in each.
void GrowingFile::expect(std::int64_t bytes)
{
    m_pendingBytes += bytes;
    if (m_published && 3 * m_pendingBytes + SmallestCommit > m_room.bytes)
        throw OutOfRoom{m_room.limit};
}

void GrowingFile::commit(std::int64_t longestLog)
{
    commitAndCheckSize();
    if (m_staged)
        publish();
    // Otherwise SQLite does this by itself, without waiting for readers.
    const bool isLogLimited = m_mostBytes || m_logBytes < LargestLog;
    if (isLogLimited && sizeOfFile(m_path + "-wal") > longestLog) {
        for (int tries = 1; !database().restartLog() && m_mostBytes; ++tries) {
            if (tries == RestartTries)
                throw OutOfRoom{
                    "another program has held the session open for a minute, so its log cannot be emptied"};
        }
    }
    begin();
}

void GrowingFile::commitIfLarge(std::int64_t nextBytes)
{
    const std::int64_t large = m_logBytes / 8;
    if (nextBytes > large)
        commit(0);
    else if (database().cachedBytes(false) > 2 * large && database().cachedBytes(true) > large)
        commit();
}

void GrowingFile::close()
{
    if (m_staged) {
        m_sums.store(database());
        database().execute("UPDATE session SET recorder_pid = NULL; COMMIT");
        if (isWorthCompacting())
            database().compact(TinyPage);
        m_staged->publish();
        return;
    }
    commitAndCheckSize();
    letGo();
}

bool GrowingFile::closeEarly(const std::string& note) noexcept
{
    try {
        database().rollBack();
        database().execute("BEGIN");
        m_sums = Checksums{database()};
        writeEarlyEnd(database(), m_sums, note);
        m_sums.store(database());
        database().execute("COMMIT");
        letGo();
        return true;
    } catch (const std::exception&) {
        return false; // it stays as after a kill
    }
}

std::optional<std::string> GrowingFile::shortage() const
{
    if (m_room.bytes < m_spareBytes + 6 * m_largestCommit + 3 * SmallestCommit)
        return m_room.limit;
    return std::nullopt;
}

std::string GrowingFile::describeFullness() const
{
    return "names, stacks, summaries and the last events of each track, which are never dropped, fill the "
           "size limit of " +
           formatBytes(double(*m_mostBytes));
}

std::int64_t GrowingFile::usedBytes()
{
    return (database().valueOf<std::int64_t>("PRAGMA page_count") -
            database().valueOf<std::int64_t>("PRAGMA freelist_count")) *
           SmallPage;
}

// The rest is for changes whose size is known only afterwards.
std::int64_t GrowingFile::usableBytes() const
{
    return *m_mostBytes - m_logBytes - LogIndexBytes - std::min(*m_mostBytes / 32, LargestLog);
}

// Nothing reaches the log before this, and the file grows only by what is in the log. So this one check holds
// the limit at all times, whatever was estimated before.
void GrowingFile::commitAndCheckSize()
{
    m_sums.store(database());
    if (m_mostBytes) {
        const std::int64_t log = m_staged ? 0 : sizeOfFile(m_path + "-wal") + database().cachedBytes(true);
        const std::int64_t file = database().valueOf<std::int64_t>("PRAGMA page_count") * SmallPage;
        if (file + log + LogIndexBytes * (1 + log / (15 * MiB)) > *m_mostBytes)
            throw OutOfRoom{describeFullness()};
    }
    database().execute("COMMIT");
    m_largestCommit = std::max(m_largestCommit, std::exchange(m_pendingBytes, 0));
}

void GrowingFile::publish()
{
    m_claim = m_staged->publishWithSideFiles();
    m_staged.reset();
    m_published.emplace(m_path, Database::Mode::Write, m_path);
    database().execute("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF; PRAGMA cache_size = -8192");
    if (m_mostBytes)
        database().execute("PRAGMA cache_spill = OFF; PRAGMA wal_autocheckpoint = 0");
    database().execute("SELECT count(*) FROM session");
    releaseSideFiles(m_claim);
}

void GrowingFile::begin()
{
    const std::int64_t log = sizeOfFile(m_path + "-wal");
    m_room = roomFor(m_path, sizeOfFile(m_path));
    // What is in the log may still have to go into the file.
    m_room.bytes -= log;
    database().execute("BEGIN");
}

void GrowingFile::letGo()
{
    if (!hasItsName()) {
        // The side files go by the name, and may be another session's by now.
        database().restartLog();
    } else {
        // It needs every reader gone. Ours let go when they see the last commit; if another does not, whoever
        // opens the file next does this.
        bool hasLeft = false;
        for (const Nanos deadline = monotonicNow() + 2 * Second;
             !(hasLeft = database().leaveWalMode()) && monotonicNow() < deadline;)
            std::this_thread::sleep_for(std::chrono::milliseconds{5});
        if (hasLeft && isWorthCompacting())
            database().compactIfPossible(TinyPage);
    }
    m_published.reset();
    m_claim.reset();
}

// Not once the file has been moved or deleted.
bool GrowingFile::hasItsName() const
{
    return isSameFile(m_claim, m_path);
}

// It takes a journal as large as the file.
bool GrowingFile::isWorthCompacting()
{
    const std::int64_t size = database().valueOf<std::int64_t>("PRAGMA page_count") *
                              database().valueOf<std::int64_t>("PRAGMA page_size");
    return size <= LargestCompacted && 3 * size < std::min(m_room.bytes, m_mostBytes.value_or(m_room.bytes));
}

} // namespace dwell
