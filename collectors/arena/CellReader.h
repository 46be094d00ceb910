#pragma once

#include "collectors/arena/Arena.h"
#include "core/model/Metrics.h"

#include <functional>

namespace dwell {

struct CellChange {
    std::uint64_t site = 0;
    std::uint64_t index = 0;
    MetricFigures figures;
};

// Polls one thread's metric cells.
class CellReader {
public:
    // Visits what each cell has gained since the last poll. Returns false if the cells are damaged.
    bool poll(Arena& arena, const dwell_slot& slot, const std::function<void(const CellChange&)>& visit);

private:
    struct Seen {
        std::uint32_t position = 0;
        std::uint64_t count = 0;
        std::uint64_t sum = 0;
        std::int64_t min = 0; // in the last interval that had calls
        std::int64_t max = 0;
    };

    bool findNewCells(const Arena& arena, const dwell_slot& slot);

    std::vector<Seen> m_cells;
};

// Of a slot whose thread has died.
void freeCells(Arena& arena, dwell_slot& slot);

} // namespace dwell
