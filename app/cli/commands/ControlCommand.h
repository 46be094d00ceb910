#pragma once

#include <string>
#include <vector>

namespace dwell {

struct ControlOptions {
    int pid = 0;
    std::vector<std::string> words; // none: print the state
    std::string format = "text";
};

// `dwell control`. Throws Error.
void runControl(const ControlOptions& options);

} // namespace dwell
