#pragma once

#include "core/operators/stacks/ThreadShares.h"

#include <deque>

namespace dwell {

enum class BranchId : std::uint32_t { Root = 0 };

// In an inverted tree, `self` is the cost of the stacks that have no further caller.
struct Branch : SelfAndTotal {
    Label label;
    BranchId parent = BranchId::Root;
    int depth = 0;
    bool isInlined = false;

    bool hasChildren() const { return self != total; }
};

struct BranchOptions {
    bool isInverted = false;  // from what ran to its callers. Threads stay at the top
    bool hidesStartUp = true; // the frames below main and below each thread's function

    bool operator==(const BranchOptions&) const = default;
};

// A call tree as views walk it. Branches are worked out when they are first asked for, because a whole
// inverted tree has a node for nearly every frame of every stack. One thread at a time may use it, and what
// it was made from must outlive it.
class Branches {
public:
    Branches(const CallTree& tree, const StackTable& table, BranchOptions options);
    Branches(const Branches&) = delete;

    struct Children {
        std::uint32_t first = 0;
        std::uint32_t count = 0;

        BranchId operator[](std::size_t index) const { return BranchId(first + index); }
    };

    const BranchOptions& options() const { return m_options; }
    Branch operator[](BranchId id) const { return m_entries[indexOf(id)].branch; }
    // The costliest first, and time that was not sampled last.
    Children childrenOf(BranchId id);

    // A path finds a branch again in another tree.
    std::vector<Label> pathOf(BranchId id) const;
    // Goes as far along it as this tree does.
    BranchId follow(std::span<const Label> path);

private:
    // The nodes of the call tree that make up a branch, and what each brings.
    using Members = std::vector<NodeCost>;

    // The members of a branch's children. Most children are never opened, so each only has a chain through
    // this list.
    struct Brood {
        Members own;
        std::span<const NodeCost> members; // `own`, or a thread's costs in the call tree
        std::vector<std::uint32_t> previous;
    };

    static constexpr std::uint32_t NoMember = UINT32_MAX;

    struct Entry {
        Branch branch;
        std::optional<ThreadId> thread;
        std::uint32_t brood = 0;
        std::uint32_t lastMember = NoMember;
        std::optional<Children> children;
    };

    void findStartUp(const StackTable& table);
    bool isOutermost(std::uint32_t node) const;
    SelfAndTotal costsOf(std::optional<ThreadId> thread, std::uint32_t node) const;
    Members membersOf(const Entry& entry) const;
    Members innermost() const;
    Members callersOf(Members members) const;
    Members calleesOf(std::optional<ThreadId> thread, const Members& members) const;
    Brood broodOf(const Entry& entry) const;
    void addThreads();
    void addChildrenOf(BranchId id);

    const CallTree& m_tree;
    BranchOptions m_options;
    std::vector<bool> m_isHidden; // by node
    std::optional<ThreadShares> m_shares;
    std::deque<Entry> m_entries;
    std::deque<Brood> m_broods;
};

} // namespace dwell
