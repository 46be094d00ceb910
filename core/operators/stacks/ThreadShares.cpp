#include "core/operators/stacks/ThreadShares.h"

#include "core/base/Parallel.h"

namespace dwell {

ThreadShares::ThreadShares(const CallTree& tree) : m_ranks(tree.nodes.size()), m_ends(tree.nodes.size(), 1)
{
    std::vector<std::uint32_t> sizes(tree.nodes.size(), 1);
    for (std::size_t node = sizes.size() - 1; node > 0; --node)
        sizes[tree[node].parent] += sizes[node];
    for (std::size_t node = 1; node < sizes.size(); ++node) {
        m_ranks[node] = m_ends[tree[node].parent];
        m_ends[tree[node].parent] += sizes[node];
        m_ends[node] = m_ranks[node] + 1;
    }

    std::vector<ThreadId> threads;
    for (const auto& [thread, costs] : tree.threads) {
        threads.push_back(thread);
        m_sums[thread];
    }
    parallelFor(threads.size(), [&](std::size_t index, std::size_t) {
        const std::vector<NodeCost>& costs = tree.threads.at(threads[index]);
        // Each is a rank above a place in `costs`, which sorts faster than the costs would.
        std::vector<std::uint64_t> order(costs.size());
        for (std::size_t place = 0; place < costs.size(); ++place)
            order[place] = std::uint64_t{m_ranks[costs[place].node]} << 32 | place;
        std::ranges::sort(order);
        std::vector<NodeCost>& sums = m_sums.at(threads[index]);
        sums.reserve(order.size());
        for (Cost sum; const std::uint64_t each : order) {
            if (sums.empty() || sums.back().node != each >> 32)
                sums.push_back({std::uint32_t(each >> 32)});
            sums.back().cost = sum += costs[std::uint32_t(each)].cost;
        }
    });
}

SelfAndTotal ThreadShares::of(ThreadId thread, std::uint32_t node) const
{
    const std::vector<NodeCost>& sums = m_sums.at(thread);
    const auto before = [&](std::uint32_t rank) {
        const auto next = std::ranges::lower_bound(sums, rank, {}, &NodeCost::node);
        return next == sums.begin() ? Cost{} : std::prev(next)->cost;
    };
    const Cost first = before(m_ranks[node]);
    const auto until = [&](std::uint32_t rank) {
        const Cost last = before(rank);
        return Cost{last.weight - first.weight, last.samples - first.samples};
    };
    return {until(m_ranks[node] + 1), until(m_ends[node])};
}

} // namespace dwell
