#pragma once

#include "core/base/FlatMap.h"
#include "core/operators/stacks/StackCosts.h"

#include <functional>

namespace dwell {

// What a node of a call tree stands for.
struct Label {
    enum Kind : std::uint32_t {
        All,
        Thread,    // the id is a ThreadId; only Branches has these
        Code,      // a FunctionId, unless the fold was given another key
        Zone,      // a NameId
        Unsampled, // CPU time that no sample covers
    };

    Kind kind = All;
    std::uint32_t id = 0;

    static Label of(FunctionId function) { return {Code, std::uint32_t(function)}; }
    std::optional<FunctionId> function() const
    {
        return kind == Code ? std::optional{FunctionId(id)} : std::nullopt;
    }
    // Whether stacks start below it.
    bool isGroup() const { return kind == All || kind == Thread; }
    std::uint64_t hash() const { return hashOf(kind, id); }
    auto operator<=>(const Label&) const = default;
};

struct SelfAndTotal {
    Cost self;
    Cost total; // with everything that it called
};

struct CallNode : SelfAndTotal {
    Label label;
    // Places in the tree. The root is nobody's child or sibling, so there 0 means none.
    std::uint32_t parent = 0;
    std::uint32_t firstChild = 0;
    std::uint32_t nextSibling = 0;
    bool isInlined = false; // every time that it was seen here
};

struct NodeCost {
    std::uint32_t node = 0;
    Cost cost;
};

// From callers to callees. The root is first, and each node comes after its parent.
struct CallTree {
    std::vector<CallNode> nodes{1};
    // If it was grouped by thread, the self costs of each; a node may come several times. Threads mostly run
    // the same code, so a tree for each would multiply the memory by their number.
    std::map<ThreadId, std::vector<NodeCost>> threads;

    const CallNode& operator[](std::size_t place) const { return nodes[place]; }
    auto begin() const { return nodes.begin(); }
    auto end() const { return nodes.end(); }
    Cost total() const { return nodes.front().total; }
};

// What makes frames the same node, such as their function or their module.
using FrameKey = std::function<std::uint32_t(const Frame&)>;

// By function unless a key is given. Inlined frames get nodes of their own.
CallTree foldStacks(const StackCosts& costs, const std::stop_token& stop, const FrameKey& key = {});

// Weights are self times. A node's own samples are its calls.
CallTree foldZones(const Snapshot& data, const Selection& selection, Grouping grouping,
                   const std::stop_token& stop);

// Adds up the nodes that have a key, which must be less than `keyCount`. A sample counts once in a key's
// total, however often its stack holds that key.
using NodeKey = std::function<std::optional<std::uint32_t>(const CallNode&)>;
std::vector<SelfAndTotal> sumByKey(const CallTree& tree, std::size_t keyCount, const NodeKey& keyOf,
                                   const std::stop_token& stop);

// The same for each id of the Code nodes.
std::vector<SelfAndTotal> sumByCode(const CallTree& tree, std::size_t idCount, const std::stop_token& stop);

// Whether the node is start-up code, which in a stripped program only its place in the tree tells.
bool startsUp(const CallTree& tree, const CallNode& node, const StackTable& table);

} // namespace dwell
