#pragma once

#include "core/analyses/Analyses.h"

namespace dwell {

// Past this, bars are too thin to read, so frequencies are put into bins.
constexpr std::size_t MostFrequencyBins = 24;

// The rows of idle_states that are no idle state.
inline constexpr const char* ActiveStateName = "active";
inline constexpr const char* UnknownStateName = "unknown";

// Adds to the findings whether the frequency moved, stood still or was not recorded, and any throttling.
void describeFrequency(Table& findings, const Snapshot& data, const Selection& selection,
                       const std::stop_token& stop);

} // namespace dwell
