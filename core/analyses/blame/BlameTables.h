#pragma once

#include "core/analyses/Analyses.h"

namespace dwell {

// The row of the table 'idle' for the time in which the whole pool was idle.
inline constexpr const char* NobodyWorking = "(nobody working)";

struct Idleness;
struct LockBlame;

// Who is in the pool and what tells idleness, or why there is nothing to blame.
std::vector<std::string> notesOn(const Snapshot& data, const Selection& selection, const Idleness& idleness);
std::vector<std::string> notesOn(const Snapshot& data, const Selection& selection, const LockBlame& blame);

void addIdleFinding(Table& findings, const Snapshot& data, const Selection& selection,
                    const std::stop_token& stop);
void addLockFindings(Table& findings, const Snapshot& data, const Selection& selection,
                     const std::stop_token& stop);

} // namespace dwell
