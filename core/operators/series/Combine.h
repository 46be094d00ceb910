#pragma once

#include "core/lanes/LaneQueries.h"

#include <stop_token>

namespace dwell {

// Where a condition holds: before `until`, and during the spans of a track.
struct Condition {
    std::optional<TrackId> track;
    Nanos until = -Forever;
};

// The ranges are in order and disjoint.
using RangeVisitor = std::function<void(std::size_t condition, std::span<const TimeRange> ranges)>;

// Sweeps over the window once, with one chunk of each track in memory. Visits where each condition holds, and
// then, as the condition after the last, where all of them do. Cost follows the spans, however many tracks.
void combine(const Snapshot& data, std::span<const Condition> conditions, TimeRange window,
             const std::stop_token& stop, const RangeVisitor& visit);

} // namespace dwell
