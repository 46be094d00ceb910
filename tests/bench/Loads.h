#pragma once

#include <string>
#include <vector>

// Runs the programs that are made from targets/loads.h, and reads what they print.
namespace dwell::bench {

using Words = std::vector<std::string>;

struct LoadRun {
    double seconds = 0;
    double peakMiB = 0;
    std::vector<double> numbers; // that it printed
};

Words workload(Words arguments);

// Only the first leaves out the peak.
LoadRun runLoad(Words command);
LoadRun timeLoad(Words arguments);
LoadRun timeDwell(Words arguments);
LoadRun recordLoad(const std::string& session, Words command);

double summaryFigure(const std::string& session, const char* column);
// The medians of a call's cost and of the floor.
std::pair<double, double> callCostOf(const LoadRun& run);

// Slots, zones in each, and microseconds between them.
inline const std::vector<std::pair<std::string, Words>> WorstCases{
    {"back to back", {"worst", "20", "1000000", "0"}},
    {"200 a millisecond", {"worst", "4000", "200", "990"}}};

} // namespace dwell::bench
