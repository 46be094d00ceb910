#pragma once

#include "core/operators/events/EventTables.h"

#include <sqlite3.h>

#include <exception>

namespace dwell {

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

// A database in memory, and what its tables read from.
class Connection {
public:
    Connection(const Snapshot& snapshot, Selection narrowing, std::stop_token stopToken);
    Connection(const Connection&) = delete;

    sqlite3* handle() const { return m_handle.get(); }
    // Throws what guarded() caught, or else Error with SQLite's message, unless the code is one of success.
    int check(int code);
    void execute(const std::string& statements);
    // Takes the first statement off the text. Null if that holds nothing but comments.
    Statement prepare(std::string_view& text);

    // Only a recursive query can go on for ever. From now on its steps are limited, by what it reads.
    void limitSteps();
    void countEvent() { ++m_eventsRead; }

    // For what SQLite calls, which an exception must not leave.
    int guarded(const auto& work) noexcept
    {
        try {
            work();
            return SQLITE_OK;
        } catch (...) {
            m_failure = std::current_exception();
            return SQLITE_ERROR;
        }
    }

    const Snapshot data;
    const Selection selection;
    const std::stop_token stop;
    EventContext context{data};

private:
    bool mustStop();

    std::optional<std::int64_t> m_steps;
    std::int64_t m_eventsRead = 0;
    std::exception_ptr m_failure;
    std::unique_ptr<sqlite3, decltype(&sqlite3_close)> m_handle{nullptr, sqlite3_close};
};

// Each of eventTables(), read from the session as a query goes.
void addVirtualTables(Connection& connection);

// The catalog's tables and the reports are made whole, so only those whose names the query holds. Returns the
// reports' notes.
std::vector<std::string> addPlainTables(Connection& connection, std::string query);
struct SqlTableInfo;
std::vector<SqlTableInfo> plainTables();

// quantile(value, share)
void addFunctions(Connection& connection);

} // namespace dwell
