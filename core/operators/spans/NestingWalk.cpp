#include "core/operators/spans/NestingWalk.h"

#include "core/base/Parallel.h"
#include "core/operators/spans/SpanSearch.h"

namespace dwell {

std::vector<std::vector<TrackPiece>> shareZones(const Snapshot& data, const Selection& selection)
{
    constexpr std::int64_t FewestInShare = 200;
    // Where a piece ends changes no result, so an estimate there omits nothing.
    const Snapshot quiet = data.afresh();
    const TimeRange range = selection.rangeOrAll();
    struct Load {
        TrackId track{};
        std::int64_t count = 0;
        LaneId fullestLane{};
        IndexRange fullest;
    };
    std::vector<Load> loads;
    std::int64_t total = 0;
    for (const TrackId track : selectedTracks(data, selection, Role::Zones)) {
        Load& load = loads.emplace_back(Load{track});
        for (const LaneId lane : data.lanesOf(track)) {
            const IndexRange indexes = startingIn(quiet, lane, range);
            load.count += indexes.size();
            if (indexes.size() > load.fullest.size())
                std::tie(load.fullestLane, load.fullest) = std::pair{lane, indexes};
        }
        total += load.count;
    }

    const std::int64_t size = std::max(total / std::int64_t(workerCount()) + 1, FewestInShare);
    std::vector<std::vector<TrackPiece>> shares(1);
    std::int64_t before = 0;
    for (const Load& load : loads) {
        shares.back().push_back({load.track, range});
        for (std::int64_t cut = 0; (cut = std::ssize(shares) * size - before) < load.count;) {
            const auto passed = std::int64_t(double(cut) / double(load.count) * double(load.fullest.size()));
            TimeRange& earlier = shares.back().back().range;
            earlier.end = std::clamp(eventAt(quiet, load.fullestLane, load.fullest.first + passed).start,
                                     std::min(earlier.begin + 1, range.end), range.end);
            shares.push_back({{load.track, {earlier.end, range.end}, false}});
        }
        before += load.count;
    }
    for (std::vector<TrackPiece>& share : shares)
        std::erase_if(share, [](const TrackPiece& piece) { return piece.range.isEmpty(); });
    return shares;
}

bool ZoneCursor::takeOpen(Nanos end, WalkedZone& zone)
{
    if (m_open.front().end > end)
        return false;
    const Event open = std::exchange(m_open, m_open.subspan(1)).front();
    zone = {open, hasTimeliness(m_selection, deadlineOf(m_data, m_selection, open.name), open.duration()),
            true};
    return true;
}

void ZoneCursor::refill(const std::stop_token& stop)
{
    throwIfStopped(stop);
    const std::int64_t base = m_left.first - m_left.first % std::int64_t{ChunkSize};
    m_next = std::size_t(m_left.first - base);
    m_last = std::min(std::size_t(m_left.last - base), ChunkSize);
    m_events = chunkAt(m_data, m_lane, base, Reuse::Unlikely);
    m_left.first = base + std::int64_t(m_last);
    if (!m_events)
        m_next = m_last;
    else if (m_selection.timeliness)
        m_hasTimeliness = timelinessIn(m_data, m_selection, m_lane, {*m_events, m_next, m_last, base});
}

} // namespace dwell
