#pragma once

#include "core/analyses/Analyses.h"

namespace dwell {

// Both do nothing unless the session is merged. The table has a row for each of the threads.
void addRankColumns(Table& table, const Snapshot& data, std::span<const ThreadId> threads);
void addImbalanceFinding(Table& findings, const Snapshot& data, const Selection& selection,
                         const std::stop_token& stop);

} // namespace dwell
