#include "app/cli/commands/SqlCommand.h"

#include "app/cli/commands/Progress.h"
#include "app/cli/commands/ReportCommand.h"
#include "core/base/Error.h"
#include "core/base/Remarks.h"
#include "storage/export/TableFormats.h"
#include "storage/session/SessionReader.h"
#include "storage/sql/SqlQuery.h"

#include <fmt/format.h>

#include <iostream>

namespace dwell {
namespace {

// Text is aligned a page at a time, each with its header.
constexpr std::size_t SqlPageRows = 10'000;

std::string queryIn(const SqlOptions& options)
{
    if (options.query != "-")
        return options.query;
    // One byte too many is enough to have it refused.
    std::string text(SqlQuery::LongestText + 1, '\0');
    text.resize(std::size_t(std::cin.read(text.data(), std::ssize(text)).gcount()));
    return text;
}

std::string toSqlText(Table page)
{
    for (Row& row : page.rows) {
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            // Any unit aligns it to the right.
            if (numberIn(row.cells[column]))
                page.columns[column].unit = Unit::Count;
            row.cells[column] = formatSqlCell(row.cells[column]);
        }
    }
    return toText(page);
}

std::string formatPage(Table page, const std::string& format, bool isFirst)
{
    if (format == "csv")
        return isFirst ? toCsv(page) : toCsvRows(page);
    if (page.rows.empty())
        return !isFirst ? "" : format == "json" ? R"({"rows": [)" : "No rows.\n";
    if (format == "json")
        return (isFirst ? R"({"rows": [)" : ",") + toJsonRows(page);
    return (isFirst ? "" : "\n") + toSqlText(std::move(page));
}

} // namespace

void runSql(const SqlOptions& options)
{
    const SnapshotPtr data = SessionReader{options.session}.snapshot();
    std::vector<std::string> notes;
    SqlQuery query{*data, resolveSelection(*data, options.selection, notes), queryIn(options), {}};
    for (bool isFirst = true, isFull = true; isFull; isFirst = false) {
        Table page = withProgress("querying", [&] { return query.next(SqlPageRows); });
        isFull = page.rows.size() == SqlPageRows;
        if (!printUnlessClosed(formatPage(std::move(page), options.format, isFirst)))
            return;
    }
    std::ranges::move(query.notes(), std::back_inserter(notes));
    if (options.format == "json")
        printUnlessClosed("\n], \"notes\": " + toJsonTexts(notes) + "}\n");
    else if (options.format == "csv")
        std::ranges::for_each(notes, printRemark);
    else if (!notes.empty())
        printUnlessClosed("\n" + toText({.notes = notes}));
}

std::string describeSqlTables()
{
    std::string text = "Tables, and what a row is. Times count from the session's start.\n";
    for (const SqlTableInfo& table : sqlTables())
        text += fmt::format("  {:<14} {}\n  {:<14} {}\n", table.name, table.description, "",
                            fmt::join(table.columns, " "));
    return text + "  report_NAME    a row of 'dwell report SESSION NAME'\n\nExample:\n"
                  "  dwell sql run.dwell \"SELECT thread, quantile(duration_ns, 0.99) FROM zones "
                  "WHERE name = 'decode' GROUP BY 1\"";
}

} // namespace dwell
