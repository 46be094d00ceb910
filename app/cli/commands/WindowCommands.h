#pragma once

#include "core/compare/Comparison.h"
#include "storage/compare/RunFolders.h"

namespace dwell {

struct ChartOptions {
    std::string session;
    std::string chart;
    std::string output;
    std::string size;
    std::vector<std::string> flags; // passed on as they are
    SelectionRequest selection;
};

// These turn this process into dwell-gui, so that the command line needs no Qt. They throw Error if they
// cannot.
[[noreturn]] void runOpen(const std::vector<std::string>& files);
[[noreturn]] void runChart(const ChartOptions& options);
[[noreturn]] void runOpenComparison(const SidesRequest& sides, const ComparisonPlan& plan);
[[noreturn]] void runSessionReport(const std::string& session, const SelectionRequest& selection,
                                   const std::string& output);

// These throw Error. The second runs dwell-gui and waits for it.
void checkReportPath(const std::string& output);
void writeComparisonReport(const SidesRequest& sides, const ComparisonPlan& plan, const std::string& output);

} // namespace dwell
