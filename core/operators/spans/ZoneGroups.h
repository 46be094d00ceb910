#pragma once

#include "core/operators/spans/SpanStatistics.h"

namespace dwell {

// The zones of one name under one chain of parents.
struct ZoneNode {
    SpanStatistics statistics; // the name is None for zones whose parent was not recorded
    int depth = 0;
    std::optional<std::size_t> parent; // its place in the list
    std::int64_t count = 0;            // that of its distribution, even without one
};

enum class ZoneDurations { Kept, LeftOut };

constexpr std::size_t MostZoneNodes = 200'000;

// Each node comes before its children, and those by falling total time. With a zone or durations selected,
// the zones inside the selected ones count too. Throws Error past MostZoneNodes.
std::vector<ZoneNode> zoneTree(const Snapshot& data, const Selection& selection, const std::stop_token& stop,
                               ZoneDurations wanted = ZoneDurations::Kept);

struct TaggedStatistics {
    NameId tag = NameId::None; // None for zones that no tag covers
    SpanStatistics statistics;
};

// By tag and falling total time. A zone that several tags cover counts under each.
std::vector<TaggedStatistics> zonesByTag(const Snapshot& data, const Selection& selection,
                                         const std::stop_token& stop);

} // namespace dwell
