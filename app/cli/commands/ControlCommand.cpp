#include "app/cli/commands/ControlCommand.h"

#include "app/cli/commands/ReportCommand.h"
#include "collectors/control/ProcessControl.h"
#include "core/base/Error.h"
#include "core/base/Remarks.h"

#include <fmt/core.h>

#include <charconv>

namespace dwell {
namespace {

Error misuse(const std::string& cause)
{
    return {cause, "see 'dwell control --help'"};
}

std::vector<ControlTarget> targetsIn(std::span<const std::string> words)
{
    if (words.empty() || (words.size() == 1 && words[0] == "all"))
        return {ControlTarget{}};
    const std::map<std::string, ControlTarget::Scope> scopes{
        {"group", ControlTarget::Group}, {"node", ControlTarget::Node}, {"zone", ControlTarget::Zone}};
    if (!scopes.contains(words[0]))
        throw misuse(fmt::format("expected all, group, node or zone, and not '{}'", words[0]));
    if (words.size() == 1 || std::ranges::any_of(words, &std::string::empty))
        throw misuse(fmt::format("the name of the {} is missing", words[0]));
    std::vector<ControlTarget> targets;
    for (const std::string& name : words.subspan(1))
        targets.push_back({scopes.at(words[0]), name});
    return targets;
}

std::int64_t ratioIn(const std::string& word)
{
    std::int64_t ratio = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), ratio);
    if (error != std::errc{} || *end != 0)
        throw Error{fmt::format("'{}' is not a sampling ratio", word), "give a whole number, such as 100"};
    return ratio;
}

Table stateOf(const ProcessControl& control)
{
    const ControlState state = control.state();
    Table table{{{"scope", "Scope", Unit::None, true},
                 {"name", "Name", Unit::None, true},
                 {"group", "Group"},
                 {"on", "On"},
                 {"sampling", "Queues keep 1 in", Unit::Count},
                 {"period_ns", "Period", Unit::Nanoseconds}}};
    table.rows.push_back({{"all", Cell{}, Cell{}, !state.isOff({}), state.samplingOf({}), state.period}});

    std::map<ControlTarget, Cell> listed;
    for (const ControlTarget& target : state.off)
        listed[target];
    for (const auto& [target, ratio] : state.sampling)
        listed[target];
    listed.erase(ControlTarget{});
    for (const auto& [group, nodes] : control.groups()) {
        for (const std::string& node : nodes)
            listed[{ControlTarget::Node, node}] = group;
    }
    for (const auto& [target, group] : listed) {
        const bool isNode = target.scope == ControlTarget::Node;
        table.rows.push_back(
            {{isNode ? "node" : "zone", target.name.empty() ? Cell{} : Cell{target.name}, group,
              !state.isOff(target), isNode ? Cell{state.samplingOf(target)} : Cell{}, Cell{}}});
    }
    const std::optional<int> recorder = control.recorder();
    table.notes = {recorder ? fmt::format("Process {} is recording it.", *recorder)
                            : "Nothing is recording it; the settings hold for when something does."};
    return table;
}

} // namespace

void runControl(const ControlOptions& options)
{
    ProcessControl control{options.pid};
    if (options.words.empty()) {
        printTable(stateOf(control), options.format);
        return;
    }
    const auto forEach = [](std::span<const std::string> words, auto act) {
        for (const ControlTarget& target : targetsIn(words)) {
            if (const std::string remark = act(target); !remark.empty())
                printRemark(remark);
        }
    };
    const std::string& verb = options.words.front();
    const auto rest = std::span{options.words}.subspan(1);
    if (verb == "on" && rest.size() == 1 && rest[0] == "all")
        control.setAllOn();
    else if (verb == "on" || verb == "off")
        forEach(rest, [&](const ControlTarget& target) { return control.setOn(target, verb == "on"); });
    else if (verb == "reset")
        forEach(rest, [&](const ControlTarget& target) { return control.reset(target); });
    else if (verb == "period" && rest.size() == 1)
        control.setPeriod(parseDuration(rest[0]));
    else if (verb == "sample" && !rest.empty())
        forEach(rest.subspan(1),
                [&](const ControlTarget& target) { return control.setSampling(target, ratioIn(rest[0])); });
    else if (verb == "period" || verb == "sample")
        throw misuse(fmt::format("'{}' needs one value", verb));
    else
        throw misuse(fmt::format("expected on, off, reset, period or sample, and not '{}'", verb));
}

} // namespace dwell
