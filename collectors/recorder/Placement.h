#pragma once

#include "core/model/Catalog.h"

namespace dwell {

// The rank that mpirun, srun or the like gave this process.
std::optional<int> rankOfThisProcess();

// Replaces %r with the rank (0 without one), %h with the host's name, %p with `pid` or else this process's,
// and %% with %. Any other % stays.
std::string expandSessionName(std::string_view pattern, std::optional<int> pid);

// The pattern that stands for this very name.
std::string escapeSessionName(std::string_view name);

// Stores the rank, and how the clock relates to those of other machines.
void describePlacement(SessionInfo& info);

} // namespace dwell
