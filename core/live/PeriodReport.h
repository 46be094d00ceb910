#pragma once

#include "core/lanes/Snapshot.h"
#include "core/model/Controls.h"
#include "core/model/Table.h"

namespace dwell {

// With the columns of `dwell report`. A row that once had data stays.
struct PeriodFigures {
    Table metrics;
    Table nodes; // the sum of each metric node's rows
    Table buckets;
    Table requests;
    Table zones;
    std::vector<std::string> notes;
};

// Top holds groups, groups hold nodes and zones, and those hold rows. Nodes without a group are under
// "Metrics" or "Requests", and zones under "Zones".
struct TreeLine {
    int depth = 0;
    std::string label;
    std::string key; // stays the same from period to period
    // What switching or resetting it applies to. A row has its node's.
    std::vector<ControlTarget> targets;
    bool isOff = false;
    std::int64_t sampling = 1;
    bool hasChildren = false;

    // Where its period and cumulative figures are, if it has any.
    Table PeriodFigures::* table = nullptr;
    std::size_t row = 0;
};

struct PeriodReport {
    TimeRange range;
    bool isLast = false;
    ControlState controls; // at the period's end
    // Except for buckets, the tables of these two have the same rows in the same order.
    PeriodFigures period;
    PeriodFigures cumulative;   // since the start, or the row's last reset
    std::vector<TreeLine> tree; // each line is followed by those below it
};

// Fills in the tree from the rest.
void growTree(const Snapshot& data, PeriodReport& report);

} // namespace dwell
