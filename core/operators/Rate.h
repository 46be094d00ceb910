#pragma once

#include "core/lanes/Snapshot.h"

namespace dwell {

// These add up durations on a Spans track and values on an Amounts track, open spans included. An event
// that crosses an edge counts in proportion.

double amountIn(const Snapshot& data, TrackId track, TimeRange range);

// Adds to each of the equal buckets that `range` is cut into, for drawing. Cost follows the buckets: an
// amount may land a few buckets from where it accrued.
void addAmounts(const Snapshot& data, TrackId track, TimeRange range, std::span<double> buckets);

} // namespace dwell
