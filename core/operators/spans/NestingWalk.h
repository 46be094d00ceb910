#pragma once

#include "core/base/Error.h"
#include "core/lanes/LaneQueries.h"
#include "core/operators/spans/Lateness.h"

namespace dwell {

// One track during part of the selected range. Times in the pieces add up to those in the whole.
struct TrackPiece {
    TrackId track{};
    TimeRange range;
    bool isFirst = true;
};

// The selected tracks of zones, in order, as up to one list for each worker with about as many zones in each.
std::vector<std::vector<TrackPiece>> shareZones(const Snapshot& data, const Selection& selection);

struct WalkedZone {
    Event event;
    bool hasTimeliness = true;
    bool isOpen = false;
};

// The zones of one lane that overlap a range, finished or not, in order.
class ZoneCursor {
public:
    ZoneCursor(const Snapshot& data, const Selection& selection, LaneId lane, TimeRange range)
        : m_data{data},
          m_selection{selection},
          m_lane{lane},
          m_left{overlapping(data, lane, range)},
          m_open{data.openSpansOf(lane)}
    {
    }

    // Takes the next zone, if it ends no later than `end`.
    [[gnu::always_inline]] bool takeEndingBy(Nanos end, WalkedZone& zone, const std::stop_token& stop)
    {
        while (m_next == m_last && m_left.first < m_left.last)
            refill(stop);
        const bool hasFinished = m_next < m_last;
        if (!m_open.empty() && (!hasFinished || m_open.front().start < m_events->starts[m_next]))
            return takeOpen(end, zone);
        if (!hasFinished || m_events->ends[m_next] > end)
            return false;
        const std::size_t index = m_next++;
        zone = {(*m_events)[index], !m_selection.timeliness || m_hasTimeliness[index]};
        return true;
    }

private:
    bool takeOpen(Nanos end, WalkedZone& zone);
    void refill(const std::stop_token& stop);

    const Snapshot& m_data;
    const Selection& m_selection;
    LaneId m_lane;
    IndexRange m_left;
    std::span<const Event> m_open;
    std::shared_ptr<const Events> m_events;
    std::vector<bool> m_hasTimeliness;
    std::size_t m_next = 0;
    std::size_t m_last = 0;
};

// Visits zones depth first. visitor.enter(zone, the parent's context) returns the zone's context, and
// visitor.leave(zone, its context, the piece, self time in that) follows its children. The outermost get the
// context `root`, and those whose parent was not recorded `orphan`. Zones that only touch the piece come too.
template <typename Visitor, typename Context>
class NestingWalk {
public:
    NestingWalk(Visitor& visitor, Context root, Context orphan, const std::stop_token& stop)
        : m_visitor{visitor}, m_root{root}, m_orphan{orphan}, m_stop{stop}
    {
    }

    void run(const Snapshot& data, const Selection& selection, const TrackPiece& piece)
    {
        m_piece = piece;
        // A zone without duration may stand at the very end of its parent.
        m_reach = {piece.range.begin - (piece.isFirst ? 0 : 1), piece.range.end};
        m_cursors.clear();
        for (const LaneId lane : data.lanesOf(piece.track))
            m_cursors.emplace_back(data, selection, lane, m_reach);
        for (std::size_t depth = 0; depth < m_cursors.size(); ++depth)
            visitLevel(depth, AllTime, depth == 0 ? m_root : m_orphan);
    }

private:
    // Returns the time of the parent's children in the piece.
    Nanos visitLevel(std::size_t depth, TimeRange parent, const Context& context)
    {
        const bool isDeepest = depth + 1 == m_cursors.size();
        Nanos childTime = 0;
        for (WalkedZone zone; m_cursors[depth].takeEndingBy(parent.end, zone, m_stop);) {
            if (!m_reach.overlaps(zone.event.range()))
                continue;
            const bool isChild = zone.event.start >= parent.begin;
            const Context own = m_visitor.enter(zone, isChild ? context : m_orphan);
            const Nanos time = zone.event.range().clippedTo(m_piece.range).length();
            m_visitor.leave(zone, own, m_piece,
                            time - (isDeepest ? 0 : visitLevel(depth + 1, zone.event.range(), own)));
            childTime += isChild ? time : 0;
        }
        return childTime;
    }

    Visitor& m_visitor;
    Context m_root;
    Context m_orphan;
    const std::stop_token& m_stop;
    TrackPiece m_piece;
    TimeRange m_reach;
    std::vector<ZoneCursor> m_cursors;
};

} // namespace dwell
