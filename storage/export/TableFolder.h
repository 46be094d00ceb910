#pragma once

#include "core/lanes/Snapshot.h"
#include "core/model/Selection.h"

#include <stop_token>

namespace dwell {

// A CSV file for each analysis, and caveats.csv with their notes. Makes the folder. Throws Error or
// Cancelled.
void writeCsvFolder(const Snapshot& session, const Selection& selection, const std::string& folder,
                    const std::stop_token& stop);

} // namespace dwell
