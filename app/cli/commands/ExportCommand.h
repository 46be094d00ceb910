#pragma once

#include "core/analyses/Scope.h"
#include "core/analyses/stacks/Profile.h"

namespace dwell {

struct ExportOptions {
    std::string session;
    std::string output;
    std::vector<std::string> destinations; // each --to: the format, or the end of the range
    std::optional<std::string> table;
    std::vector<CostKind> costs;
    bool quiet = false;
    SelectionRequest selection;
};

// Throws Error.
void runExport(const ExportOptions& options);

} // namespace dwell
