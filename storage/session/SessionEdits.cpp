#include "storage/session/SessionEdits.h"

#include "storage/session/CatalogTables.h"
#include "storage/session/SessionFile.h"

#include <fmt/core.h>

#include <unistd.h>

namespace dwell {

void saveEdits(const std::string& path, const SessionInfo& info)
{
    const std::unique_ptr<Database> database = openSession(path);
    if (::access(path.c_str(), W_OK) != 0)
        throw Error{fmt::format("cannot write to '{}': {}", path, describeErrno(errno)), "save a copy of it"};
    if (liveRecorder(*database) && database->valueOf<std::string>("SELECT state FROM session") == "recording")
        throw Error{fmt::format("'{}' is still being recorded", path), "change it once that has ended"};

    database->execute(fmt::format("BEGIN IMMEDIATE; {}", DeadlinesSchema));
    Checksums sums{*database};
    writeFacts(*database, sums, info);
    writeDeadlines(*database, sums, info);
    sums.store(*database);
    database->execute("COMMIT");
}

void saveFinalGap(const std::string& path, Nanos start, const Gap& gap)
{
    const std::unique_ptr<Database> database = openSession(path);
    database->execute("BEGIN IMMEDIATE");
    if (database->valueOf<Nanos>("SELECT start_ns FROM session") != start)
        throw Error{fmt::format("'{}' was replaced", path), ""};
    Checksums sums{*database};
    writeGap(*database, sums, gap);
    sums.store(*database);
    database->execute("COMMIT");
}

} // namespace dwell
