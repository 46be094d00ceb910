#include "storage/sql/SqlQuery.h"

#include "core/analyses/Caveats.h"
#include "core/base/Error.h"
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "storage/sql/Connection.h"

#include <fmt/format.h>

#include <set>

namespace dwell {
namespace {

constexpr std::size_t MostTextBytes = std::size_t{128} << 20;

int allowReading(void* connection, int action, const char* subject, const char*, const char*, const char*)
{
    switch (action) {
    case SQLITE_PRAGMA: return sqlite3_stricmp(subject, "table_info") == 0 ? SQLITE_OK : SQLITE_DENY;
    // SQLite asks this when it first sets up a table of its own, such as json_each.
    case SQLITE_UPDATE: return std::string_view{subject} == "sqlite_master" ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_RECURSIVE: static_cast<Connection*>(connection)->limitSteps(); return SQLITE_OK;
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_FUNCTION: return SQLITE_OK;
    default: return SQLITE_DENY;
    }
}

Cell cellIn(sqlite3_stmt* statement, int column)
{
    const int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER)
        return std::int64_t{sqlite3_column_int64(statement, column)};
    if (type == SQLITE_FLOAT)
        return sqlite3_column_double(statement, column);
    if (type == SQLITE_NULL)
        return {};
    const auto* first = static_cast<const unsigned char*>(sqlite3_column_blob(statement, column));
    const std::span bytes{first, std::size_t(sqlite3_column_bytes(statement, column))};
    return type == SQLITE_TEXT ? std::string{bytes.begin(), bytes.end()}
                               : fmt::format("{:02x}", fmt::join(bytes, ""));
}

} // namespace

class SqlQuery::Engine {
public:
    Engine(const Snapshot& data, const Selection& selection, const std::string& text, std::stop_token stop)
        : m_connection{data, selection, std::move(stop)}
    {
        if (text.size() > LongestText)
            throw Error{"the query is longer than " + formatBytes(LongestText), "check that it is one query"};
        addVirtualTables(m_connection);
        addFunctions(m_connection);
        m_reportNotes = addPlainTables(m_connection, text);
        sqlite3_set_authorizer(m_connection.handle(), allowReading, &m_connection);

        std::string_view rest = text;
        m_statement = m_connection.prepare(rest);
        if (!m_statement)
            throw Error{"the query is empty", "try SELECT name, count(*) FROM zones GROUP BY name"};
        if (sqlite3_stmt_readonly(m_statement.get()) == 0)
            m_connection.check(SQLITE_AUTH);
        if (m_connection.prepare(rest))
            throw Error{"the query has several statements", "run one at a time; WITH names a part of one"};
        nameColumns();
    }

    Table next(std::size_t most)
    {
        Table table{m_columns};
        for (std::size_t textBytes = 0; table.rows.size() < most && !m_isOver;) {
            m_isOver = m_connection.check(sqlite3_step(m_statement.get())) == SQLITE_DONE;
            if (m_isOver)
                break;
            std::vector<Cell>& cells = table.rows.emplace_back().cells;
            cells.reserve(m_columns.size());
            for (std::size_t column = 0; column < m_columns.size(); ++column) {
                const auto* text =
                    std::get_if<std::string>(&cells.emplace_back(cellIn(m_statement.get(), int(column))));
                textBytes += text != nullptr ? text->size() : 0;
                if (textBytes > MostTextBytes)
                    throw Error{fmt::format("{} of the result hold more than {} of text",
                                            countOf(std::ssize(table.rows), "row"),
                                            formatBytes(MostTextBytes)),
                                "shorten it with substr()"};
            }
        }
        return table;
    }

    std::vector<std::string> notes() const
    {
        std::vector<std::string> all = caveats(m_connection.data, m_connection.selection, Basis::Everything);
        for (const std::string& note : m_reportNotes) {
            if (std::ranges::count(all, note) == 0)
                all.push_back(note);
        }
        return all;
    }

private:
    // The keys of a JSON object must differ.
    void nameColumns()
    {
        std::set<std::string> taken;
        for (int column = 0; column < sqlite3_column_count(m_statement.get()); ++column) {
            const std::string name = toValidUtf8(sqlite3_column_name(m_statement.get(), column));
            std::string key = name;
            for (int number = 2; !taken.insert(key).second; ++number)
                key = fmt::format("{}_{}", name, number);
            m_columns.push_back({key, key, Unit::None, true});
        }
    }

    Connection m_connection;
    Statement m_statement{nullptr, sqlite3_finalize};
    std::vector<Column> m_columns;
    std::vector<std::string> m_reportNotes;
    bool m_isOver = false;
};

SqlQuery::SqlQuery(const Snapshot& data, const Selection& selection, const std::string& text,
                   std::stop_token stop)
    : m_engine{std::make_unique<Engine>(data, selection, text, std::move(stop))}
{
}

SqlQuery::~SqlQuery() = default;

Table SqlQuery::next(std::size_t most)
{
    return m_engine->next(most);
}

std::vector<std::string> SqlQuery::notes() const
{
    return m_engine->notes();
}

std::vector<SqlTableInfo> sqlTables()
{
    std::vector<SqlTableInfo> tables;
    for (const EventTable& table : eventTables()) {
        SqlTableInfo& info =
            tables.emplace_back(SqlTableInfo{std::string{table.name}, std::string{table.description}});
        for (const EventColumn& column : table.columns)
            info.columns.emplace_back(column.name);
    }
    std::ranges::move(plainTables(), std::back_inserter(tables));
    return tables;
}

std::string formatSqlCell(const Cell& cell)
{
    const auto* real = std::get_if<double>(&cell);
    return real != nullptr ? fmt::format("{:.15g}", *real) : formatCell(cell, Unit::None);
}

} // namespace dwell
