#include "core/analyses/Analyses.h"

#include "core/base/Error.h"

#include <array>

namespace dwell {

std::span<const Analysis> analyses()
{
    static constexpr auto all = std::to_array<Analysis>({
        {"findings", "what to look at first, in sentences", findingsTable},
        {"summary", "duration, CPU use, exit code and loss", summaryTable},
        {"threads", "time running, runnable and sleeping", threadsTable},
        {"zones", "counts, totals and exact quantiles by name", zonesTable},
        {"nested", "the same by parent, as a tree", nestedTable},
        {"tags", "the same by tag", tagsTable},
        {"frames", "the same for the time between frame marks", framesTable},
        {"slowest", "the longest single zones", slowestTable},
        {"metrics", "calls, sums and rates by node, item and index", metricsTable},
        {"thread_metrics", "the same for each thread", threadMetricsTable},
        {"buckets", "histograms' buckets, and operations by size", bucketsTable},
        {"requests", "exact quantiles of requests and their steps", requestsTable},
        {"slowest_requests", "the longest single requests", slowestRequestsTable},
        {"plots", "range, mean and last value of each plot", plotsTable},
        {"messages", "every message, in order of time", messagesTable},
        {"processes", "CPU, memory, faults, I/O and context switches", processesTable},
        {"cpus", "load and steal time of each CPU", cpusTable},
        {"facts", "the command and the machine", factsTable},
        {"sources", "which data sources the recording had", sourcesTable},
    });
    return all;
}

const Analysis& findAnalysis(std::string_view name)
{
    std::string names;
    for (const Analysis& analysis : analyses()) {
        if (analysis.name == name)
            return analysis;
        names += (names.empty() ? "" : ", ") + std::string{analysis.name};
    }
    throw Error{"there is no table named '" + std::string{name} + "'", "choose one of " + names};
}

} // namespace dwell
