#include "storage/session/Sqlite.h"

#include "core/base/Text.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <filesystem>

namespace dwell {
namespace {

constexpr int BusyMilliseconds = 10'000;

std::string compaction(int pageBytes)
{
    return fmt::format("PRAGMA temp_store = MEMORY; PRAGMA page_size = {}; VACUUM", pageBytes);
}

std::string uriOf(const std::string& path, Database::Mode mode)
{
    std::string uri = "file://";
    for (const char letter : std::filesystem::absolute(path).string())
        uri += letter == '%' || letter == '?' || letter == '#' ? fmt::format("%{:02x}", int{letter})
                                                               : std::string{letter};
    return mode == Database::Mode::Unchanging ? uri + "?immutable=1" : uri;
}

} // namespace

Query::~Query()
{
    sqlite3_reset(m_statement);
    sqlite3_clear_bindings(m_statement);
}

bool Query::next()
{
    const int code = sqlite3_step(m_statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        m_database.fail(code);
    return code == SQLITE_ROW;
}

void Query::bind(std::nullopt_t)
{
    sqlite3_bind_null(m_statement, ++m_bound);
}

void Query::bind(std::int64_t value)
{
    sqlite3_bind_int64(m_statement, ++m_bound, value);
}

void Query::bind(double value)
{
    sqlite3_bind_double(m_statement, ++m_bound, value);
}

void Query::bind(std::string_view text)
{
    sqlite3_bind_text64(m_statement, ++m_bound, text.empty() ? "" : text.data(), text.size(),
                        SQLITE_TRANSIENT, SQLITE_UTF8);
}

void Query::bind(ByteView blob)
{
    sqlite3_bind_blob64(m_statement, ++m_bound, blob.data(), blob.size(), SQLITE_TRANSIENT);
}

bool Query::isNull(int column) const
{
    return sqlite3_column_type(m_statement, column) == SQLITE_NULL;
}

void Query::fetch(int column, std::int64_t& value) const
{
    value = sqlite3_column_int64(m_statement, column);
}

void Query::fetch(int column, double& value) const
{
    value = sqlite3_column_double(m_statement, column);
}

void Query::fetch(int column, std::string& text) const
{
    const auto* letters = reinterpret_cast<const char*>(sqlite3_column_text(m_statement, column));
    text.assign(letters, letters + sqlite3_column_bytes(m_statement, column));
}

void Query::fetch(int column, Blob& blob) const
{
    const auto* bytes = static_cast<const std::uint8_t*>(sqlite3_column_blob(m_statement, column));
    blob.assign(bytes, bytes + sqlite3_column_bytes(m_statement, column));
}

Database::Database(const std::string& path, Mode mode, std::string shownPath)
    : m_shownPath{std::move(shownPath)}
{
    const int access = mode == Mode::Write ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY;
    const int code = sqlite3_open_v2(uriOf(path, mode).c_str(), &m_handle,
                                     access | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    if (code != SQLITE_OK) {
        const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> closer{m_handle, sqlite3_close};
        fail(code);
    }
    // Opening a session must run nothing that its author put there.
    sqlite3_db_config(m_handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    sqlite3_db_config(m_handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
    sqlite3_db_config(m_handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_busy_timeout(m_handle, BusyMilliseconds);
}

Database::~Database()
{
    for (const auto& [sql, statement] : m_statements)
        sqlite3_finalize(statement);
    sqlite3_close(m_handle);
}

void Database::execute(const std::string& statements)
{
    if (const int code = sqlite3_exec(m_handle, statements.c_str(), nullptr, nullptr, nullptr);
        code != SQLITE_OK)
        fail(code);
}

void Database::rollBack() noexcept
{
    sqlite3_exec(m_handle, "ROLLBACK", nullptr, nullptr, nullptr);
}

bool Database::leaveWalMode()
{
    sqlite3_busy_timeout(m_handle, 0);
    const int code = sqlite3_exec(m_handle, "PRAGMA journal_mode = DELETE", nullptr, nullptr, nullptr);
    sqlite3_busy_timeout(m_handle, BusyMilliseconds);
    return code == SQLITE_OK && valueOf<std::string>("PRAGMA journal_mode") != "wal";
}

bool Database::restartLog()
{
    const int code =
        sqlite3_wal_checkpoint_v2(m_handle, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
    if (code != SQLITE_OK && code != SQLITE_BUSY)
        fail(code);
    return code == SQLITE_OK;
}

std::int64_t Database::cachedBytes(bool isTight)
{
    if (isTight)
        sqlite3_db_release_memory(m_handle);
    int bytes = 0;
    int highest = 0;
    sqlite3_db_status(m_handle, SQLITE_DBSTATUS_CACHE_USED, &bytes, &highest, 0);
    return bytes;
}

void Database::compact(int pageBytes)
{
    execute(compaction(pageBytes));
}

void Database::compactIfPossible(int pageBytes) noexcept
{
    sqlite3_busy_timeout(m_handle, BusyMilliseconds / 50);
    sqlite3_exec(m_handle, compaction(pageBytes).c_str(), nullptr, nullptr, nullptr);
    sqlite3_busy_timeout(m_handle, BusyMilliseconds);
}

void Database::copyTo(Database& target, const std::stop_token& stop)
{
    constexpr int PagesPerStep = 256;
    int code = SQLITE_OK;
    {
        const std::unique_ptr<sqlite3_backup, decltype(&sqlite3_backup_finish)> backup{
            sqlite3_backup_init(target.m_handle, "main", m_handle, "main"), sqlite3_backup_finish};
        if (!backup)
            target.fail(sqlite3_errcode(target.m_handle));
        while ((code = sqlite3_backup_step(backup.get(), PagesPerStep)) == SQLITE_OK)
            throwIfStopped(stop);
    }
    if (code != SQLITE_DONE)
        target.fail(code);
}

sqlite3_stmt* Database::prepare(const char* sql)
{
    sqlite3_stmt*& statement = m_statements[sql];
    if (statement == nullptr) {
        if (const int code = sqlite3_prepare_v2(m_handle, sql, -1, &statement, nullptr); code != SQLITE_OK)
            fail(code);
    }
    return statement;
}

void Database::fail(int code) const
{
    const int number = sqlite3_system_errno(m_handle);
    const auto raise = [&](const std::string& cause, const char* remedy,
                           SqliteError::Kind kind = SqliteError::Kind::Other) {
        return SqliteError{fmt::format("'{}' {}", m_shownPath, cause), remedy, kind};
    };
    const std::string reason = number != 0 ? describeErrno(number) : sqlite3_errstr(code);
    switch (code & 0xff) {
    case SQLITE_NOTADB:
        throw raise("is not a Dwell session",
                    "make one with 'dwell record', or of another tool's trace with 'dwell import'");
    case SQLITE_FULL:
        throw raise("cannot grow: the disk is full", "free some space, or use another disk",
                    SqliteError::Kind::Room);
    case SQLITE_NOMEM: throw raise("needs more memory than there is", "raise 'ulimit -v'");
    case SQLITE_BUSY: throw raise("is locked by another program", "close it there and try again");
    case SQLITE_IOERR:
        if (number == EFBIG)
            throw raise("cannot grow: it has reached the limit on file sizes",
                        "raise 'ulimit -f', or use another disk", SqliteError::Kind::Room);
        throw raise("cannot be read or written: " + reason, "check the disk, its quota and 'ulimit -f'",
                    SqliteError::Kind::Room);
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
    case SQLITE_PERM:
        throw raise("cannot be opened: " + reason, "check the permissions of the file and its folder",
                    SqliteError::Kind::Access);
    default:
        throw raise(fmt::format("is damaged: {}", toPrintable(sqlite3_errmsg(m_handle))),
                    "record it again, or use a copy", SqliteError::Kind::Damage);
    }
}

} // namespace dwell
