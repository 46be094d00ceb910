#pragma once

#include "core/model/Table.h"
#include "core/operators/stacks/CallTree.h"

namespace dwell {

enum class CostKind { Cpu, Waiting, Zones, IdlenessCaused, WaitingCaused };

// One kind of cost in one selection, folded. Every table and picture of stacks is read off one of these.
struct Profile {
    CostKind kind = CostKind::Cpu;
    Selection selection;
    StackCosts costs; // for zones it holds no stacks
    CallTree tree;
    std::vector<SelfAndTotal> functions; // by id
    Cost measured;                       // what shares are shares of: all but the unsampled time
    std::string counted;                 // what the weights count; empty for time
    std::map<Label, std::string> names;  // of threads and zones
    std::vector<std::string> notes;      // what to keep in mind, or why there is nothing

    const StackTable& table() const { return *costs.table; }
    bool isEmpty() const { return measured.isZero(); }
    bool isTime() const { return counted.empty(); }
    Nanos unsampled() const { return tree.total().weight - measured.weight; }

    std::string nameOf(Label label) const;
    double percentOf(Cost cost) const;
    // "1.20 s" or "5,000 cycles".
    std::string formatWeight(Cost cost) const;
    // Unknown where weights are not time.
    Cell timeOf(Cost cost) const { return isTime() ? Cell{cost.weight} : Cell{}; }
    // By falling self cost, those that have any cost.
    std::vector<FunctionId> hottest() const;
};

Profile profileOf(const Snapshot& data, const Selection& selection, CostKind kind, Grouping grouping,
                  const std::stop_token& stop);

// The same, from the snapshot's memo if it has one.
using ProfilePtr = std::shared_ptr<const Profile>;
ProfilePtr sharedProfileOf(const Snapshot& data, Selection selection, CostKind kind, Grouping grouping,
                           const std::stop_token& stop);

} // namespace dwell
