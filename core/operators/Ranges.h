#pragma once

#include "core/base/Time.h"

#include <span>
#include <vector>

namespace dwell {

// Sorts the ranges and joins those that overlap or touch.
std::vector<TimeRange> unite(std::vector<TimeRange> ranges);

// How much of `range` lies in the united ranges.
Nanos coveredLength(std::span<const TimeRange> united, TimeRange range);

// Adds `amount`, spread evenly over `part`, to the equal buckets that `range` is cut into.
void spread(double amount, TimeRange part, TimeRange range, std::span<double> buckets);

} // namespace dwell
