#include "app/cli/commands/ReportCommand.h"

#include "app/cli/commands/Progress.h"
#include "collectors/recorder/Readiness.h"
#include "core/analyses/Analyses.h"
#include "core/analyses/RowOrder.h"
#include "core/analyses/stacks/FunctionTables.h"
#include "core/base/Error.h"
#include "core/base/Remarks.h"
#include "core/base/Text.h"
#include "core/model/Imports.h"
#include "core/model/Keys.h"
#include "storage/export/TableFolder.h"
#include "storage/export/TableFormats.h"
#include "storage/session/SessionReader.h"

#include <fmt/core.h>

#include <cstdio>

namespace dwell {
namespace {

void print(const std::string& text)
{
    if (!printUnlessClosed(text))
        throw Error{"cannot write the report: broken pipe", "send it somewhere else"};
}

std::string excerptOf(Table table, std::string_view name, const std::vector<std::string>& columns)
{
    constexpr std::size_t Shown = 10;
    if (table.rows.empty())
        return {};
    Table excerpt;
    excerpt.rows.resize(std::min(table.rows.size(), Shown));
    for (const std::string& key : columns) {
        excerpt.columns.push_back(table.columns[table.columnOf(key)]);
        for (std::size_t row = 0; row < excerpt.rows.size(); ++row)
            excerpt.rows[row].cells.push_back(table.cell(row, key));
    }
    std::string text = "\n" + toText(excerpt);
    if (table.rows.size() > Shown)
        text +=
            fmt::format("and {} more in the table '{}'\n", formatCount(std::ssize(table.rows) - Shown), name);
    return text;
}

std::string headingOf(const SessionInfo& info)
{
    const auto trace = info.facts.find(TraceFact);
    return trace != info.facts.end() ? trace->second : info.command;
}

std::string overviewOf(const Snapshot& data, const Selection& selection, std::vector<std::string> notes)
{
    const Table findings = findingsTable(data, selection, {});
    std::string text = toPrintable(headingOf(data.info()));
    text += selection == Selection{.function = selection.function}
                ? "\n\n"
                : " (" + describeScope(data, selection) + ")\n\n";
    for (std::size_t row = 0; row < findings.rows.size(); ++row)
        text += "- " + formatCell(findings.cell(row, "finding"), Unit::None) + "\n";
    text += excerptOf(zonesTable(data, selection, {}), "zones",
                      {"name", "count", "total_ns", "self_ns", "p50_ns", "p99_ns", "max_ns"});
    text += excerptOf(requestsTable(data, selection, {}), "requests",
                      {"name", "step", "index", "count", "unmatched", "p50_ns", "p99_ns", "max_ns"});
    text += excerptOf(metricsTable(data, selection, {}), "metrics",
                      {"node", "item", "index", "type", "count", "sum", "per_second"});
    text += excerptOf(
        withShortNames(functionsTable(data, selection, {})), "functions",
        {"function", "module", "self_ns", "self_percent", "total_ns", "total_percent", "self_samples"});
    text += excerptOf(threadsTable(data, selection, {}), "threads",
                      {"name", "tid", "running_ns", "runnable_ns", "sleeping_ns", "utilization_percent"});
    notes.insert(notes.end(), findings.notes.begin(), findings.notes.end());
    return notes.empty() ? text : text + "\n" + toText({.notes = std::move(notes)});
}

} // namespace

bool printUnlessClosed(const std::string& text)
{
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
        return true;
    if (errno != EPIPE)
        throw Error{"cannot write the report: " + describeErrno(errno), "send it somewhere else"};
    return false;
}

void printTable(Table table, const std::string& format)
{
    if (format == "text")
        return print(toText(withShortNames(std::move(table))));
    print(format == "json" ? toJson(table) : toCsv(table));
    // CSV has no place for notes, and a loss must not go unsaid.
    if (format == "csv") {
        for (const std::string& note : table.notes)
            printRemark(note);
    }
}

void runReport(const ReportOptions& options)
{
    const Analysis& analysis = findAnalysis(options.table.empty() ? "findings" : options.table);
    const SnapshotPtr data = SessionReader{options.session}.snapshot();
    std::vector<std::string> notes;
    const Selection selection = resolveSelection(*data, options.selection, notes);
    if (!options.csvFolder.empty()) {
        std::ranges::for_each(notes, printRemark);
        withProgress("writing tables", [&] { writeCsvFolder(*data, selection, options.csvFolder, {}); });
        return;
    }
    if (options.table.empty() && options.format == "text") {
        print(withProgress("analysing",
                           [&] { return overviewOf(data->withMemo(), selection, std::move(notes)); }));
        return;
    }
    Table table = withProgress("analysing", [&] { return analysis.run(*data, selection, {}); });
    if (!options.sortKey.empty())
        sortRows(table, options.sortKey);
    keepFirstRows(table, options.mostRows);
    table.notes.insert(table.notes.begin(), notes.begin(), notes.end());
    printTable(std::move(table), options.format);
}

void runDoctor(const std::string& format)
{
    const std::vector<SourceStatus> sources = checkSources();
    if (format != "text") {
        printTable(tableOfSources(sources), format);
        return;
    }
    for (const SourceStatus& source : sources) {
        print(fmt::format("{:<10} {}\n{:<10} {}\n", keyOf(source.availability), source.name, "",
                          toPrintable(source.detail)));
        if (!source.remedy.empty())
            print(fmt::format("{:<10} Fix: {}\n", "", toPrintable(source.remedy)));
    }
}

std::string describeTables()
{
    std::string text;
    for (const Analysis& analysis : analyses())
        text += fmt::format("  {:<17} {}\n", analysis.name, analysis.description);
    return text;
}

} // namespace dwell
