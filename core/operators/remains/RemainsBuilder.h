#pragma once

#include "core/base/FlatMap.h"
#include "core/lanes/Releases.h"
#include "core/lanes/Remains.h"
#include "core/operators/spans/DurationsByName.h"

namespace dwell {

// Sorts old events into cohorts (see Cohorts.h), so that totals and distributions outlast them.
class RemainsBuilder {
public:
    static bool hasCohorts(Role role);

    // The chunk after it must be there.
    void add(const Neighbourhood& chunks, Role role, const SessionInfo& info);
    void add(const Remains& remains);
    Remains take(IndexRange indexes);

private:
    struct Key : Likeness {
        std::uint64_t hash() const { return hashOf(indexOf(name) << 32 | indexOf(tag), kind, value, least); }
    };

    struct Tally {
        MetricFigures figures;
        DurationCounter durations;
    };

    void addResponses(const Neighbourhood& chunks, NameId name, Nanos period);
    void addRequests(const Events& events, Role role);
    void addMetrics(const Events& events, const SessionInfo& info);
    void addStacks(const Events& events, Role role);
    void addLevels(const Neighbourhood& chunks);

    DurationsByName m_spans; // apart from the rest, for speed
    FlatMap<Key, Tally> m_tallies;
};

} // namespace dwell
