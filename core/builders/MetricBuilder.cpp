#include "core/builders/MetricBuilder.h"

namespace dwell {

MetricBuilder::MetricBuilder(SessionBuilder& builder, ThreadId thread)
    : m_builder{builder},
      m_lane{builder.lane(builder.addTrack({.role = Role::Metrics, .shape = Shape::Marks, .thread = thread}))}
{
}

void MetricBuilder::add(const MetricKey& key, const MetricFigures& figures)
{
    m_pending[{key, classOf(figures.min, key.type, m_builder.info().findNode(key.node))}].add(figures);
}

void MetricBuilder::flush(Nanos intervalStart)
{
    const Nanos time = std::max(intervalStart, m_builder.info().range.begin);
    for (const auto& [key, figures] : m_pending.entries()) {
        m_lane.appendWithFields({.start = time, .end = time, .name = key.metric.node, .tag = key.metric.item},
                                {Value(key.metric.type), Value(key.metric.index), figures.count, figures.sum,
                                 figures.min,
                                 Value(std::uint64_t(figures.max) - std::uint64_t(figures.min))});
    }
    m_pending.clear();
}

} // namespace dwell
