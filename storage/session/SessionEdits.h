#pragma once

#include "core/model/Catalog.h"

namespace dwell {

// Rewrites what a user can change in a session that is no longer being recorded: its facts and deadlines.
// Throws Error, and then the file is as before.
void saveEdits(const std::string& path, const SessionInfo& info);

// Adds a gap to a session that has ended, if it is still the one with this start. Throws Error.
void saveFinalGap(const std::string& path, Nanos start, const Gap& gap);

} // namespace dwell
