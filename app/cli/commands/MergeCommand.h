#pragma once

#include <string>
#include <vector>

namespace dwell {

struct MergeOptions {
    std::vector<std::string> sessions;
    std::string output;
    bool force = false;
    bool alignsStarts = false;
    bool quiet = false;
};

// Throws Error.
void runMerge(const MergeOptions& options);

} // namespace dwell
