#include "collectors/arena/ArenaSettings.h"

#include "collectors/probe/src/registry.h"
#include "core/base/Text.h"

namespace dwell {

std::string spellingOf(const Arena& arena, std::uint32_t id)
{
    const std::optional<std::string> text = arena.name(id);
    return !text ? "" : text->empty() ? "(unnamed)" : toValidUtf8(*text);
}

std::uint32_t nameLimitOf(const Arena& arena)
{
    return std::min<std::uint32_t>(load(arena.header().name_bytes_used) / DWELL_NAME_UNIT + 1,
                                   DWELL_NO_ROOM_FOR_NAME);
}

std::vector<ControlChange> changesOf(const Arena& arena, const dwell_command& command)
{
    using enum ControlTarget::Scope;
    const auto time = Nanos(command.time % Forever);
    const std::string name = spellingOf(arena, command.name);
    if (name.empty() && command.name != 0)
        return {};
    const auto has = [&](std::uint32_t bit) { return (command.value & bit) != 0; };
    const auto target = [&](ControlTarget::Scope scope) {
        return ControlTarget{name.empty() ? Everything : scope, name};
    };

    switch (command.verb) {
    case DWELL_VERB_SWITCH: {
        const bool isMasterOff = name.empty() && has(DWELL_MARKS_OFF);
        std::vector<ControlChange> changes{
            {time, ControlChange::Switch, {Node, name}, has(DWELL_NODE_OFF) && !isMasterOff ? 1 : 0},
            {time, ControlChange::Switch, {Zone, name}, has(DWELL_ZONE_OFF) && !isMasterOff ? 1 : 0}};
        if (name.empty())
            changes.push_back({time, ControlChange::Switch, {}, isMasterOff ? 1 : 0});
        return changes;
    }
    case DWELL_VERB_RESET: return {{time, ControlChange::Reset, target(has(DWELL_ZONE_OFF) ? Zone : Node)}};
    case DWELL_VERB_SAMPLE: return {{time, ControlChange::Sampling, target(Node), command.value}};
    case DWELL_VERB_PERIOD: return {{time, ControlChange::Period, {}, command.value * Millisecond}};
    default: return {};
    }
}

ControlState settingsOf(const Arena& arena)
{
    dwell_arena& header = arena.header();
    ControlState state;
    const auto apply = [&](dwell_verb verb, std::uint32_t name, std::uint32_t value) {
        for (const ControlChange& change : changesOf(arena, {.verb = verb, .name = name, .value = value}))
            state.apply(change);
    };
    apply(DWELL_VERB_PERIOD, 0, load(header.period_ms));
    if ((load(header.switches[0]) & DWELL_NODE_SAMPLED) != 0)
        apply(DWELL_VERB_SAMPLE, 0, load(header.sampling));
    for (std::uint32_t name = 0, limit = nameLimitOf(arena); name < limit; ++name) {
        if (const std::uint8_t switches = load(header.switches[name]);
            switches != 0 && switches < 2 * DWELL_MARKS_OFF)
            apply(DWELL_VERB_SWITCH, name, switches);
        if (const std::uint32_t place = name != 0 ? dwell_find_node(&header, name) : 0; place != 0)
            apply(DWELL_VERB_SAMPLE, name, load(header.nodes[place - 1].sampling));
    }
    return state;
}

} // namespace dwell
