#pragma once

#include "core/analyses/Analyses.h"

namespace dwell {

struct Misses;

// How many were late, and the leading causes.
void addMissFindings(Table& findings, const Snapshot& data, const Selection& selection,
                     const std::stop_token& stop);

// What counts as late, and what is missing from the explanations.
std::vector<std::string> notesOn(const Snapshot& data, const Selection& selection, const Misses& found);

} // namespace dwell
