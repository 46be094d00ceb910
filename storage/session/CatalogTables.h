#pragma once

#include "core/builders/Sink.h"
#include "storage/session/Checksums.h"

namespace dwell {

// Call all of these inside a transaction, and store the sums before it is committed.

// Keeps the plain tables of a new session up to date.
class CatalogWriter {
public:
    void write(Database& database, Checksums& sums, const CatalogChanges& changes);
    // Part of write().
    void writeInfo(Database& database, Checksums& sums, const SessionInfo& info);
    void writeEnd(Database& database, Checksums& sums, Nanos end);
    void writeTotal(Database& database, Checksums& sums, LaneId id, const Summary& total);

private:
    struct WrittenLane {
        TrackId track{};
        int depth = 0;
        std::int64_t checksum = 0;
    };

    void writeOpenSpans(Database& database, Checksums& sums, TrackId track, std::span<const OpenSpan> spans);

    SessionInfo m_written;
    std::string m_identity;
    std::int64_t m_nameCount = 0;
    std::int64_t m_trackCount = 0;
    std::vector<WrittenLane> m_lanes;
    // The checksums of rows that may be replaced, by id.
    std::vector<std::int64_t> m_processes;
    std::vector<std::int64_t> m_threads;
    std::vector<std::int64_t> m_openSpans; // by track
};

// These two replace the whole table.
void writeFacts(Database& database, Checksums& sums, const SessionInfo& info);
void writeDeadlines(Database& database, Checksums& sums, const SessionInfo& info);
void writeGap(Database& database, Checksums& sums, const Gap& gap);
// In place of the stretches that it covers.
void writeDropped(Database& database, Checksums& sums, TimeRange range);
// Marks the session as complete where it stands, with a note that says why.
void writeEarlyEnd(Database& database, Checksums& sums, const std::string& note);

// Throws Error if a table is damaged. It leaves recorderPid unset.
Catalog readCatalog(Database& database);

} // namespace dwell
