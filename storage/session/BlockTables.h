#pragma once

#include "core/lanes/LaneStore.h"
#include "storage/session/Block.h"
#include "storage/session/Checksums.h"

namespace dwell {

// The two tables of compressed data. Call all of these inside a transaction. What is read is checked against
// its key if `isChecked`, which formats 1 and 2 do not allow.

void writeBlock(Database& database, Checksums& sums, const Block& block);
// Both concern the blocks whose `first` is in the range.
void deleteBlocks(Database& database, Checksums& sums, LaneId lane, int level, IndexRange firsts);
std::vector<std::pair<std::int64_t, Blob>> readBlocks(Database& database, bool isChecked, LaneId lane,
                                                      int level, IndexRange firsts);

// In place of those that they cover.
void writeRemains(Database& database, Checksums& sums, LaneId lane, IndexRange indexes, ByteView data);
// Those that lie wholly within the range.
std::vector<std::pair<IndexRange, Blob>> readRemains(Database& database, bool isChecked, LaneId lane,
                                                     IndexRange indexes);

// Throws Error if a row of either table is missing or misplaced. Where a session has dropped blocks, that
// would otherwise pass for one more of those.
void verifyBlockKeys(Database& database);

} // namespace dwell
