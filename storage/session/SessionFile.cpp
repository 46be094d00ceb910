#include "storage/session/SessionFile.h"

#include "core/base/Units.h"
#include "storage/session/Checksums.h"

#include <fmt/core.h>

#include <sstream>

#include <fcntl.h>
#include <sys/stat.h>

namespace dwell {
namespace {

constexpr int ApplicationId = 0x4457454c; // "DWEL"

// docs/session-format.md describes these.
constexpr const char* Schema = R"(
CREATE TABLE session (id INTEGER PRIMARY KEY, state TEXT, start_ns INTEGER, end_ns INTEGER, wall_clock_ns INTEGER,
    command TEXT, attached_pid INTEGER, exit_code INTEGER, cores INTEGER, recorder_cpu_ns INTEGER,
    recorder_pid INTEGER, recorder_identity TEXT);
CREATE TABLE facts (name TEXT, value TEXT);
CREATE TABLE sources (name TEXT, status TEXT, detail TEXT, fix TEXT);
CREATE TABLE notes (text TEXT);
CREATE TABLE nodes (name INTEGER PRIMARY KEY, group_name INTEGER, edges TEXT);
CREATE TABLE names (id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE processes (id INTEGER PRIMARY KEY, pid INTEGER, parent INTEGER, name TEXT, command TEXT,
    start_ns INTEGER, end_ns INTEGER);
CREATE TABLE threads (id INTEGER PRIMARY KEY, process INTEGER, tid INTEGER, kernel_name TEXT, probe_name TEXT,
    start_ns INTEGER, end_ns INTEGER);
CREATE TABLE tracks (id INTEGER PRIMARY KEY, role TEXT, shape TEXT, source TEXT, process INTEGER, thread INTEGER,
    cpu INTEGER, name INTEGER);
CREATE TABLE lanes (id INTEGER PRIMARY KEY, track INTEGER, depth INTEGER, count INTEGER, start_ns INTEGER,
    end_ns INTEGER, busy_ns INTEGER, longest_ns INTEGER, longest_name INTEGER, min REAL, max REAL, sum REAL,
    last REAL);
CREATE TABLE open_spans (track INTEGER, position INTEGER, depth INTEGER, start_ns INTEGER, end_ns INTEGER,
    name INTEGER, tag INTEGER, value INTEGER, PRIMARY KEY (track, position)) WITHOUT ROWID;
CREATE TABLE gaps (source TEXT, thread INTEGER, start_ns INTEGER, end_ns INTEGER, reason TEXT, lost_events INTEGER);
CREATE TABLE zone_totals (name INTEGER PRIMARY KEY, count INTEGER, total_ns INTEGER, self_ns INTEGER,
    min_ns INTEGER, max_ns INTEGER);
CREATE TABLE modules (id INTEGER PRIMARY KEY, path TEXT, build_id TEXT, kind TEXT, symbols TEXT);
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT);
CREATE TABLE functions (id INTEGER PRIMARY KEY, module INTEGER, name TEXT, has_name INTEGER);
CREATE TABLE sites (id INTEGER PRIMARY KEY, module INTEGER, address INTEGER, is_spinning INTEGER);
CREATE TABLE frames (site INTEGER, depth INTEGER, function INTEGER, file INTEGER, line INTEGER,
    PRIMARY KEY (site, depth)) WITHOUT ROWID;
CREATE TABLE stacks (id INTEGER PRIMARY KEY, caller INTEGER, site INTEGER);
CREATE TABLE blocks (lane INTEGER, level INTEGER, first INTEGER, data BLOB, checksum INTEGER,
    UNIQUE (lane, level, first));
CREATE TABLE remains (lane INTEGER, first INTEGER, last INTEGER, data BLOB, checksum INTEGER,
    UNIQUE (lane, first));
CREATE TABLE dropped (start_ns INTEGER PRIMARY KEY, end_ns INTEGER);
)";

void checkFormat(Database& database, const std::string& path)
{
    if (database.valueOf<int>("PRAGMA application_id") != ApplicationId)
        throw Error{fmt::format("'{}' is not a Dwell session", path),
                    "make one with 'dwell record', or of another tool's trace with 'dwell import'"};
    if (const int version = database.valueOf<int>("PRAGMA user_version"); version > FormatVersion)
        throw Error{
            fmt::format("'{}' is from a newer release of Dwell (format {}, and this one reads up to {})",
                        path, version, FormatVersion),
            "upgrade Dwell to open it"};
}

// SQLite only says "malformed", but its header has the size that the file should have.
void complainIfCutShort(const std::string& path, std::int64_t size)
{
    std::array<std::uint8_t, 32> header{};
    const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (::pread(file.get(), header.data(), header.size(), 0) != std::ssize(header))
        return;
    const auto numberAt = [&](std::size_t offset) {
        return std::int64_t{header[offset] << 8 | header[offset + 1]};
    };
    if (const std::int64_t whole = numberAt(16) * (numberAt(28) << 16 | numberAt(30)); size < whole)
        throw Error{fmt::format("'{}' is damaged: it is cut short, at {} of {} bytes", path,
                                formatCount(size), formatCount(whole)),
                    "copy it again"};
}

bool exists(const std::string& path)
{
    return ::access(path.c_str(), F_OK) == 0;
}

void refuseIfRecording(const std::string& path)
{
    std::optional<int> recorder;
    try {
        if (exists(path))
            recorder = liveRecorder(*openSession(path));
    } catch (const Error&) {
        recorder.reset(); // whatever it is, only its lock can tell
    }
    if (recorder && *recorder != ::getpid())
        throw NameTaken{fmt::format("process {} is still recording to '{}'", *recorder, path),
                        "stop that recording, or choose another name"};
    // A recorder in another container, or on another machine, has a pid that means nothing here.
    refuseIfClaimed(path);
}

// Each SQLite connection has a read lock on these bytes. One that closes and finds no other's deletes the
// side files. Where locks are unsupported, so is sharing the file.
void lockLikeAConnection(const FileDescriptor& file, short type)
{
    const flock sharedBytes{.l_type = type, .l_start = 0x40000002, .l_len = 510};
    ::fcntl(file.get(), F_OFD_SETLK, &sharedBytes);
}

void removeSideFiles(const std::string& path)
{
    for (const char* suffix : {"-wal", "-shm", "-journal"})
        ::unlink((path + suffix).c_str());
}

} // namespace

