#pragma once

#include "storage/session/Block.h"
#include "storage/session/Checksums.h"
#include "storage/session/Retention.h"
#include "storage/session/Room.h"
#include "storage/session/SessionFile.h"

namespace dwell {

// The next write would not fit. what() is a clause, such as "the disk is nearly full".
struct OutOfRoom : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// A session file while it is written: staged until it is published, then in WAL mode until it is closed. A
// transaction is always open. It keeps the file and its log within the room that there is.
class GrowingFile {
public:
    GrowingFile(const std::string& path, bool mayReplace, const Retention& retention);
    GrowingFile(const GrowingFile&) = delete;
    // A recording that was abandoned keeps what it committed.
    ~GrowingFile();

    Database& database() { return m_staged ? m_staged->database() : *m_published; }
    // Whoever writes through database() keeps these up to date.
    Checksums& sums() { return m_sums; }
    const std::string& path() const { return m_path; }
    bool isPublished() const { return m_published.has_value(); }

    // These may throw OutOfRoom.
    void put(const Block& block);
    // Counts towards the open transaction what was written through database().
    void expect(std::int64_t bytes);
    // The first one publishes the file.
    void commit() { commit(m_logBytes / 2); }
    // For a bounded session, whose log is small. Readers must be able to use what has been written so far.
    void commitIfLarge(std::int64_t nextBytes = 0);
    void close();
    // Undoes the open transaction, and ends the session where the last one did. Says whether it could.
    bool closeEarly(const std::string& note) noexcept;

    // Set when the next commits are unlikely to fit on the disk.
    std::optional<std::string> shortage() const;

    // For when the size limit leaves no room.
    std::string describeFullness() const;

    // In the file, not counting free pages.
    std::int64_t usedBytes();
    // The most that usedBytes() may be, to leave room for the log.
    std::int64_t usableBytes() const;
    // The most that commitIfLarge() can make way for.
    std::int64_t largestChange() const { return m_logBytes * 3 / 4; }

private:
    void commit(std::int64_t longestLog);
    void commitAndCheckSize();
    void publish();
    void begin();
    void letGo();
    bool hasItsName() const;
    bool isWorthCompacting();

    std::string m_path;
    std::optional<std::int64_t> m_mostBytes;
    bool m_isBounded;
    Room m_room;               // when the transaction began
    std::int64_t m_spareBytes; // that are left to others on the disk
    std::int64_t m_logBytes;
    std::int64_t m_pendingBytes = 0;
    std::int64_t m_largestCommit = 0;
    Checksums m_sums;
    FileDescriptor m_claim; // closing it releases SQLite's locks too, so it goes last
    std::unique_ptr<StagedSession> m_staged;
    std::optional<Database> m_published;
};

} // namespace dwell
