#include "core/lanes/Outlines.h"

#include <span>
#include <utility>

namespace dwell {
namespace {

// With fewer cells than this, one halving of the width cannot pass MostCells.
constexpr std::size_t EnoughCells = 42;

struct Cuts {
    std::vector<std::size_t> ends; // one past the last item of each cell
    Nanos widest = 0;              // among cells of several items
};

Cuts cutAt(Nanos width, std::span<const Nanos> starts, std::span<const Nanos> ends)
{
    Cuts cuts;
    for (std::size_t first = 0; first < starts.size(); first = cuts.ends.back()) {
        const Nanos limit = starts[first] + width;
        std::size_t last = first;
        for (const std::size_t stride : {8, 1}) {
            while (last + stride < ends.size() && ends[last + stride] <= limit)
                last += stride;
        }
        if (last > first)
            cuts.widest = std::max(cuts.widest, ends[last] - starts[first]);
        cuts.ends.push_back(last + 1);
    }
    return cuts;
}

// Narrows the cells until there are enough. A reader then opens a child only when that child fills dozens of
// pixels, however bursty it is, and that bounds the children opened per screen.
std::vector<std::size_t> cutIntoCells(std::span<const Nanos> starts, std::span<const Nanos> ends)
{
    Cuts cuts = cutAt((ends.back() - starts.front()) / 48 + 1, starts, ends);
    while (cuts.ends.size() < EnoughCells && cuts.widest > 0)
        cuts = cutAt(cuts.widest / 2, starts, ends);
    return std::move(cuts.ends);
}

} // namespace

Outline outlineOf(const Events& events, Shape shape)
{
    std::vector<Summary> cells;
    std::size_t first = 0;
    for (const std::size_t last : cutIntoCells(events.starts, events.ends))
        cells.push_back(summaryOf(events, std::exchange(first, last), last, shape));
    return outlineFromCells(std::move(cells));
}

Outline outlineOf(const Page& page)
{
    std::vector<const Summary*> parts;
    std::vector<Nanos> starts;
    std::vector<Nanos> ends;
    for (const Outline& child : page) {
        for (const Summary& cell : child.cells) {
            parts.push_back(&cell);
            starts.push_back(cell.start);
            ends.push_back(cell.end);
        }
    }
    std::vector<Summary> cells;
    std::size_t next = 0;
    for (const std::size_t last : cutIntoCells(starts, ends)) {
        for (cells.emplace_back(); next < last; ++next)
            cells.back().extend(*parts[next]);
    }
    return outlineFromCells(std::move(cells));
}

Outline outlineFromCells(std::vector<Summary> cells)
{
    Outline outline;
    for (const Summary& cell : cells) {
        outline.total.extend(cell);
        if (cell.count > 1)
            outline.widestCell = std::max(outline.widestCell, cell.range().length());
    }
    outline.cells = std::move(cells);
    return outline;
}

} // namespace dwell
