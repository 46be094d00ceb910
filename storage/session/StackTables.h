#pragma once

#include "core/model/Stacks.h"
#include "storage/session/Checksums.h"

namespace dwell {

// Call all of these inside a transaction.

// Adds the rows after those that the session has.
void writeStacks(Database& database, Checksums& sums, const StackTable& additions);

// Reads the rows that the table lacks; `found` has the sums of those that it holds. Throws Error if the
// result is damaged.
void readNewStacks(Database& database, StackTable& table, Checksums& found);

std::size_t countStacks(Database& database);

} // namespace dwell
