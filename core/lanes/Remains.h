#pragma once

#include "core/lanes/LaneQueries.h"

namespace dwell {

// Events of one lane that have this in common. operators/Cohorts.h says what it is for each role.
struct Likeness {
    NameId name = NameId::None;
    NameId tag = NameId::None;
    Value kind = 0;
    Value value = 0;
    Value least = 0;

    auto operator<=>(const Likeness&) const = default;
};

struct Cohort {
    Likeness likeness;
    MetricFigures figures;
    std::vector<DurationCount> durations; // ascending; only where quantiles are wanted
};

// What is left of whole chunks once they are old. It covers all of their events, even those that are kept.
struct Remains {
    IndexRange indexes;
    std::vector<Cohort> cohorts; // by likeness
};

// Visits the cohorts of the remains that lie within `indexes`, and returns the parts that they do not cover.
std::vector<IndexRange> visitRemains(const Snapshot& data, LaneId lane, IndexRange indexes,
                                     const std::function<void(const Cohort&)>& visit);

// The same for the events that overlap the range. Those that cross its edges are in the parts returned.
std::vector<IndexRange> visitRemainsIn(const Snapshot& data, LaneId lane, TimeRange range,
                                       const std::function<void(const Cohort&)>& visit);

} // namespace dwell
