#pragma once

#include "core/analyses/Analyses.h"

namespace dwell {

// For a window, which could not hold the millions that a session may have.
constexpr std::size_t MostFirstMessages = 100'000;
AnalysisFunction firstMessagesTable;

} // namespace dwell
