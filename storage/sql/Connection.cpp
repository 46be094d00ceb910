#include "storage/sql/Connection.h"

#include "core/base/Error.h"
#include "core/base/Units.h"

#include <climits>
#include <utility>

namespace dwell {
namespace {

constexpr int StepsBetweenChecks = 10'000;
constexpr std::int64_t StepsForAnyQuery = 200'000'000; // ten million rounds of a simple recursion
constexpr std::int64_t StepsForItem = 10'000;
constexpr int LargestValue = 64 << 20;

} // namespace

Connection::Connection(const Snapshot& snapshot, Selection narrowing, std::stop_token stopToken)
    : data{snapshot.afresh()}, selection{std::move(narrowing)}, stop{std::move(stopToken)}
{
    sqlite3* opened = nullptr;
    const int code =
        sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    m_handle.reset(opened);
    check(code);
    sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, LargestValue);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, nullptr);
    sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, nullptr);
    sqlite3_progress_handler(
        opened, StepsBetweenChecks,
        [](void* self) { return int{static_cast<Connection*>(self)->mustStop()}; }, this);
}

void Connection::limitSteps()
{
    m_steps = 0;
}

bool Connection::mustStop()
{
    const std::int64_t items = m_eventsRead + std::int64_t(data.catalog().stackCount);
    return stop.stop_requested() ||
           (m_steps && (*m_steps += StepsBetweenChecks) > StepsForAnyQuery + StepsForItem * items);
}

int Connection::check(int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return code;
    if (m_failure)
        std::rethrow_exception(std::exchange(m_failure, nullptr));
    throwIfStopped(stop);
    if (code == SQLITE_INTERRUPT)
        throw Error{"the recursive query does not end, or has more than about ten million rounds",
                    "give its recursive part a WHERE or a LIMIT that ends it"};
    if (code == SQLITE_TOOBIG)
        throw Error{"the query makes a value of more than " + formatBytes(LargestValue),
                    "shorten it with substr(), or return it as several rows"};
    if (code == SQLITE_NOMEM)
        throw Error{"there is not enough memory for the query", "narrow it, or raise 'ulimit -v'"};
    if (code == SQLITE_AUTH)
        throw Error{"a query can only read", "start it with SELECT or WITH"};
    if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
        throw Error{"the query has no room to sort in",
                    "narrow it, or set SQLITE_TMPDIR to a folder on a larger disk"};
    throw Error{sqlite3_errmsg(handle()), "'dwell sql --help' lists the tables and their columns"};
}

void Connection::execute(const std::string& statements)
{
    check(sqlite3_exec(handle(), statements.c_str(), nullptr, nullptr, nullptr));
}

Statement Connection::prepare(std::string_view& text)
{
    Statement statement{nullptr, sqlite3_finalize};
    while (!statement && !text.empty() && text.front() != '\0') {
        sqlite3_stmt* prepared = nullptr;
        const char* rest = nullptr;
        const int size = int(std::min<std::size_t>(text.size(), INT_MAX));
        check(sqlite3_prepare_v2(handle(), &text.front(), size, &prepared, &rest));
        statement.reset(prepared);
        text.remove_prefix(std::size_t(rest - text.data()));
    }
    return statement;
}

} // namespace dwell
