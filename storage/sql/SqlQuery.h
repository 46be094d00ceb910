#pragma once

#include "core/lanes/Snapshot.h"
#include "core/model/Table.h"

#include <memory>
#include <stop_token>

namespace dwell {

// One SELECT on a session's events; docs/sql.md has the tables. It runs in a database of its own, in memory,
// so it cannot change the session or reach any other file. All of these throw Error, or Cancelled.
class SqlQuery {
public:
    static constexpr std::size_t LongestText = std::size_t{1} << 20;

    // The selection narrows the tables of events and the reports.
    SqlQuery(const Snapshot& data, const Selection& selection, const std::string& text, std::stop_token stop);
    ~SqlQuery();

    // The next rows, without notes. There are fewer than `most` only at the end.
    Table next(std::size_t most);
    // What the rows so far lack.
    std::vector<std::string> notes() const;

private:
    class Engine;
    std::unique_ptr<Engine> m_engine;
};

struct SqlTableInfo {
    std::string name;
    std::string description; // what a row is
    std::vector<std::string> columns;
};

// All but the reports.
std::vector<SqlTableInfo> sqlTables();

// A value of a result for people: in full, since its unit is not known.
std::string formatSqlCell(const Cell& cell);

} // namespace dwell
