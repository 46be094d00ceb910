#include "core/operators/stacks/CallTree.h"

#include "core/base/Error.h"
#include "core/model/FunctionNames.h"
#include "core/operators/spans/SpanSearch.h"
#include "core/operators/spans/ZoneGroups.h"

#include <set>

namespace dwell {
namespace {

class TreeBuilder {
public:
    explicit TreeBuilder(Grouping grouping) : m_grouping{grouping} {}

    void reserve(std::size_t count) { m_nodes.reserve(count); }

    std::uint32_t childOf(std::uint32_t parent, Label label, bool isInlined = false)
    {
        // Most nodes have few children, which are found sooner by looking than by hashing.
        constexpr int ListedChildren = 4;
        std::uint32_t* link = &m_nodes[parent].firstChild;
        int passed = 0;
        for (; *link != 0 && m_nodes[*link].label != label && passed < ListedChildren; ++passed)
            link = &m_nodes[*link].nextSibling;
        std::uint32_t& place = passed < ListedChildren ? *link : m_laterChildren[{parent, label}];
        if (place != 0) {
            m_nodes[place].isInlined = m_nodes[place].isInlined && isInlined;
            return place;
        }
        const std::uint32_t sibling = *link;
        *link = place = std::uint32_t(m_nodes.size());
        m_nodes.push_back({{}, label, parent, 0, sibling, isInlined});
        return std::uint32_t(m_nodes.size() - 1);
    }

    void expect(std::uint32_t node) const { __builtin_prefetch(&m_nodes[node], 1); }

    void expectCharges(ThreadId thread, std::size_t count)
    {
        if (m_grouping == Grouping::ByThread && costsOf(thread).empty())
            costsOf(thread).reserve(count + 1);
    }

    void charge(ThreadId thread, std::uint32_t node, Cost cost)
    {
        m_nodes[node].self += cost;
        if (m_grouping == Grouping::ByThread)
            costsOf(thread).push_back({node, cost});
    }

    CallTree finish()
    {
        for (std::size_t index = m_nodes.size() - 1; index > 0; --index)
            m_nodes[m_nodes[index].parent].total += m_nodes[index].total += m_nodes[index].self;
        return {std::move(m_nodes), std::move(m_threads)};
    }

private:
    struct Edge {
        std::uint32_t parent;
        Label label;

        std::uint64_t hash() const { return hashOf(parent, label.kind, label.id); }
        bool operator==(const Edge&) const = default;
    };

    std::vector<NodeCost>& costsOf(ThreadId thread)
    {
        if (m_latest == nullptr || m_latest->first != thread)
            m_latest = &*m_threads.try_emplace(thread).first;
        return m_latest->second;
    }

    Grouping m_grouping;
    std::vector<CallNode> m_nodes{1};
    std::map<ThreadId, std::vector<NodeCost>> m_threads;
    decltype(m_threads)::value_type* m_latest = nullptr;
    FlatMap<Edge, std::uint32_t> m_laterChildren;
};

// Stacks share their callers, so each is placed in the tree once.
class StackFolder {
public:
    StackFolder(const StackTable& table, const FrameKey& key, TreeBuilder& builder)
        : m_table{table}, m_key{key}, m_builder{builder}, m_places(table.nodes.size())
    {
    }

    // The entries are of one thread.
    void add(std::span<const StackCost> entries, const std::stop_token& stop)
    {
        constexpr std::size_t Lead = 16;
        m_builder.expectCharges(entries.front().thread, entries.size());
        for (std::size_t index = 0; index < entries.size(); ++index) {
            throwIfStopped(stop);
            if (index + Lead < entries.size())
                expect(entries[index + Lead].stack);
            const auto& [thread, stack, cost] = entries[index];
            m_builder.charge(thread, stack == StackId::Empty ? push(0, SiteId::Unknown) : place(stack), cost);
        }
    }

private:
    // Fetches the node at which placing the stack will begin, since a large tree does not fit into the cache.
    void expect(StackId stack) const
    {
        for (int left = 4; left > 0 && m_places[indexOf(stack)] == 0; --left) {
            __builtin_prefetch(&m_table[m_table[stack].site].frames);
            stack = m_table[stack].caller;
        }
        m_builder.expect(m_places[indexOf(stack)]);
    }

    std::uint32_t place(StackId stack)
    {
        for (; stack != StackId::Empty && m_places[indexOf(stack)] == 0; stack = m_table[stack].caller)
            m_unplaced.push_back(stack);
        std::uint32_t node = m_places[indexOf(stack)];
        for (; !m_unplaced.empty(); m_unplaced.pop_back())
            m_places[indexOf(m_unplaced.back())] = node = push(node, m_table[m_unplaced.back()].site);
        return node;
    }

