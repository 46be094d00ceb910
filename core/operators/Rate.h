#pragma once

#include "core/lanes/Snapshot.h"

namespace dwell {

// These add up durations on a Spans track and values on an Amounts track, open spans included. An event
// that crosses an edge counts in proportion.

double amountIn(const Snapshot& data, TrackId track, TimeRange range);
double amountIn(const Snapshot& data, LaneId lane, TimeRange range);
// The ranges must be in order and disjoint.
double amountIn(const Snapshot& data, TrackId track, std::span<const TimeRange> ranges);

// Adds to each of the equal buckets that `range` is cut into, for drawing. Cost follows the buckets: an
// amount may land a few buckets from where it accrued.
void addAmounts(const Snapshot& data, TrackId track, TimeRange range, std::span<double> buckets);

// The highest amount per nanosecond over the events of an Amounts track in the range. Events shorter than
// `shortest` are joined with their neighbours, since a clock that moves in ticks makes them meaningless.
std::optional<double> peakRate(const Snapshot& data, TrackId track, TimeRange range, Nanos shortest);

} // namespace dwell
