#pragma once

#include "storage/session/Sqlite.h"

#include <array>
#include <bitset>

namespace dwell {

// The tables that Dwell reads. Of the last two only the keys are summed, since each row checks its own data.
enum class Checked {
    Session,
    Facts,
    Sources,
    Notes,
    Nodes,
    Deadlines,
    Dropped,
    Names,
    Processes,
    Threads,
    Tracks,
    Lanes,
    OpenSpans,
    Gaps,
    Modules,
    Files,
    Functions,
    Sites,
    Frames,
    Stacks,
    Blocks,
    Remains,
};

constexpr std::size_t CheckedCount = std::size_t(Checked::Remains) + 1;

// The CRC-32 of a row's values, coded as docs/session-format.md says.
class RowChecksum {
public:
    template <typename... Values>
    static std::int64_t of(const Values&... values)
    {
        RowChecksum row;
        (row.add(values), ...);
        return row.finish();
    }

private:
    RowChecksum();
    void add(std::int64_t value);
    void add(double value);
    void add(std::string_view text);

    template <typename Integer>
        requires std::is_integral_v<Integer> || std::is_enum_v<Integer>
    void add(Integer value)
    {
        add(static_cast<std::int64_t>(value));
    }

    template <typename Item>
    void add(const std::optional<Item>& value)
    {
        value ? add(*value) : m_bytes.push_back(0);
    }

    std::int64_t finish() const;

    Blob& m_bytes;
};

// Ties a zstd frame, which ends with a checksum of its content, to the key that it is stored under.
std::int64_t checksumOfBlob(std::int64_t lane, std::int64_t second, std::int64_t third, ByteView data);

// The rows of a table, which add up to a sum as they are read. Read each row once, with all of its values.
class SummedRows {
public:
    template <typename... Values>
    SummedRows(std::int64_t& sum, Database& database, const char* sql, const Values&... values)
        : m_sum{sum}, m_query{database.query(sql, values...)}
    {
    }

    bool next() { return m_query.next(); }

    template <typename... Values>
    void read(Values&... values)
    {
        m_query.read(values...);
        m_sum += RowChecksum::of(values...);
    }

private:
    std::int64_t& m_sum;
    Query m_query;
};

// For each table, the sum of its rows' checksums. A sum can follow a change without a look at the other rows.
class Checksums {
public:
    // All zero, as of empty tables.
    Checksums() = default;
    // As stored. Throws Error if they are missing, or another program has edited a table.
    explicit Checksums(Database& database);

    // The statements that add them to a new session.
    static std::string schema();
    // Formats 1 and 2 have none, and then nothing is checked or stored.
    static bool areIn(Database& database);

    std::int64_t& operator[](Checked table) { return m_sums[std::size_t(table)]; }

    // Runs a statement whose values are the whole row, and returns the row's checksum.
    template <typename... Values>
    std::int64_t insert(Database& database, Checked table, const char* sql, const Values&... values)
    {
        database.run(sql, values...);
        const std::int64_t checksum = RowChecksum::of(values...);
        (*this)[table] += checksum;
        return checksum;
    }
    void empty(Database& database, Checked table);
    // Call it before each commit.
    void store(Database& database);

    // Throws Error unless what was found in the tables from `first` to `last` has these sums.
    void verify(const Checksums& found, Checked first, Checked last) const;
    // The tables whose edits the user has accepted.
    std::vector<std::string_view> edited() const;

private:
    std::array<std::int64_t, CheckedCount> m_sums{};
    std::array<std::int64_t, CheckedCount> m_stored{};
    std::bitset<CheckedCount> m_unchecked;
    bool m_isAbsent = false;
};

} // namespace dwell
