#pragma once

#include "collectors/arena/Arena.h"
#include "core/model/Controls.h"

namespace dwell {

// As a session spells it. Empty for the id 0, and for one that has no name.
std::string spellingOf(const Arena& arena, std::uint32_t id);
// One more than the highest id.
std::uint32_t nameLimitOf(const Arena& arena);

// What a command in the arena's log means. Empty if it makes no sense.
std::vector<ControlChange> changesOf(const Arena& arena, const dwell_command& command);

// The switches, the sampling ratios and the period as they are now.
ControlState settingsOf(const Arena& arena);

} // namespace dwell
