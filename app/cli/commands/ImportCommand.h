#pragma once

#include <string>
#include <vector>

namespace dwell {

struct ImportOptions {
    std::string trace;  // "-" is standard input
    std::string output; // empty: named after the trace, in the current folder
    bool force = false;
    std::vector<std::string> domains;
    bool quiet = false;
};

// `dwell import`. Throws Error, and then leaves no session.
void runImport(const ImportOptions& options);

} // namespace dwell
