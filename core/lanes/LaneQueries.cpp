#include "core/lanes/LaneQueries.h"

namespace dwell {
namespace {

constexpr auto ChunkEvents = std::int64_t{ChunkSize};
constexpr auto Children = std::int64_t{FanOut};

enum class Step { Next, Descend, Stop };

std::shared_ptr<const Events> chunkOf(const Snapshot& data, LaneId lane, std::int64_t base,
                                      Reuse reuse = Reuse::Likely)
{
    const std::int64_t count = std::min(ChunkEvents, data.lane(lane).total.count - base);
    return data.store().chunk(lane, base / ChunkEvents, std::size_t(count), reuse);
}

// Goes through a lane in order. onChild(outline, indexes) says whether to look inside a child, and
// onChunk(indexes) gets the chunks reached, among them the last, partly filled one, which has no outline.
template <typename OnChild, typename OnChunk>
class Walk {
public:
    Walk(const Snapshot& data, LaneId lane, OnChild onChild, OnChunk onChunk)
        : m_data{data}, m_lane{lane}, m_onChild{onChild}, m_onChunk{onChunk}
    {
    }

    // The digits of the count, in base FanOut, are the sizes of the partly filled page at each level.
    void run()
    {
        const std::int64_t count = m_data.lane(m_lane).total.count;
        int level = 1;
        std::int64_t childSize = ChunkEvents;
        for (; count / childSize >= Children; childSize *= Children)
            ++level;
        std::int64_t first = 0;
        for (; level >= 1; --level, childSize /= Children) {
            const std::int64_t childCount = (count - first) / childSize;
            if (childCount > 0 && !visitPage(level, first, childSize, childCount))
                return;
            first += childCount * childSize;
        }
        if (first < count)
            m_onChunk(IndexRange{first, count});
    }

private:
    bool visitPage(int level, std::int64_t first, std::int64_t childSize, std::int64_t childCount)
    {
        const auto page =
            m_data.store().page(m_lane, level, first / childSize / Children, std::size_t(childCount));
        for (std::int64_t child = 0; child < childCount; ++child, first += childSize) {
            const IndexRange indexes{first, first + childSize};
            Step step = m_onChild((*page)[std::size_t(child)], indexes);
            if (step == Step::Descend && level == 1)
                step = m_onChunk(indexes);
            else if (step == Step::Descend && !visitPage(level - 1, first, childSize / Children, Children))
                step = Step::Stop;
            if (step == Step::Stop)
                return false;
        }
        return true;
    }

