#include "core/analyses/stacks/Profile.h"

#include "core/analyses/Scope.h"
#include "core/analyses/blame/BlameTables.h"
#include "core/analyses/stacks/ProfileNotes.h"
#include "core/lanes/Memo.h"
#include "core/operators/blame/IdleBlame.h"
#include "core/operators/blame/LockBlame.h"

namespace dwell {

std::string Profile::nameOf(Label label) const
{
    switch (label.kind) {
    case Label::All: return "All";
    case Label::Code: return table()[FunctionId(label.id)].name;
    case Label::Unsampled: return "Not sampled";
    default: return names.at(label);
    }
}

double Profile::percentOf(Cost cost) const
{
    return measured.weight > 0 ? 100 * double(cost.weight) / double(measured.weight) : 0;
}

std::string Profile::formatWeight(Cost cost) const
{
    return isTime() ? formatDuration(double(cost.weight)) : formatCount(cost.weight) + " " + counted;
}

std::vector<FunctionId> Profile::hottest() const
{
    std::vector<FunctionId> order;
    for (std::size_t index = 0; index < functions.size(); ++index) {
        if (!functions[index].total.isZero())
            order.push_back(FunctionId(index));
    }
    std::ranges::stable_sort(order, std::greater{}, [this](FunctionId id) {
        return std::tie(functions[indexOf(id)].self, functions[indexOf(id)].total);
    });
    return order;
}

Profile profileOf(const Snapshot& data, const Selection& selection, CostKind kind, Grouping grouping,
                  const std::stop_token& stop)
{
    Profile profile{kind, selection};
    profile.selection.function.reset();
    if (kind == CostKind::Zones) {
        profile.costs = {std::make_shared<StackTable>(StackTable::initial()), grouping};
    } else if (kind == CostKind::IdlenessCaused) {
        Idleness idleness = blameIdleness(data, selection, {grouping}, stop);
        profile.notes = notesOn(data, selection, idleness);
        profile.costs = std::move(idleness.idle);
    } else if (kind == CostKind::WaitingCaused) {
        LockBlame blame = blameLocks(data, selection, {grouping}, stop);
        profile.notes = notesOn(data, selection, blame);
        profile.costs = std::move(blame.caused);
    } else {
        profile.costs = (kind == CostKind::Cpu ? cpuCosts : waitingCosts)(data, selection, grouping, stop);
    }
    profile.tree = kind == CostKind::Zones ? foldZones(data, selection, grouping, stop)
                                           : foldStacks(profile.costs, stop);
    profile.functions = sumByCode(profile.tree, profile.table().functions.size(), stop);
    profile.counted = data.name(profile.costs.counted);
    for (const CallNode& node : profile.tree.nodes) {
        const Label label = node.label;
        if (label.kind != Label::Unsampled)
            profile.measured += node.self;

        if (label.kind == Label::Zone)
            profile.names[label] = label.id == 0 ? "(parent not recorded)" : data.name(NameId(label.id));
    }
    for (const auto& [thread, costs] : profile.tree.threads)
        profile.names[{Label::Thread, std::uint32_t(thread)}] = describeThread(data, thread);
    if (kind < CostKind::IdlenessCaused)
        profile.notes = notesOn(data, profile);
    return profile;
}

ProfilePtr sharedProfileOf(const Snapshot& data, Selection selection, CostKind kind, Grouping grouping,
                           const std::stop_token& stop)
{
    selection.function.reset();
    return recall(
        data, selection, std::int64_t(kind) * 2 + std::int64_t(grouping), stop,
        [&](const Snapshot& own) {
            return std::make_shared<const Profile>(profileOf(own, selection, kind, grouping, stop));
        },
        [](const ProfilePtr& profile) {
            return 2 * bytesIn(profile->costs.stacks) + bytesIn(profile->tree.nodes) +
                   bytesIn(profile->functions);
        });
}

} // namespace dwell
