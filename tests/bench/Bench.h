#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace dwell::bench {

// One line of the results. The target bounds ours / reference where there is a reference, and ours otherwise.
struct Result {
    std::string work;
    std::string unit;
    double ours = 0;
    std::string referenceName; // "floor", "top -H"
    std::optional<double> reference;
    std::optional<double> atMost;
    std::optional<double> atLeast;
};

void report(const Result& result);

// Assign the result to a static. A benchmark whose name starts with "huge" runs only when asked for.
int registerBenchmark(const char* name, void (*run)()) noexcept;
// All of them, if no names are given. Returns the exit status.
int runBenchmarks(const std::vector<std::string>& names);

// A path in a folder that lasts for this run.
std::string scratchPath(const std::string& name);

double secondsOf(const std::function<void()>& work);
double percentile(std::vector<double> values, int percent);

// A session of bursty nested zones on 10 threads at 5 depths, made once per run.
std::string burstySession(std::int64_t zoneCount);

} // namespace dwell::bench