void createSchema(Database& database, int pageBytes)
{
    database.execute(fmt::format("PRAGMA page_size = {}; BEGIN; PRAGMA application_id = {}; "
                                 "PRAGMA user_version = {}; {} {} {} COMMIT;",
                                 pageBytes, ApplicationId, FormatVersion, Schema, DeadlinesSchema,
                                 Checksums::schema()));
}

bool hasTable(Database& database, std::string_view name)
{
    return database.valueOf<int>("SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name = ?",
                                 name) > 0;
}

std::unique_ptr<Database> openSession(const std::string& path)
{
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || ::access(path.c_str(), R_OK) != 0)
        throw Error{fmt::format("cannot open '{}': {}", path, describeErrno(errno)),
                    errno == EACCES ? "ask its owner for access" : "check the name"};
    if (!S_ISREG(status.st_mode))
        throw Error{fmt::format("'{}' is {}, not a Dwell session", path,
                                S_ISDIR(status.st_mode) ? "a folder" : "a pipe or device"),
                    "name a .dwell file"};

    const auto open = [&](Database::Mode mode) {
        auto database = std::make_unique<Database>(path, mode, path);
        checkFormat(*database, path);
        return database;
    };
    try {
        return open(Database::Mode::Write);
    } catch (const SqliteError& error) {
        if (error.kind == SqliteError::Kind::Damage && !exists(path + "-wal"))
            complainIfCutShort(path, status.st_size);
        // A file that was left in WAL mode wants side files, which a read-only folder refuses.
        if (error.kind != SqliteError::Kind::Access || exists(path + "-wal"))
            throw;
        return open(Database::Mode::Unchanging);
    }
}

std::string identityOf(int pid)
{
    const std::string line = readFile(fmt::format("/proc/{}/stat", pid)).value_or("");
    std::istringstream fields{line.substr(line.rfind(')') + 1)};
    std::string state;
    std::string startTime;
    fields >> state;
    for (int field = 4; field <= 22; ++field)
        fields >> startTime;
    if (!fields || state == "Z")
        return {};
    return startTime + "@" + readFile("/proc/sys/kernel/random/boot_id").value_or("").substr(0, 8);
}

std::optional<int> liveRecorder(Database& database)
{
    Query row = database.query("SELECT recorder_pid, recorder_identity FROM session");
    std::optional<int> pid;
    std::string identity;
    if (row.next())
        row.read(pid, identity);
    return pid > 0 && !identity.empty() && identityOf(*pid) == identity ? pid : std::nullopt;
}

StagedSession::StagedSession(const std::string& destination, bool mayReplace)
    : m_destination{destination},
      m_mayReplace{mayReplace},
      m_file{destination, mayReplace, StagedFile::Rivals::Refused}
{
    refuseIfRecording(destination);
    m_database.emplace(m_file.path(), Database::Mode::Write, destination);
    m_database->execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF");
}

void StagedSession::makeWay()
{
    m_database.reset();
    if (m_mayReplace)
        refuseIfRecording(m_destination);
    else if (exists(m_destination))
        throw alreadyExists(m_destination);
    // SQLite would apply an earlier file's log to this one.
    removeSideFiles(m_destination);
}

FileDescriptor StagedSession::publish()
{
    makeWay();
    return m_file.publish();
}

FileDescriptor StagedSession::publishWithSideFiles()
{
    m_database->execute("PRAGMA journal_mode = WAL");
    makeWay();
    lockLikeAConnection(m_file.descriptor(), F_RDLCK);
    try {
        for (const char* suffix : {"-wal", "-shm"})
            StagedFile{m_destination + suffix, true}.publish();
        return m_file.publish();
    } catch (const Error&) {
        removeSideFiles(m_destination);
        throw;
    }
}

void releaseSideFiles(const FileDescriptor& claim)
{
    lockLikeAConnection(claim, F_UNLCK);
}

} // namespace dwell
