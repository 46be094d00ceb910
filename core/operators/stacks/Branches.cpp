#include "core/operators/stacks/Branches.h"

namespace dwell {
namespace {

bool comesBefore(Label left, Cost leftCost, Label right, Cost rightCost)
{
    return std::tuple{left.kind == Label::Unsampled, rightCost, left} <
           std::tuple{right.kind == Label::Unsampled, leftCost, right};
}

} // namespace

Branches::Branches(const CallTree& tree, const StackTable& table, BranchOptions options)
    : m_tree{tree}, m_options{options}, m_isHidden(tree.nodes.size())
{
    m_entries.push_back({.branch = {tree[0]}});
    if (!tree.threads.empty() && !options.isInverted)
        m_shares.emplace(tree);
    if (options.hidesStartUp)
        findStartUp(table);
}

void Branches::findStartUp(const StackTable& table)
{
    for (std::vector<std::uint32_t> open{0}; !open.empty();) {
        std::uint32_t child = m_tree[open.back()].firstChild;
        for (open.pop_back(); child != 0; child = m_tree[child].nextSibling) {
            m_isHidden[child] = startsUp(m_tree, m_tree[child], table);
            if (m_isHidden[child])
                open.push_back(child);
        }
    }
}

bool Branches::isOutermost(std::uint32_t node) const
{
    const std::uint32_t parent = m_tree[node].parent;
    return parent == 0 || m_isHidden[parent];
}

SelfAndTotal Branches::costsOf(std::optional<ThreadId> thread, std::uint32_t node) const
{
    return thread ? m_shares->of(*thread, node) : SelfAndTotal{m_tree[node]};
}

Branches::Members Branches::membersOf(const Entry& entry) const
{
    if (entry.branch.label.isGroup())
        return {{0}};
    const Brood& brood = m_broods[entry.brood];
    Members members;
    for (std::uint32_t place = entry.lastMember; place != NoMember; place = brood.previous[place])
        members.push_back(brood.members[place]);
    return members;
}

Branches::Members Branches::innermost() const
{
    Members members;
    for (std::uint32_t node = 1; node < m_tree.nodes.size(); ++node) {
        if (!m_tree[node].self.isZero())
            members.push_back({node, m_tree[node].self});
    }
    return members;
}

Branches::Members Branches::callersOf(Members members) const
{
    std::erase_if(members, [this](const NodeCost& member) { return isOutermost(member.node); });
    for (NodeCost& member : members)
        member.node = m_tree[member.node].parent;
    return members;
}

Branches::Members Branches::calleesOf(std::optional<ThreadId> thread, const Members& members) const
{
    std::vector<std::uint32_t> open;
    for (const NodeCost& member : members) {
        if (!m_isHidden[member.node])
            open.push_back(member.node);
    }
    Members callees;
    while (!open.empty()) {
        std::uint32_t child = m_tree[open.back()].firstChild;
        for (open.pop_back(); child != 0; child = m_tree[child].nextSibling) {
            // A hidden node brings only its own cost, and its callees stand beside it.
            const auto [self, total] = costsOf(thread, child);
            if (m_isHidden[child] && total != self)
                open.push_back(child);
            if (const Cost cost = m_isHidden[child] ? self : total; !cost.isZero())
                callees.push_back({child, cost});
        }
    }
    return callees;
}

void Branches::addThreads()
{
    for (const auto& [thread, costs] : m_tree.threads) {
        Branch branch{.label = {Label::Thread, std::uint32_t(thread)}, .depth = 1};
        for (const NodeCost& each : costs)
            branch.total += each.cost;
        if (!branch.total.isZero())
            m_entries.push_back({branch, thread});
    }
    std::sort(m_entries.begin() + 1, m_entries.end(), [](const Entry& left, const Entry& right) {
        return comesBefore(left.branch.label, left.branch.total, right.branch.label, right.branch.total);
    });
}

Branches::Brood Branches::broodOf(const Entry& entry) const
{
    Brood brood;
    if (!m_options.isInverted)
        brood.own = calleesOf(entry.thread, membersOf(entry));
    else if (!entry.branch.label.isGroup())
        brood.own = callersOf(membersOf(entry));
    else if (!entry.thread)
        brood.own = innermost();
    else
        brood.members = m_tree.threads.at(*entry.thread);
    if (brood.members.empty())
        brood.members = brood.own;
    brood.previous.resize(brood.members.size());
    return brood;
}

void Branches::addChildrenOf(BranchId id)
{
    struct Group : SelfAndTotal {
        std::uint32_t lastMember = NoMember;
        bool isInlined = true;
    };
    constexpr std::size_t Lead = 16;

    const Entry parent = m_entries[indexOf(id)];
    auto& [own, members, previous] = m_broods.emplace_back(broodOf(parent));
    FlatMap<Label, Group> groups;
    for (std::size_t place = 0; place < members.size(); ++place) {
        if (place + Lead < members.size())
            __builtin_prefetch(&m_tree[members[place + Lead].node].label);
        const NodeCost& member = members[place];
        if (member.cost.isZero())
            continue;
        const CallNode& node = m_tree[member.node];
        Group& group = groups[node.label];
        group.isInlined &= node.isInlined;
        group.total += member.cost;
        if (!m_options.isInverted)
            group.self += costsOf(parent.thread, member.node).self;
        else if (isOutermost(member.node))
            group.self += member.cost;
        previous[place] = std::exchange(group.lastMember, std::uint32_t(place));
    }
    std::ranges::sort(groups.entries(), [](const auto& left, const auto& right) {
        return comesBefore(left.first, left.second.total, right.first, right.second.total);
    });
    for (const auto& [label, group] : groups.entries())
        m_entries.push_back({{group, label, id, parent.branch.depth + 1, group.isInlined},
                             parent.thread,
                             std::uint32_t(m_broods.size() - 1),
                             group.lastMember});
}

Branches::Children Branches::childrenOf(BranchId id)
{
    if (const std::optional<Children> known = m_entries[indexOf(id)].children)
        return *known;
    const auto first = std::uint32_t(m_entries.size());
    if (id == BranchId::Root && !m_tree.threads.empty())
        addThreads();
    else
        addChildrenOf(id);
    const Children children{first, std::uint32_t(m_entries.size()) - first};
    m_entries[indexOf(id)].children = children;
    return children;
}

std::vector<Label> Branches::pathOf(BranchId id) const
{
    std::vector<Label> path;
    for (; id != BranchId::Root; id = (*this)[id].parent)
        path.push_back((*this)[id].label);
    std::ranges::reverse(path);
    return path;
}

BranchId Branches::follow(std::span<const Label> path)
{
    BranchId id = BranchId::Root;
    for (const Label label : path) {
        const Children children = childrenOf(id);
        std::size_t index = 0;
        while (index < children.count && (*this)[children[index]].label != label)
            ++index;
        if (index == children.count)
            break;
        id = children[index];
    }
    return id;
}

} // namespace dwell
