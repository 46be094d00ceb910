#pragma once

#include "core/lanes/Snapshot.h"
#include "core/model/Table.h"

#include <stop_token>

namespace dwell {

// Throws Cancelled when stopped, and Error for a damaged file.
using AnalysisFunction = Table(const Snapshot& data, const Selection& selection, std::stop_token stop);

struct Analysis {
    std::string_view name;
    std::string_view description;
    AnalysisFunction* run;
};

std::span<const Analysis> analyses();
// Throws Error, which lists the names.
const Analysis& findAnalysis(std::string_view name);

#define DWELL_ANALYSIS(name, description, function) AnalysisFunction function;
#include "core/analyses/Analyses.def"
#undef DWELL_ANALYSIS

// For `dwell doctor` too, which has no session.
Table tableOfSources(std::span<const SourceStatus> sources);

} // namespace dwell
