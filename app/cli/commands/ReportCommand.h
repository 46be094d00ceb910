#pragma once

#include "core/analyses/Scope.h"
#include "core/model/Table.h"

namespace dwell {

struct ReportOptions {
    std::string session;
    std::string table; // empty: the findings, and in text the tables behind them
    std::string format = "text";
    SelectionRequest selection;
    std::string sortKey; // of a column; empty for the table's own order
    std::size_t mostRows = SIZE_MAX;
    std::string csvFolder; // for every table, in place of standard output
    std::string output;    // an HTML or PDF file, in place of standard output
};

// These print to standard output and throw Error.
void runReport(const ReportOptions& options);
void runDoctor(const std::string& format);
void printTable(Table table, const std::string& format);
// Returns false if the reader of a pipe has gone.
bool printUnlessClosed(const std::string& text);

// One line for each table, for the help.
std::string describeTables();

} // namespace dwell
