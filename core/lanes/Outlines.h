#pragma once

#include "core/lanes/LaneStore.h"

namespace dwell {

constexpr std::size_t MostCells = 128;

// Of a full chunk.
Outline outlineOf(const Events& events, Shape shape);
// Of a full page.
Outline outlineOf(const Page& page);
// Works out the total and the widest cell.
Outline outlineFromCells(std::vector<Summary> cells);

} // namespace dwell
