#include "collectors/arena/AppliedConfig.h"

#include "collectors/probe/src/registry.h"

namespace dwell {
namespace {

void setSwitches(dwell_arena& header, std::uint32_t name, std::uint8_t wanted)
{
    for (const std::uint8_t bit : {DWELL_NODE_OFF, DWELL_NODE_SAMPLED}) {
        if ((load(header.switches[name]) & bit) != (wanted & bit))
            dwell_set_switch(&header, name, bit, wanted & bit);
    }
}

} // namespace

AppliedConfig::AppliedConfig(Arena& arena, const AirConfig& config, Afterwards afterwards)
    : m_header{arena.header()}
{
    if (config.periodSeconds) {
        if (afterwards == Afterwards::Restore)
            m_replacedPeriod = load(m_header.period_ms);
        store(m_header.period_ms, *config.periodSeconds * 1000);
    }
    for (const AirNode& node : config.nodes) {
        const std::uint32_t name = dwell_intern(&m_header, node.name.c_str(), node.name.size());
        const std::uint32_t place = dwell_add_node(&m_header, name);
        if (place == 0)
            continue;
        dwell_node& shared = m_header.nodes[place - 1];
        if (afterwards == Afterwards::Restore)
            m_replaced.push_back({name, &shared, shared, load(m_header.switches[name])});
        store(shared.definition, DWELL_UNDEFINED);
        setSwitches(m_header, name, node.isBuilt && node.isOn ? 0 : DWELL_NODE_OFF);
        const dwell_node_config plain{.name = node.name.c_str(),
                                      .group = node.group.c_str(),
                                      .type = node.type,
                                      .is_built = node.isBuilt,
                                      .is_on = node.isOn,
                                      .sampling = node.sampling,
                                      .base = node.buckets.base,
                                      .edge_count = std::uint32_t(node.buckets.edges.size())};
        dwell_configure_node_in(&m_header, &plain, std::uint32_t(&node - config.nodes.data()),
                                node.buckets.edges.data());
    }
}

AppliedConfig::~AppliedConfig()
{
    if (m_replacedPeriod)
        store(m_header.period_ms, *m_replacedPeriod);
    for (const Replaced& replaced : m_replaced) {
        *replaced.place = replaced.node;
        setSwitches(m_header, replaced.name, replaced.switches);
    }
}

} // namespace dwell
