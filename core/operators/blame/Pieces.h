#pragma once

#include "core/lanes/LaneQueries.h"

namespace dwell {

// A share from nothing to all. It is an integer so that sums of shares come back to exactly zero.
using Level = std::int32_t;
constexpr Level Full = 1 << 12;

struct Piece {
    TimeRange range;
    Level level = Full;
};

// A step function: in order, disjoint, and zero between its pieces.
using Pieces = std::vector<Piece>;

// Leaves out what is empty, and joins neighbours with the same level.
inline void append(Pieces& pieces, TimeRange range, Level level = Full)
{
    if (range.isEmpty() || level <= 0)
        return;
    if (!pieces.empty() && pieces.back().range.end == range.begin && pieces.back().level == level)
        pieces.back().range.end = range.end;
    else
        pieces.push_back({range, level});
}

// Of the ranges' parts in the window. They must be in order and disjoint.
Pieces piecesOf(std::span<const TimeRange> ranges, TimeRange window);

// These work moment by moment, and results stay between zero and Full.
Pieces sumOf(Pieces one, const Pieces& other);
Pieces leastOf(const Pieces& one, const Pieces& other);
Pieces without(Pieces one, const Pieces& other);

// The level's integral, where Full counts as one.
double amountOf(const Pieces& pieces);

// Looks up levels at times that never go back.
class LevelWalk {
public:
    explicit LevelWalk(const Pieces& pieces) : m_rest{pieces} {}

    Level at(Nanos time)
    {
        while (!m_rest.empty() && m_rest.front().range.end <= time)
            m_rest = m_rest.subspan(1);
        return !m_rest.empty() && m_rest.front().range.begin <= time ? m_rest.front().level : 0;
    }

private:
    std::span<const Piece> m_rest;
};

// Reads a track window by window, open spans included, and decodes each chunk once.
class TrackCursor {
public:
    struct Item {
        TimeRange range;
        Value value = NoValue;
        Value firstField = 0;
    };

    static constexpr std::size_t Lookahead = 32;

    TrackCursor(const Snapshot& data, TrackId track, Nanos from);

    // A window that ends here holds a few hundred of its events at most.
    Nanos horizon();
    // The events that start before `end` and reach beyond the last window. They last until the next call.
    std::span<const Item> take(Nanos end);
    // The same as a step function: spans are Full, and amounts of time are spread evenly.
    Pieces takePieces(TimeRange window);
    // What the next window will take, and at least Lookahead events beyond the horizon.
    std::span<const Item> upcoming() const { return std::span{m_items}.subspan(m_next); }
    // The first event after the last window.
    const Item* next() const { return m_next < m_items.size() ? &m_items[m_next] : nullptr; }

private:
    bool readChunk();

    const Snapshot* m_data;
    LaneId m_lane;
    std::int64_t m_unread;
    bool m_isAtEnd = false;
    std::vector<Item> m_items;
    std::size_t m_next = 0;
};

} // namespace dwell
