#include "collectors/import/chrome/ChromeSamples.h"

#include "collectors/import/tracks/Decimals.h"

#include <ranges>

namespace dwell {
namespace {

// The text of a string has no padding, so only that of a real object or array may be parsed.
JsonMembers open(JsonParser& parser, JsonMembers members, std::string_view key)
{
    const auto found = std::ranges::find(members, key, &JsonMember::key);
    return found == members.end() || found->kind == JsonMember::Kind::String ? JsonMembers{}
                                                                             : parser.membersOf(found->text);
}

Nanos advanced(Nanos time, std::string_view microseconds)
{
    return std::clamp(time + std::clamp(parseScaled(microseconds, 3).value_or(0), -Forever, Forever),
                      -Forever, Forever);
}

} // namespace

std::uint32_t ChromeSamples::nodeOf(std::string_view tree, std::string_view id)
{
    const auto [entry, isNew] =
        m_nodeIds.try_emplace(std::string{tree}.append("/").append(id), m_nodes.size());
    if (isNew)
        m_nodes.emplace_back();
    return entry->second;
}

void ChromeSamples::addFrame(std::string_view id, std::string_view json)
{
    const JsonMembers frame = m_parsers[0].membersOf(json);
    Node& node = m_nodes[nodeOf("", id)];
    node.site = m_frames.siteOf(textOf(frame, "category"), {textOf(frame, "name")});
    if (const std::string_view parent = textOf(frame, "parent"); !parent.empty())
        node.parent = nodeOf("", parent);
}

void ChromeSamples::addSample(OriginId origin, Nanos time, std::string_view frameId)
{
    m_context.countEvent();
    m_samples.add({time, origin, nodeOf("", frameId)});
}

void ChromeSamples::addProfileNode(std::string_view tree, std::string_view json)
{
    const JsonMembers members = m_parsers[3].membersOf(json);
    const std::uint32_t index = nodeOf(tree, textOf(members, "id"));
    if (const std::string_view parent = textOf(members, "parent"); !parent.empty())
        m_nodes[index].parent = nodeOf(tree, parent);
    for (const JsonMember& child : open(m_parsers[4], members, "children"))
        m_nodes[nodeOf(tree, child.text)].parent = index;

    const JsonMembers frame = open(m_parsers[4], members, "callFrame");
    const std::string_view name = textOf(frame, "functionName");
    const std::string_view script = textOf(frame, "url");
    const int line = parseWhole<int>(textOf(frame, "lineNumber")).value_or(-1); // from 0
    m_nodes[index].isIdle = name == "(idle)";
    if (name == "(root)")
        m_nodes[index].site.reset();
    else
        m_nodes[index].site = m_frames.siteOf(
            script, {name.empty() ? "(anonymous)" : name, script, std::clamp(line, -1, 1 << 30) + 1});
}

void ChromeSamples::addProfileData(OriginId origin, std::string_view profileId, std::string_view json)
{
    const std::string tree = std::to_string(m_events[origin].pid).append(" ").append(profileId);
    const JsonMembers data = m_parsers[0].membersOf(json);
    if (const std::string_view start = textOf(data, "startTime"); !start.empty())
        m_profiles[tree] = {origin, advanced(0, start)};

    const JsonMembers chunk = open(m_parsers[1], data, "cpuProfile");
    for (const JsonMember& node : open(m_parsers[2], chunk, "nodes")) {
        if (node.kind == JsonMember::Kind::Object)
            addProfileNode(tree, node.text);
    }
    const JsonMembers nodes = open(m_parsers[2], chunk, "samples");
    const JsonMembers deltas = open(m_parsers[3], data, "timeDeltas");
    const auto profile = m_profiles.find(tree);
    const std::size_t count = profile == m_profiles.end() ? 0 : std::min(nodes.size(), deltas.size());
    m_context.skip("samples without a time", std::int64_t(nodes.size() - count));
    for (std::size_t index = 0; index < count; ++index) {
        auto& [thread, time] = profile->second;
        time = advanced(time, deltas[index].text);
        m_context.countEvent();
        m_samples.add({time, thread, nodeOf(tree, nodes[index].text)});
    }
}

StackId ChromeSamples::stackOf(std::uint32_t node)
{
    // Marking the way ends a circle of parents.
    std::vector<Node*> way;
    for (; node != NoParent && !m_nodes[node].stack; node = m_nodes[node].parent)
        way.emplace_back(&m_nodes[node])->stack = StackId::Truncated;
    StackId stack = node == NoParent ? StackId::Empty : *m_nodes[node].stack;
    for (Node* each : way | std::views::reverse)
        each->stack = stack = each->site ? m_events.stacks().push(stack, *each->site) : stack;
    return stack == StackId::Empty ? m_events.stacks().push(stack, SiteId::Unknown) : stack;
}

void ChromeSamples::finish()
{
    m_samples.drain([this](const Sample& sample) {
        if (m_nodes[sample.node].isIdle)
            m_context.skip("samples of an idle thread");
        else
            m_events.addSample(sample.origin, sample.time, stackOf(sample.node), 1,
                               m_context.intern("samples"));
    });
}

} // namespace dwell
