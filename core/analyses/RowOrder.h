#pragma once

#include "core/model/Table.h"

namespace dwell {

enum class SortOrder { Ascending, Descending };

// The places of the rows, sorted by one column. Unknown values come last either way, and ties stay in order.
std::vector<std::size_t> orderOfRows(const Table& table, std::size_t column, SortOrder order);

// By the column with this key: numbers from the largest, and text from A. A tree becomes a list. Throws
// Error, which lists the keys.
void sortRows(Table& table, std::string_view key);
// With a note, if that leaves any out.
void keepFirstRows(Table& table, std::size_t most);

} // namespace dwell
