#pragma once

#include "app/cli/recording/RecordCommand.h"
#include "core/analyses/Scope.h"
#include "core/compare/Comparison.h"

namespace dwell {

struct CompareOptions {
    BySide<std::string> subjects; // sessions, folders of runs or, with `runsCommands`, command lines
    std::string format = "text";
    ComparisonPlan plan;
    std::vector<std::string> rules;
    SelectionRequest selection;
    BySide<SelectionRequest> ranges; // each side's own, in place of the selection's
    std::string report;
    std::string csvFolder;
    bool opensWindow = false;

    bool runsCommands = false;
    RecordOptions recording{.repeat = 6}; // its output is the folder for both sides
};

// `dwell compare`. Returns the exit status. Throws Error.
int runCompare(CompareOptions options);

} // namespace dwell
