#pragma once

#include "core/analyses/Analyses.h"

namespace dwell {

struct Profile;

// The tables of these names for any kind of cost, without the profile's notes.
using ProfileTable = Table(const Profile& profile, std::optional<FunctionId> function,
                           const std::stop_token& stop);
ProfileTable functionsOf, callersOf, calleesOf, linesOf;

// The one that those tables are about. Empty if the profile does not hold it.
std::optional<FunctionId> subjectOf(const Profile& profile, std::optional<FunctionId> selected);

// For a terminal: shortens the names in the column "function", if there is one.
Table withShortNames(Table table);

} // namespace dwell