    std::uint32_t push(std::uint32_t node, SiteId site)
    {
        for (bool isInlined = false; const Frame& frame : m_table[site].frames)
            node =
                m_builder.childOf(node, {Label::Code, m_key ? m_key(frame) : std::uint32_t(frame.function)},
                                  std::exchange(isInlined, true));
        return node;
    }

    const StackTable& m_table;
    const FrameKey& m_key;
    TreeBuilder& m_builder;
    std::vector<std::uint32_t> m_places; // by stack
    std::vector<StackId> m_unplaced;
};

} // namespace

CallTree foldStacks(const StackCosts& costs, const std::stop_token& stop, const FrameKey& key)
{
    TreeBuilder builder{costs.grouping};
    builder.reserve(std::min(costs.table->nodes.size() * 2, costs.stacks.size() * 8));
    StackFolder folder{*costs.table, key, builder};
    for (auto first = costs.stacks.begin(); first != costs.stacks.end();) {
        const auto last = std::find_if(first, costs.stacks.end(),
                                       [&](const StackCost& entry) { return entry.thread != first->thread; });
        folder.add({std::exchange(first, last), last}, stop);
    }
    for (const Coverage& each : costs.coverage) {
        if (each.unsampled > 0)
            builder.charge(each.thread, builder.childOf(0, {Label::Unsampled}), {*each.unsampled});
    }
    return builder.finish();
}

CallTree foldZones(const Snapshot& data, const Selection& selection, Grouping grouping,
                   const std::stop_token& stop)
{
    TreeBuilder builder{grouping};
    const auto add = [&](const Selection& part, ThreadId thread) {
        std::vector<std::uint32_t> nodes;
        for (const auto& [zones, depth, parent, count] : zoneTree(data, part, stop, ZoneDurations::LeftOut)) {
            nodes.push_back(
                builder.childOf(parent ? nodes[*parent] : 0, {Label::Zone, std::uint32_t(zones.name)}));
            builder.charge(thread, nodes.back(), {std::max<Nanos>(zones.selfTime, 0), count});
        }
    };
    if (grouping == Grouping::Together) {
        add(selection, {});
        return builder.finish();
    }
    std::set<ThreadId> threads;
    for (const TrackId track : selectedTracks(data, selection, Role::Zones)) {
        if (const std::optional<ThreadId> thread = data.track(track).thread)
            threads.insert(*thread);
    }
    for (Selection part = selection; const ThreadId thread : threads) {
        part.threads = {thread};
        add(part, thread);
    }
    return builder.finish();
}

std::vector<SelfAndTotal> sumByKey(const CallTree& tree, std::size_t keyCount, const NodeKey& keyOf,
                                   const std::stop_token& stop)
{
    std::vector<SelfAndTotal> sums(keyCount);
    // For each key, the outermost node on the way from the root that has it.
    std::vector<std::uint32_t> holders(keyCount);
    std::vector<std::uint32_t> held;
    std::uint32_t place = tree[0].firstChild;
    while (place != 0) {
        throwIfStopped(stop);
        const CallNode& node = tree[place];
        if (const std::optional<std::uint32_t> key = keyOf(node)) {
            sums[*key].self += node.self;
            if (holders[*key] == 0) {
                sums[*key].total += node.total;
                holders[*key] = place;
                held.push_back(*key);
            }
        }
        std::uint32_t next = node.firstChild;
        for (; next == 0 && place != 0; place = tree[place].parent) {
            if (!held.empty() && holders[held.back()] == place) {
                holders[held.back()] = 0;
                held.pop_back();
            }
            next = tree[place].nextSibling;
        }
        place = next;
    }
    return sums;
}

std::vector<SelfAndTotal> sumByCode(const CallTree& tree, std::size_t idCount, const std::stop_token& stop)
{
    const auto idOf = [](const CallNode& node) {
        return node.label.kind == Label::Code ? std::optional{node.label.id} : std::nullopt;
    };
    return sumByKey(tree, idCount, idOf, stop);
}

bool startsUp(const CallTree& tree, const CallNode& node, const StackTable& table)
{
    const std::optional<FunctionId> function = node.label.function();
    if (!function || isStartUp(table, *function))
        return function.has_value();
    // The entry point may have no name, but what it calls has.
    const std::optional<FunctionId> callee = tree[node.firstChild].label.function();
    return callee && table[*callee].name.starts_with("__libc_start_main");
}

} // namespace dwell
