#pragma once

#include "core/lanes/LaneStore.h"
#include "core/lanes/Remains.h"
#include "core/model/Metrics.h"

namespace dwell {

// What a cohort is, by role:
//
// - Zones, Frames: a name, with durations and their self time as the sum. A name whose deadline has a period
//   gets a second cohort, with that period as the value and times from the release as the durations.
// - Requests and their steps: a name, an index as the value, and the kind 1 if unmatched, with durations.
//   Their total is the sum, and the first start the minimum.
// - Metrics: a node, item, type, index and class, with the figures of its calls.
// - Samples, Waits: a stack as the value, with the count and the sum of weights or durations.
// - Frequency: a level as the value and its origin as the kind, with the count and the time that it held.
//
// Other roles have none. The summary tree has their counts, sums and extremes.

inline bool holdsDurations(const Cohort& spans)
{
    return spans.likeness.value == 0;
}

inline Digest::Entry toEntry(const Cohort& spans)
{
    return {spans.likeness.name, spans.figures.sum, spans.durations};
}

inline MetricKey metricOf(const Cohort& calls)
{
    const Likeness& likeness = calls.likeness;
    const Value type = std::clamp(likeness.kind, Value(MetricType::Count), Value(MetricType::Histogram));
    return {likeness.name, likeness.tag, MetricType(type), std::uint64_t(likeness.value)};
}

inline NameId stepOf(const Cohort& requests, Role role)
{
    return role == Role::Requests ? NameId::None : requests.likeness.name;
}

inline std::int64_t unmatchedIn(const Cohort& requests)
{
    return requests.likeness.kind != 0 ? requests.figures.count : 0;
}

} // namespace dwell
