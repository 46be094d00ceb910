#pragma once

#include "core/lanes/Snapshot.h"
#include "core/model/Table.h"

namespace dwell {

// Why it was lost, as a clause.
std::string_view reasonFor(const Gap& gap);

std::int64_t lostEvents(const Snapshot& data, const Selection& selection);

// Sentences on the losses in the selection, and on a recording that is not complete. For Everything,
// also on what was switched off or sampled.
std::vector<std::string> caveats(const Snapshot& data, const Selection& selection, Basis basis);

// Sentences on the losses and pauses in one stretch of a live view.
std::vector<std::string> liveCaveats(const Snapshot& data, TimeRange range);

// Adds the caveats and, to a table without rows, the reason: `absence` if the session has no track with
// this role, and otherwise that the selection holds nothing.
void addNotes(Table& table, const Snapshot& data, const Selection& selection, Role role,
              std::string_view absence);

} // namespace dwell
