#pragma once

#include "core/base/FlatMap.h"
#include "core/builders/SessionBuilder.h"

namespace dwell {

// Adds up one thread's metric calls over an interval.
class MetricBuilder {
public:
    MetricBuilder(SessionBuilder& builder, ThreadId thread);

    // The values behind the figures must share a class.
    void add(const MetricKey& key, const MetricFigures& figures);
    void flush(Nanos intervalStart);

private:
    struct ClassKey {
        MetricKey metric;
        std::int64_t least = 0;

        auto operator<=>(const ClassKey&) const = default;
        std::uint64_t hash() const
        {
            return hashOf(indexOf(metric.node), indexOf(metric.item), metric.index, least);
        }
    };

    SessionBuilder& m_builder;
    LaneWriter& m_lane;
    FlatMap<ClassKey, MetricFigures> m_pending;
};

} // namespace dwell