    const Snapshot& m_data;
    LaneId m_lane;
    OnChild m_onChild;
    OnChunk m_onChunk;
};

IndexRange intersection(IndexRange left, IndexRange right)
{
    return {std::max(left.first, right.first), std::min(left.last, right.last)};
}

// Like Walk, but only through what has events in `wanted`; onChunk gets those alone.
template <typename OnChild, typename OnChunk>
void walkIndexes(const Snapshot& data, LaneId lane, IndexRange wanted, OnChild onChild, OnChunk onChunk)
{
    if (wanted.first >= wanted.last)
        return;
    const auto filterChild = [&](const Outline& child, IndexRange indexes) {
        if (indexes.first >= wanted.last)
            return Step::Stop;
        return indexes.last <= wanted.first ? Step::Next : onChild(child, indexes);
    };
    const auto filterChunk = [&](IndexRange indexes) {
        if (indexes.first < wanted.last)
            onChunk(intersection(indexes, wanted));
        return Step::Next;
    };
    Walk{data, lane, filterChild, filterChunk}.run();
}

std::size_t firstStartingFrom(const Events& events, std::size_t count, Nanos time)
{
    const auto begin = events.starts.begin();
    return std::size_t(std::lower_bound(begin, begin + std::ptrdiff_t(count), time) - begin);
}

std::size_t firstOverlapping(const Events& events, std::size_t count, Nanos time)
{
    const std::size_t index = firstStartingFrom(events, count, time);
    return index > 0 && events.ends[index - 1] > time ? index - 1 : index;
}

std::int64_t bisect(const Snapshot& data, LaneId lane, Nanos time,
                    std::size_t (*inChunk)(const Events&, std::size_t, Nanos))
{
    const Summary& total = data.lane(lane).total;
    if (time <= total.start || time > total.end)
        return time <= total.start ? 0 : total.count;
    std::int64_t found = total.count;
    const auto onChild = [&](const Outline& child, IndexRange indexes) {
        if (child.total.start < time)
            return child.total.end < time ? Step::Next : Step::Descend;
        found = indexes.first;
        return Step::Stop;
    };
    const auto onChunk = [&](IndexRange indexes) {
        const auto count = std::size_t(indexes.last - indexes.first);
        found = indexes.first + std::int64_t(inChunk(*chunkOf(data, lane, indexes.first), count, time));
        return Step::Stop;
    };
    Walk{data, lane, onChild, onChunk}.run();
    return found;
}

Summary totalOf(const Snapshot& data, LaneId lane, IndexRange wanted)
{
    if (wanted.first == 0 && wanted.last == data.lane(lane).total.count)
        return data.lane(lane).total;
    Summary total;
    const auto onChild = [&](const Outline& child, IndexRange indexes) {
        if (indexes.first < wanted.first || indexes.last > wanted.last)
            return Step::Descend;
        total.extend(child.total);
        return Step::Next;
    };
    const auto onChunk = [&](IndexRange indexes) {
        scan(data, lane, indexes, [&](const Slice& slice) {
            total.extend(summaryOf(slice.events, slice.first, slice.last, data.shapeOf(lane)));
        });
    };
    walkIndexes(data, lane, wanted, onChild, onChunk);
    return total;
}

// Merges what starts within one grain. The grid is absolute, so the picture holds still while panning.
class CellMerger {
public:
    explicit CellMerger(Nanos grain) : m_grain{grain} {}

    Nanos endOfGrainAt(Nanos time)
    {
        if (time >= m_grainEnd + m_grain)
            m_grainEnd = time - (time % m_grain + m_grain) % m_grain;
        if (time >= m_grainEnd)
            m_grainEnd += m_grain;
        return m_grainEnd;
    }

    void add(const Summary& cell)
    {
        if (cell.start < m_openUntil && cell.longest <= m_grain) {
            m_cells.back().extend(cell);
            return;
        }
        m_cells.push_back(cell);
        m_openUntil = endOfGrainAt(cell.start);
    }

    void add(const Events& events, std::size_t first, std::size_t last, Shape shape)
    {
        while (first < last) {
            const Nanos limit = endOfGrainAt(events.starts[first]);
            std::size_t next = first + 1;
            while (next < last && events.starts[next] < limit)
                ++next;
            if (next > first + 1 && events.duration(next - 1) > m_grain)
                --next;
            add(summaryOf(events, first, next, shape));
            first = next;
        }
    }

