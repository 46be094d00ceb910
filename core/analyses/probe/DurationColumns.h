#pragma once

#include "core/model/Table.h"
#include "core/operators/spans/GrowingDistribution.h"

namespace dwell {

// The columns from "count" to "max_ns" that every table of spans has, and their cells.
void addDurationColumns(Table& table);
void addDurationCells(Row& row, const Distribution& spans, Nanos totalTime);
void addDurationCells(Row& row, const GrowingDistribution& spans);

// How many missed their deadline; empty where there is none.
Column lateColumn();

// All columns of a table of requests and their steps.
std::vector<Column> requestColumns();

} // namespace dwell
