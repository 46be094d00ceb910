#include "core/compare/ProfileDifference.h"

#include "core/base/Error.h"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

namespace dwell {
namespace {

class TreeMerger {
public:
    explicit TreeMerger(CostKind kind) { m_profile.kind = kind; }

    void add(const Profile& run, SideIndex side, double share);
    Profile finish(const std::stop_token& stop) &&;

private:
    struct Place {
        std::uint32_t parent = 0;
        Label label;

        std::uint64_t hash() const { return hashOf(parent, label.kind, label.id); }
        bool operator==(const Place&) const = default;
    };

    Label labelFor(const Profile& run, Label label);

    Profile m_profile;
    StackTable m_table = StackTable::initial();
    std::unordered_map<std::string, Label> m_labels; // by name
    FlatMap<Place, std::uint32_t> m_nodes;
    std::vector<BySide<double>> m_selves{1}; // by node
};

Label TreeMerger::labelFor(const Profile& run, Label label)
{
    const std::optional<FunctionId> function = label.function();
    if (label.kind == Label::Unsampled || function == FunctionId::Unknown ||
        function == FunctionId::Truncated)
        return label;
    const auto [entry, isNew] = m_labels.try_emplace(run.nameOf(label));
    if (isNew && function) {
        Function copy = run.table()[*function];
        const Module& module = run.table()[copy.module];
        const auto known = std::ranges::find(m_table.modules, module);
        copy.module = ModuleId(known - m_table.modules.begin());
        if (known == m_table.modules.end())
            m_table.modules.push_back(module);
        entry->second = Label::of(FunctionId(m_table.functions.size()));
        m_table.functions.push_back(std::move(copy));
    } else if (isNew) {
        entry->second = {label.kind, std::uint32_t(m_labels.size())};
        m_profile.names[entry->second] = entry->first;
    }
    return entry->second;
}

void TreeMerger::add(const Profile& run, SideIndex side, double share)
{
    std::vector<CallNode>& nodes = m_profile.tree.nodes;
    std::vector<std::uint32_t> merged(run.tree.nodes.size());
    FlatMap<Label, Label> labels;
    for (std::size_t index = 1; index < merged.size(); ++index) {
        const CallNode& node = run.tree[index];
        Label& label = labels[node.label];
        if (label.kind == Label::All)
            label = labelFor(run, node.label);
        const std::uint32_t parent = merged[node.parent];
        std::uint32_t& place = m_nodes[{parent, label}];
        if (place == 0) {
            place = std::uint32_t(nodes.size());
            const std::uint32_t sibling = std::exchange(nodes[parent].firstChild, place);
            nodes.push_back({{}, label, parent, 0, sibling, node.isInlined});
            m_selves.emplace_back();
        }
        merged[index] = place;
        m_selves[place][side] += share * double(node.self.weight);
    }
}

Profile TreeMerger::finish(const std::stop_token& stop) &&
{
    std::vector<CallNode>& nodes = m_profile.tree.nodes;
    for (std::size_t index = nodes.size() - 1; index > 0; --index) {
        CallNode& node = nodes[index];
        const auto [base, candidate] = m_selves[index];
        node.self = {std::llround(base) + std::llround(candidate), std::llround(candidate)};
        node.total += node.self;
        nodes[node.parent].total += node.total;
        if (node.label.kind != Label::Unsampled)
            m_profile.measured += node.self;
    }
    m_profile.functions = sumByCode(m_profile.tree, m_table.functions.size(), stop);
    m_profile.costs.table = std::make_shared<StackTable>(std::move(m_table));
    return std::move(m_profile);
}

Profile emptyProfile(CostKind kind, std::string reason)
{
    Profile profile = TreeMerger{kind}.finish({});
    profile.notes = {std::move(reason)};
    return profile;
}

} // namespace

Profile profileOfBoth(const Sides& sides, CostKind kind, const std::stop_token& stop)
{
    TreeMerger merger{kind};
    std::optional<std::string> counted;
    bool isEstimate = false;
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        std::vector<std::string> reasons;
        bool hasCosts = false;
        for (const RunOfSide& run : sides[side].runs) {
            const ProfilePtr shared =
                sharedProfileOf(run.data->afresh(), run.selection, kind, Grouping::Together, stop);
            const Profile& profile = *shared;
            merger.add(profile, side, 1 / double(sides[side].runs.size()));
            if (profile.isEmpty()) {
                reasons = profile.notes;
                continue;
            }
            if (counted.value_or(profile.counted) != profile.counted)
                return emptyProfile(kind,
                                    "The samples of these sessions count different things, such as time "
                                    "and cycles, so they do not compare.");
            counted = profile.counted;
            isEstimate = isEstimate || profile.costs.isEstimate;
            hasCosts = true;
        }
        if (!hasCosts)
            return emptyProfile(kind, fmt::format("The {} has nothing of this kind.{}", SideWords[side],
                                                  reasons.empty() ? "" : " " + reasons.front()));
    }
    Profile both = std::move(merger).finish(stop);
    both.counted = counted.value_or("");
    both.costs.isEstimate = isEstimate;
    return both;
}

} // namespace dwell
