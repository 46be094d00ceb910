#pragma once

#include "tests/bench/matrix/Tasks.h"

#include <optional>
#include <string>

namespace dwell::bench {

// One task on one shape.
struct MatrixRow {
    std::string shape;
    std::string task;
    MatrixTask::Kind kind = MatrixTask::Command;
    std::optional<TaskCost> tenth; // on a tenth of the input
    TaskCost cost;
    TaskCost floor; // on next to no input
};

void printSlowest(const std::string& heading, std::vector<MatrixRow> rows, std::size_t most);
// The worst of all shapes, and whatever misses a target.
void printRankings(const std::vector<MatrixRow>& rows);

} // namespace dwell::bench
