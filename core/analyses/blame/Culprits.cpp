#include "core/analyses/blame/Culprits.h"

#include "core/model/FunctionNames.h"

#include <ranges>

namespace dwell {
namespace {

constexpr double NearlyAll = 0.9;
constexpr double AllButNoise = 0.98;
constexpr double GoodPart = 0.25;
constexpr double Lesser = 0.5;

double scoreOfCosts(Cost blame, Cost work)
{
    return scoreOf(double(blame.weight), double(work.weight));
}

// By function: the costs of the stacks in which it is the innermost of the user's, or else the innermost.
std::vector<Cost> ownCostsOf(const CallTree& tree, const std::vector<bool>& isUsers)
{
    std::vector<Cost> costs(isUsers.size());
    std::vector<std::optional<FunctionId>> owners(tree.nodes.size());
    for (std::size_t place = 1; place < owners.size(); ++place) {
        const std::optional<FunctionId> function = tree[place].label.function();
        owners[place] = function && isUsers[indexOf(*function)] ? function : owners[tree[place].parent];
        if (function)
            costs[indexOf(owners[place].value_or(*function))] += tree[place].self;
    }
    return costs;
}

void markOutermostStartUp(const CallTree& tree, const StackTable& table, std::vector<bool>& isStart)
{
    for (std::uint32_t place = tree[0].firstChild; place != 0; place = tree[place].nextSibling) {
        if (startsUp(tree, tree[place], table))
            isStart[tree[place].label.id] = true;
    }
}

} // namespace

double scoreOf(double blame, double work)
{
    return blame > 0 ? blame * blame / (blame + work) : 0;
}

std::vector<Culprit> rankCulprits(const StackCosts& blame, const StackCosts* work,
                                  const std::stop_token& stop)
{
    const StackTable& table = *blame.table;
    const std::size_t count = table.functions.size();
    const CallTree tree = foldStacks(blame, stop);
    const std::vector<SelfAndTotal> blames = sumByCode(tree, count, stop);
    const CallTree workTree = work != nullptr ? foldStacks(*work, stop) : CallTree{};
    const std::vector<SelfAndTotal> works = sumByCode(workTree, count, stop);
    const auto isInvolved = [&](std::size_t index) {
        return !blames[index].total.isZero() || !works[index].total.isZero();
    };
    std::vector<bool> isStart(count);
    markOutermostStartUp(tree, table, isStart);
    markOutermostStartUp(workTree, table, isStart);
    std::vector<bool> isUsers(count);
    for (std::size_t index = 0; index < count; ++index)
        isUsers[index] = isInvolved(index) && !isStart[index] && isUsersCode(table, FunctionId(index));
    const auto isGeneric = [&](FunctionId id) { return !isUsers[indexOf(id)] || table[id].name == "main"; };
    const auto blameOf = [&](FunctionId id) { return double(blames[indexOf(id)].total.weight); };
    const auto workOf = [&](FunctionId id) { return double(works[indexOf(id)].total.weight); };

    std::vector<double> factors(count, 1);
    std::map<std::pair<FunctionId, FunctionId>, double> calls;
    for (const CallNode& node : tree | std::views::drop(1)) {
        const std::optional<FunctionId> caller = tree[node.parent].label.function();
        const std::optional<FunctionId> callee = node.label.function();
        if (!caller || !callee || caller == callee || isGeneric(*caller) || isGeneric(*callee))
            continue;
        const double passed = calls[{*caller, *callee}] += double(node.total.weight);
        const bool isShared = AllButNoise * workOf(*callee) > workOf(*caller);
        // A name says more than an address. Apart from that, a callee in another module, or one that was
        // inlined, says less to whoever wrote the caller.
        const bool isTelling = table[*callee].hasName != table[*caller].hasName
                                   ? table[*callee].hasName
                                   : table[*callee].module == table[*caller].module && !node.isInlined;
        const bool isMoreSerial = blameOf(*caller) * workOf(*callee) > blameOf(*callee) * workOf(*caller);
        if (isShared && isMoreSerial && passed >= GoodPart * blameOf(*callee))
            factors[indexOf(*callee)] = Lesser;
        else if (!isShared && isTelling && passed >= NearlyAll * blameOf(*caller))
            factors[indexOf(*caller)] = Lesser;
    }

    const std::vector<Cost> ownBlames = ownCostsOf(tree, isUsers);
    const std::vector<Cost> ownWorks = ownCostsOf(workTree, isUsers);
    std::vector<Culprit> culprits;
    for (std::size_t index = 0; index < count; ++index) {
        const auto id = FunctionId(index);
        const auto isScaffolding = [&] {
            return isStart[index] || isStartUp(table, id) || isAgent(table[table[id].module]);
        };
        if (isInvolved(index) && (!blames[index].self.isZero() || !isScaffolding()))
            culprits.push_back({id, blames[index], works[index].total,
                                isGeneric(id) ? Lesser * scoreOfCosts(ownBlames[index], ownWorks[index])
                                              : factors[index] * scoreOf(blameOf(id), workOf(id))});
    }
    // Among equals, a caller has less blame of its own than its callee, and goes first.
    std::ranges::stable_sort(culprits, std::greater{}, [](const Culprit& each) {
        return std::tuple{each.score, each.blame.total.weight, -each.blame.self.weight, each.work.weight};
    });
    return culprits;
}

} // namespace dwell
