#pragma once

#include "core/base/Units.h"
#include "core/model/Selection.h"

#include <string>
#include <variant>
#include <vector>

namespace dwell {

// std::monostate is an unknown value. The unsigned kind is for users' 64-bit indexes and keys.
using Cell = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string>;

struct Column {
    std::string key;   // in CSV and JSON: "p99_ns"
    std::string title; // for people: "p99"
    Unit unit = Unit::None;
    bool isKey = false;      // the key columns together identify a row
    bool isForPeople = true; // false where it only spells out, for scripts, what a layout shows
};

struct Row {
    std::vector<Cell> cells;
    Selection evidence; // what to select to see where this row comes from
    int indent = 0;     // in a tree: its depth below the last row with a smaller one
};

// The result of an analysis, unformatted.
struct Table {
    std::vector<Column> columns;
    std::vector<Row> rows;
    std::vector<std::string> notes;

    // Throws std::out_of_range for an unknown key.
    std::size_t columnOf(std::string_view key) const;
    const Cell& cell(std::size_t row, std::string_view key) const
    {
        return rows.at(row).cells[columnOf(key)];
    }
};

template <typename Item>
Cell toCell(const std::optional<Item>& item)
{
    return item ? Cell{*item} : Cell{};
}

std::optional<double> numberIn(const Cell& cell);

// One printable line for people, with its unit. Unknown is a dash.
std::string formatCell(const Cell& cell, Unit unit);

} // namespace dwell
