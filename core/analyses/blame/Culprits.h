#pragma once

#include "core/operators/stacks/CallTree.h"

namespace dwell {

struct Culprit {
    FunctionId function = FunctionId::Unknown;
    SelfAndTotal blame;
    Cost work;
    double score = 0; // at most blame.total.weight
};

// Blame counts for less, the more work goes with it.
double scoreOf(double blame, double work);

// The functions that have any blame or work, with the best answer to "whose fault is it?" first. With
// callees, main would always have the most blame, and without, some leaf that all code shares. So a function
// ranks lower if it also does much work that keeps nobody waiting, if it only passes its blame on to a helper
// of its own or, lacking a name, to a callee with one, or if it is a shared helper with a caller that is more
// to blame. Library code and main rank only by what no other function of the user's called for, and start-up
// code and the agent's wrappers are left out.
std::vector<Culprit> rankCulprits(const StackCosts& blame, const StackCosts* work,
                                  const std::stop_token& stop);

} // namespace dwell
