#pragma once

#include "core/operators/stacks/CallTree.h"

namespace dwell {

// Each thread's part in the nodes of a call tree that was grouped by thread.
class ThreadShares {
public:
    explicit ThreadShares(const CallTree& tree);

    SelfAndTotal of(ThreadId thread, std::uint32_t node) const;

private:
    // Ranks count the nodes depth first, so all that a node calls lies between its rank and its end.
    std::vector<std::uint32_t> m_ranks;
    std::vector<std::uint32_t> m_ends;
    // By rank, in place of the node, and with the sum of all costs up to there.
    std::map<ThreadId, std::vector<NodeCost>> m_sums;
};

} // namespace dwell
