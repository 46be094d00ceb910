#include "core/operators/blame/Pieces.h"

#include <cmath>
#include <utility>

namespace dwell {
namespace {

template <typename Combine>
Pieces overlay(std::span<const Piece> one, std::span<const Piece> other, Combine combine)
{
    // The level that holds from `time`, and until when.
    const auto stepOf = [](std::span<const Piece>& pieces, Nanos time) {
        if (!pieces.empty() && pieces.front().range.end <= time)
            pieces = pieces.subspan(1);
        if (pieces.empty())
            return std::pair{0, Forever};
        const auto [range, level] = pieces.front();
        return range.begin <= time ? std::pair{level, range.end} : std::pair{0, range.begin};
    };
    Pieces result;
    result.reserve(one.size() + other.size());
    for (Nanos time = -Forever; time < Forever;) {
        const auto [level, end] = stepOf(one, time);
        const auto [otherLevel, otherEnd] = stepOf(other, time);
        append(result, {time, std::min(end, otherEnd)}, combine(level, otherLevel));
        time = std::min(end, otherEnd);
    }
    return result;
}

} // namespace

Pieces piecesOf(std::span<const TimeRange> ranges, TimeRange window)
{
    Pieces pieces;
    for (auto range = std::ranges::upper_bound(ranges, window.begin, {}, &TimeRange::end);
         range != ranges.end() && range->begin < window.end; ++range)
        append(pieces, range->clippedTo(window));
    return pieces;
}

Pieces sumOf(Pieces one, const Pieces& other)
{
    if (other.empty())
        return one;
    return one.empty()
               ? other
               : overlay(one, other, [](Level left, Level right) { return std::min(left + right, Full); });
}

Pieces leastOf(const Pieces& one, const Pieces& other)
{
    if (one.empty() || other.empty())
        return {};
    return overlay(one, other, [](Level left, Level right) { return std::min(left, right); });
}

Pieces without(Pieces one, const Pieces& other)
{
    if (one.empty() || other.empty())
        return one;
    return overlay(one, other, std::minus{});
}

double amountOf(const Pieces& pieces)
{
    double sum = 0;
    for (const auto& [range, level] : pieces)
        sum += double(range.length()) * level;
    return sum / Full;
}

TrackCursor::TrackCursor(const Snapshot& data, TrackId track, Nanos from)
    : m_data{&data},
      m_lane{data.lanesOf(track).front()},
      m_unread{from <= data.lane(m_lane).total.start ? 0 : firstOverlapping(data, m_lane, from)}
{
}

bool TrackCursor::readChunk()
{
    if (m_isAtEnd)
        return false;
    m_items.erase(m_items.begin(), m_items.begin() + std::ptrdiff_t(std::exchange(m_next, 0)));
    constexpr auto ChunkEvents = std::int64_t{ChunkSize};
    const std::int64_t count = m_data->lane(m_lane).total.count;
    const IndexRange part{m_unread, std::min(count, (m_unread / ChunkEvents + 1) * ChunkEvents)};
    const auto add = [&](const Slice& slice) {
        const Events& events = slice.events;
        for (std::size_t index = slice.first; index < slice.last; ++index)
            m_items.push_back(
                {{events.starts[index], events.ends[index]}, events.value(index), events.field(0, index)});
    };
    scan(*m_data, m_lane, part, add, Reuse::Unlikely);
    m_unread = part.last;
    m_isAtEnd = m_unread >= count;
    for (const Event& open : m_isAtEnd ? m_data->openSpansOf(m_lane) : std::span<const Event>{}) {
        const Nanos free = m_items.empty() ? -Forever : m_items.back().range.end;
        m_items.push_back({open.range().clippedTo({free, Forever}), open.value});
    }
    return true;
}

Nanos TrackCursor::horizon()
{
    constexpr std::size_t Ahead = 512;
    while (m_next + Ahead + Lookahead >= m_items.size()) {
        if (!readChunk())
            return Forever;
    }
    return m_items[m_next + Ahead].range.begin;
}

std::span<const TrackCursor::Item> TrackCursor::take(Nanos end)
{
    while ((m_items.empty() || m_items.back().range.begin < end) && readChunk()) {
    }
    const auto first = m_items.begin() + std::ptrdiff_t(m_next);
    const auto last = std::partition_point(first, m_items.end(),
                                           [end](const Item& item) { return item.range.begin < end; });
    m_next = std::size_t(last - m_items.begin()) - (last != first && last[-1].range.end > end ? 1 : 0);
    return {first, last};
}

Pieces TrackCursor::takePieces(TimeRange window)
{
    const bool isAmounts = m_data->shapeOf(m_lane) == Shape::Amounts;
    const std::span<const Item> items = take(window.end);
    Pieces pieces;
    pieces.reserve(items.size());
    for (const Item& item : items) {
        const auto length = double(std::max<Nanos>(item.range.length(), 1));
        append(pieces, item.range.clippedTo(window),
               isAmounts ? Level(std::lround(std::clamp(double(item.value) / length, 0.0, 1.0) * Full))
                         : Full);
    }
    return pieces;
}

} // namespace dwell
