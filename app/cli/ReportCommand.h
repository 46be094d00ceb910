#pragma once

#include "core/analyses/Scope.h"

namespace dwell {

struct ReportOptions {
    std::string session;
    std::string table; // empty: the findings, and in text the tables behind them
    std::string format = "text";
    SelectionRequest selection;
};

// These print to standard output and throw Error.
void runReport(const ReportOptions& options);
void runDoctor(const std::string& format);

// One line for each table, for the help.
std::string describeTables();

} // namespace dwell
