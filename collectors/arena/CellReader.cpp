#include "collectors/arena/CellReader.h"

#include <tuple>
#include <utility>

namespace dwell {
namespace {

constexpr std::uint32_t CellSize = sizeof(dwell_cell);

std::uint32_t blockAfter(const Arena& arena, std::uint32_t position)
{
    return load(arena.at<dwell_block>(dwell_block_at(position) * DWELL_BLOCK_SIZE).next);
}

} // namespace

bool CellReader::findNewCells(const Arena& arena, const dwell_slot& slot)
{
    const std::uint32_t count = load(slot.cell_count);
    while (m_cells.size() < std::min<std::size_t>(count, DWELL_MOST_CELLS)) {
        std::uint32_t position = m_cells.empty() ? 0 : m_cells.back().position + CellSize;
        if (position % DWELL_BLOCK_SIZE == 0) {
            const std::uint32_t block =
                m_cells.empty() ? load(slot.first_cell_block) : blockAfter(arena, position);
            if (!arena.isPosition(block))
                return false;
            position = dwell_block_at(block) * DWELL_BLOCK_SIZE + CellSize;
        }
        m_cells.push_back({position});
    }
    return m_cells.size() == count;
}

bool CellReader::poll(Arena& arena, const dwell_slot& slot,
                      const std::function<void(const CellChange&)>& visit)
{
    constexpr std::uint64_t MostBelievable = std::uint64_t{1} << 44;
    bool isSound = findNewCells(arena, slot);
    for (Seen& seen : m_cells) {
        dwell_cell& cell = arena.at<dwell_cell>(seen.position);
        const std::uint64_t count = load(cell.count);
        if (count == seen.count && load(cell.sum) == seen.sum)
            continue;
        const std::uint64_t sum = load(cell.sum);
        const std::uint64_t calls = count - std::exchange(seen.count, count);
        if (calls > MostBelievable) {
            isSound = false;
            continue;
        }

        // A call that races with this may leave its value in one interval and its count in the next. The
        // interval then has no extremes of its own, and those of the last one include that value.
        const MetricFigures empty;
        MetricFigures figures{std::int64_t(calls), std::int64_t(sum - std::exchange(seen.sum, sum)),
                              __atomic_exchange_n(&cell.min, empty.min, __ATOMIC_ACQ_REL),
                              __atomic_exchange_n(&cell.max, empty.max, __ATOMIC_ACQ_REL)};
        const bool hasMin = figures.min != empty.min || figures.max == empty.min;
        const bool hasMax = figures.max != empty.max || figures.min == empty.max;
        std::tie(figures.min, figures.max) = std::pair<Value, Value>{
            std::minmax({hasMin ? figures.min : seen.min, hasMax ? figures.max : seen.max})};
        seen.min = figures.min;
        seen.max = figures.max;
        visit({load(cell.site), load(cell.index), figures});
    }
    return isSound;
}

void freeCells(Arena& arena, dwell_slot& slot)
{
    std::uint32_t block = __atomic_exchange_n(&slot.first_cell_block, 0, __ATOMIC_ACQ_REL);
    for (int left = DWELL_MOST_CELLS / 64; left > 0 && arena.isPosition(block); --left)
        arena.freeBlockAt(std::exchange(block, blockAfter(arena, block)));
}

} // namespace dwell
