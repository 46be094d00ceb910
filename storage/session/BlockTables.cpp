#include "storage/session/BlockTables.h"

#include <limits>

namespace dwell {
namespace {

// The query selects keys of three integers.
template <typename... Values>
std::int64_t sumOfKeys(Database& database, const char* sql, const Values&... values)
{
    std::int64_t sum = 0;
    std::array<std::int64_t, 3> key{};
    for (SummedRows row{sum, database, sql, values...}; row.next();)
        row.read(key[0], key[1], key[2]);
    return sum;
}

void checkBlob(LaneId lane, std::int64_t second, std::int64_t third, ByteView data, std::int64_t checksum)
{
    if (checksum != checksumOfBlob(std::int64_t(lane), second, third, data))
        throwDamaged("a block of events fails its checksum or is in the wrong place");
}

} // namespace

void writeBlock(Database& database, Checksums& sums, const Block& block)
{
    const auto& [lane, level, first] = std::tie(block.lane, block.level, block.first);
    if (block.replaces)
        deleteBlocks(database, sums, lane, level, {first, std::numeric_limits<std::int64_t>::max()});
    database.run("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", lane, level, first, ByteView{block.data},
                 checksumOfBlob(std::int64_t(lane), level, first, block.data));
    sums[Checked::Blocks] += RowChecksum::of(lane, level, first);
}

void deleteBlocks(Database& database, Checksums& sums, LaneId lane, int level, IndexRange firsts)
{
    sums[Checked::Blocks] -= sumOfKeys(
        database,
        "SELECT lane, level, first FROM blocks WHERE lane = ? AND level = ? AND first >= ? AND first < ?",
        lane, level, firsts.first, firsts.last);
    database.run("DELETE FROM blocks WHERE lane = ? AND level = ? AND first >= ? AND first < ?", lane, level,
                 firsts.first, firsts.last);
}

std::vector<std::pair<std::int64_t, Blob>> readBlocks(Database& database, bool isChecked, LaneId lane,
                                                      int level, IndexRange firsts)
{
    const char* sql = isChecked ? "SELECT first, data, checksum FROM blocks WHERE lane = ? AND level = ? AND "
                                  "first >= ? AND first < ? ORDER BY first"
                                : "SELECT first, data, 0 FROM blocks WHERE lane = ? AND level = ? AND "
                                  "first >= ? AND first < ? ORDER BY first";
    std::vector<std::pair<std::int64_t, Blob>> blocks;
    for (Query row = database.query(sql, lane, level, firsts.first, firsts.last); row.next();) {
        auto& [first, data] = blocks.emplace_back();
        std::int64_t checksum = 0;
        row.read(first, data, checksum);
        if (isChecked)
            checkBlob(lane, level, first, data, checksum);
        // A damaged index can answer with a row that was not asked for.
        if (first < firsts.first || first >= firsts.last)
            throwDamaged("its events are out of order");
    }
    return blocks;
}

void writeRemains(Database& database, Checksums& sums, LaneId lane, IndexRange indexes, ByteView data)
{
    const auto [first, last] = indexes;
    sums[Checked::Remains] -= sumOfKeys(
        database, "SELECT lane, first, last FROM remains WHERE lane = ? AND first >= ? AND first < ?", lane,
        first, last);
    database.run("DELETE FROM remains WHERE lane = ? AND first >= ? AND first < ?", lane, first, last);
    database.run("INSERT INTO remains VALUES (?, ?, ?, ?, ?)", lane, first, last, data,
                 checksumOfBlob(std::int64_t(lane), first, last, data));
    sums[Checked::Remains] += RowChecksum::of(lane, first, last);
}

std::vector<std::pair<IndexRange, Blob>> readRemains(Database& database, bool isChecked, LaneId lane,
                                                     IndexRange indexes)
{
    const char* sql = isChecked ? "SELECT first, last, data, checksum FROM remains WHERE lane = ? AND "
                                  "first >= ? AND last <= ? ORDER BY first"
                                : "SELECT first, last, data, 0 FROM remains WHERE lane = ? AND "
                                  "first >= ? AND last <= ? ORDER BY first";
    std::vector<std::pair<IndexRange, Blob>> rows;
    for (Query row = database.query(sql, lane, indexes.first, indexes.last); row.next();) {
        auto& [covered, data] = rows.emplace_back();
        std::int64_t checksum = 0;
        row.read(covered.first, covered.last, data, checksum);
        if (isChecked)
            checkBlob(lane, covered.first, covered.last, data, checksum);
    }
    return rows;
}

void verifyBlockKeys(Database& database)
{
    Checksums found;
    found[Checked::Blocks] =
        sumOfKeys(database, "SELECT lane, level, first FROM blocks ORDER BY lane, level, first");
    found[Checked::Remains] =
        sumOfKeys(database, "SELECT lane, first, last FROM remains ORDER BY lane, first");
    Checksums{database}.verify(found, Checked::Blocks, Checked::Remains);
}

} // namespace dwell
