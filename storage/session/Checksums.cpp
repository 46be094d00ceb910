#include "storage/session/Checksums.h"

#include "storage/session/SessionFile.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>

namespace dwell {
namespace {

constexpr int FirstFormatWithChecksums = 3;

constexpr std::array<std::string_view, CheckedCount> TableNames{
    "session",   "facts",   "sources", "notes",  "nodes",      "deadlines", "dropped", "names",
    "processes", "threads", "tracks",  "lanes",  "open_spans", "gaps",      "modules", "files",
    "functions", "sites",   "frames",  "stacks", "blocks",     "remains"};

Blob& rowBuffer()
{
    thread_local Blob bytes;
    bytes.clear();
    return bytes;
}

} // namespace

RowChecksum::RowChecksum() : m_bytes{rowBuffer()} {}

void RowChecksum::add(std::int64_t value)
{
    m_bytes.push_back(1);
    putNumber(m_bytes, zigzag(value));
}

void RowChecksum::add(double value)
{
    // SQLite gives back neither NaN nor the sign of a zero.
    m_bytes.push_back(2);
    putReal(m_bytes, value == 0 || std::isnan(value) ? 0 : value);
}

void RowChecksum::add(std::string_view text)
{
    m_bytes.push_back(3);
    putNumber(m_bytes, text.size());
    m_bytes.insert(m_bytes.end(), text.begin(), text.end());
}

std::int64_t RowChecksum::finish() const
{
    return std::int64_t(crc32_z(0, m_bytes.data(), m_bytes.size()));
}

std::int64_t checksumOfBlob(std::int64_t lane, std::int64_t second, std::int64_t third, ByteView data)
{
    const ByteView tail = data.last(std::min<std::size_t>(data.size(), 4));
    return RowChecksum::of(lane, second, third,
                           std::string_view{reinterpret_cast<const char*>(tail.data()), tail.size()});
}

// Dwell runs no triggers, so these fire only for other programs, and tell their edits from damage.
std::string Checksums::schema()
{
    std::string statements =
        "CREATE TABLE checksums (name TEXT PRIMARY KEY, sum INTEGER, is_edited INTEGER) WITHOUT ROWID;";
    for (std::size_t index = 0; index < CheckedCount; ++index) {
        statements += fmt::format("INSERT INTO checksums VALUES ('{}', 0, 0);", TableNames[index]);
        if (Checked(index) >= Checked::Blocks)
            continue;
        for (const char* change : {"INSERT", "UPDATE", "DELETE"})
            statements += fmt::format("CREATE TRIGGER {2}{3} AFTER {1} ON {0} BEGIN "
                                      "UPDATE checksums SET is_edited=1 WHERE name='{0}';END;",
                                      TableNames[index], change, change[0], index);
    }
    return statements;
}

bool Checksums::areIn(Database& database)
{
    return database.valueOf<int>("PRAGMA user_version") >= FirstFormatWithChecksums;
}

Checksums::Checksums(Database& database) : m_isAbsent{!areIn(database)}
{
    if (m_isAbsent) {
        if (hasTable(database, "checksums"))
            throwDamaged("its format number does not match its tables");
        return;
    }
    for (std::size_t index = 0; const std::string_view table : TableNames) {
        Query row = database.query("SELECT sum, is_edited FROM checksums WHERE name = ?", table);
        if (!row.next())
            throwDamaged(fmt::format("the checksum of its table '{}' is missing", table));
        std::optional<std::int64_t> sum;
        bool isEdited = false;
        row.read(sum, isEdited);
        if (sum && isEdited)
            throw Error{fmt::format("another program has edited the session's table '{}'", table),
                        fmt::format("use a copy, or accept the edit in sqlite3 with: UPDATE checksums SET "
                                    "sum = NULL WHERE name = '{}'",
                                    table)};
        // No sum comes near this, and the bound keeps additions from overflowing.
        m_sums[index] = std::clamp<std::int64_t>(sum.value_or(0), -1, std::int64_t{1} << 62);
        m_unchecked[index++] = !sum;
    }
    m_stored = m_sums;
}

void Checksums::empty(Database& database, Checked table)
{
    database.execute(fmt::format("DELETE FROM {}", TableNames[std::size_t(table)]));
    (*this)[table] = 0;
}

void Checksums::store(Database& database)
{
    for (std::size_t index = 0; index < CheckedCount && !m_isAbsent; ++index) {
        if (m_sums[index] != m_stored[index] && !m_unchecked[index])
            database.run("UPDATE checksums SET sum = ? WHERE name = ?", m_sums[index], TableNames[index]);
    }
    m_stored = m_sums;
}

void Checksums::verify(const Checksums& found, Checked first, Checked last) const
{
    for (auto index = std::size_t(first); index <= std::size_t(last) && !m_isAbsent; ++index) {
        if (found.m_sums[index] != m_sums[index] && !m_unchecked[index])
            throwDamaged(fmt::format("its table '{}' fails its checksum", TableNames[index]));
    }
}

std::vector<std::string_view> Checksums::edited() const
{
    std::vector<std::string_view> tables;
    for (std::size_t index = 0; index < CheckedCount; ++index) {
        if (m_unchecked[index])
            tables.push_back(TableNames[index]);
    }
    return tables;
}

} // namespace dwell
