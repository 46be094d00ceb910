#pragma once

#include "core/lanes/Snapshot.h"

#include <functional>
#include <stop_token>

namespace dwell {

class MergeSink;

struct MergePlan {
    std::vector<std::string> paths;
    bool alignsStarts = false; // in place of their clocks
    std::stop_token stop;
    std::function<void(double share)> onProgress; // may be empty
};

struct MergeOutcome {
    std::size_t partCount = 0;
    Nanos duration = 0;
    std::vector<std::string> notes; // on the clocks, and on what could not be kept
};

using SessionOpener = std::function<SnapshotPtr(const std::string& path)>;

// Joins sessions on one timeline, ordered by rank. Only one is open at a time. Throws Error or Cancelled, and
// then the sink has had no commit.
MergeOutcome mergeSessions(const MergePlan& plan, const SessionOpener& open, MergeSink& sink);

} // namespace dwell