    std::vector<Summary> take() { return std::move(m_cells); }

private:
    Nanos m_grain;
    Nanos m_grainEnd = -Forever;
    Nanos m_openUntil = -Forever;
    std::vector<Summary> m_cells;
};

bool touches(const Summary& cell, TimeRange range)
{
    // The last event of a cell may be a point at its very end.
    return cell.count == 1 ? range.overlaps(cell.range()) : cell.start < range.end && cell.end >= range.begin;
}

} // namespace

std::vector<Summary> summarize(const Snapshot& data, LaneId lane, TimeRange range, Nanos grain)
{
    grain = std::clamp<Nanos>(grain, 1, Forever / WidestCellInGrains);
    const Summary& total = data.lane(lane).total;
    if (total.count == 0 || !touches(total, range))
        return {};
    if (total.range().length() <= grain)
        return {total};

    CellMerger merger{grain};
    const auto onChild = [&](const Outline& child, IndexRange) {
        if (!touches(child.total, range))
            return child.total.start >= range.end ? Step::Stop : Step::Next;
        if (child.total.range().length() <= grain) {
            merger.add(child.total);
            return Step::Next;
        }
        if (child.widestCell > (WidestCellInGrains - 1) * grain)
            return Step::Descend;
        for (const Summary& cell : child.cells) {
            if (touches(cell, range))
                merger.add(cell);
        }
        return child.total.end >= range.end ? Step::Stop : Step::Next;
    };
    const auto onChunk = [&](IndexRange indexes) {
        const auto events = chunkOf(data, lane, indexes.first);
        const auto count = std::size_t(indexes.last - indexes.first);
        merger.add(*events, firstOverlapping(*events, count, range.begin),
                   firstStartingFrom(*events, count, range.end), data.shapeOf(lane));
        return events->ends[count - 1] >= range.end ? Step::Stop : Step::Next;
    };
    Walk{data, lane, onChild, onChunk}.run();
    return merger.take();
}

Summary totalIn(const Snapshot& data, LaneId lane, TimeRange range)
{
    return totalOf(data, lane, startingIn(data, lane, range));
}

std::int64_t firstStartingFrom(const Snapshot& data, LaneId lane, Nanos time)
{
    return bisect(data, lane, time, firstStartingFrom);
}

std::int64_t firstOverlapping(const Snapshot& data, LaneId lane, Nanos time)
{
    return bisect(data, lane, time, firstOverlapping);
}

IndexRange startingIn(const Snapshot& data, LaneId lane, TimeRange range)
{
    if (range.isEmpty())
        return {};
    return {firstStartingFrom(data, lane, range.begin), firstStartingFrom(data, lane, range.end)};
}

IndexRange overlapping(const Snapshot& data, LaneId lane, TimeRange range)
{
    if (range.isEmpty())
        return {};
    return {firstOverlapping(data, lane, range.begin), firstStartingFrom(data, lane, range.end)};
}

Event eventAt(const Snapshot& data, LaneId lane, std::int64_t index)
{
    return (*chunkOf(data, lane, index - index % ChunkEvents))[std::size_t(index % ChunkEvents)];
}

std::string textAt(const Snapshot& data, LaneId lane, std::int64_t index)
{
    return std::string{
        chunkOf(data, lane, index - index % ChunkEvents)->text(std::size_t(index % ChunkEvents))};
}

std::optional<std::int64_t> longestIn(const Snapshot& data, LaneId lane, TimeRange range)
{
    const IndexRange indexes = overlapping(data, lane, range);
    const Nanos longest = totalOf(data, lane, indexes).longest;
    for (const IndexRange& part : mayLastAtLeast(data, lane, indexes, longest)) {
        const std::int64_t base = part.first - part.first % ChunkEvents;
        const auto events = chunkOf(data, lane, base);
        for (std::int64_t index = part.first; index < part.last; ++index) {
            if (events->duration(std::size_t(index - base)) == longest)
                return index;
        }
    }
    return std::nullopt;
}

void scan(const Snapshot& data, LaneId lane, IndexRange indexes,
          const std::function<void(const Slice&)>& visit, Reuse reuse)
{
    indexes = intersection(indexes, {0, data.lane(lane).total.count});
    while (indexes.first < indexes.last) {
        const std::int64_t base = indexes.first - indexes.first % ChunkEvents;
        const std::int64_t last = std::min(indexes.last, base + ChunkEvents);
        visit({*chunkOf(data, lane, base, reuse), std::size_t(indexes.first - base), std::size_t(last - base),
               base});
        indexes.first = last;
    }
}

std::vector<IndexRange> mayLastAtLeast(const Snapshot& data, LaneId lane, IndexRange indexes, Nanos duration)
{
    std::vector<IndexRange> parts;
    if (duration <= 0) {
        for (; indexes.first < indexes.last; indexes.first = parts.back().last)
            parts.push_back(intersection(indexes, {0, (indexes.first / ChunkEvents + 1) * ChunkEvents}));
    } else if (data.lane(lane).total.longest >= duration) {
        walkIndexes(
            data, lane, indexes,
            [&](const Outline& child, IndexRange) {
                return child.total.longest >= duration ? Step::Descend : Step::Next;
            },
            [&](IndexRange part) { parts.push_back(part); });
    }
    return parts;
}

} // namespace dwell
