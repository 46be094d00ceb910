#pragma once

#include "app/gui/compare/CompareModel.h"

namespace dwell {

// What tells recent sessions, or folders of runs, apart. These read them, and throw Error or Cancelled.

struct RecentFigures {
    std::string build;
    std::string span;               // the zone, frame or request with a deadline, or else with the most time
    std::optional<double> p99;      // of that; the mean of the runs
    std::optional<double> duration; // likewise
    std::optional<std::int64_t> misses; // of all spans in all runs; unknown without a deadline
};

RecentFigures recentFiguresOf(const std::string& path, const std::stop_token& stop);

// Sessions of one command and build are runs of one side. The base is the starred side, or else the older.
BySide<SidePaths> sidesAmong(const SidePaths& ticked, const std::string& baseline);

} // namespace dwell
