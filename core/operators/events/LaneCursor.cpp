#include "core/operators/events/LaneCursor.h"

#include "core/base/Error.h"
#include "core/operators/Ranges.h"
#include "core/operators/spans/Lateness.h"
#include "core/operators/spans/RequestStatistics.h"
#include "core/operators/spans/SpanWindows.h"

#include <numeric>
#include <set>
#include <utility>

namespace dwell {
namespace {

bool holdsZonesOrFrames(const Track& track)
{
    return track.role == Role::Zones || track.role == Role::Frames;
}

bool mayHoldPicked(const Track& track, const Selection& selection)
{
    if (isOfRequests(track.role) || track.role == Role::Frames)
        return !selection.tag && track.name == selection.zone.value_or(track.name);
    return track.thread || !selection.picksSpans();
}

std::vector<IndexRange> partsToRead(const Reading& reading, LaneId lane, const Track& track, Nanos endsFrom)
{
    const Snapshot& data = reading.data;
    TimeRange range = reading.selection.rangeOrAll();
    // Such a mark stands after what it describes.
    if (track.role == Role::LooseRequests)
        range.end = Forever;
    IndexRange indexes = startingIn(data, lane, range);
    if (endsFrom > range.begin)
        indexes.first = std::max(indexes.first, firstOverlapping(data, lane, endsFrom - 1));
    if (indexes.size() == 0)
        return {};
    return mayLastAtLeast(data, lane, indexes,
                          holdsZonesOrFrames(track) ? shortestSelected(data, reading.selection) : 0);
}

} // namespace

std::vector<TrackId> tracksIn(const Snapshot& data, const Selection& selection)
{
    std::set<Role> roles;
    for (const Track& track : data.catalog().tracks)
        roles.insert(track.role);
    std::vector<TrackId> tracks;
    for (const Role role : roles)
        std::ranges::copy_if(selectedTracks(data, selection, role), std::back_inserter(tracks),
                             [&](TrackId id) { return mayHoldPicked(data.track(id), selection); });
    std::ranges::sort(tracks);
    return tracks;
}

LaneCursor::LaneCursor(const Reading& reading, LaneId lane, Nanos endsFrom)
    : m_reading{reading},
      m_lane{lane},
      m_depth{reading.data.lane(lane).depth},
      m_track{reading.data.track(reading.data.lane(lane).track)},
      m_holdsSpans{holdsZonesOrFrames(m_track)},
      m_parts{partsToRead(reading, lane, m_track, endsFrom)},
      m_sieve{reading.data, reading.selection, lane, m_holdsSpans ? m_parts.size() : 0}
{
}

bool LaneCursor::load()
{
    constexpr std::size_t MostReused = 2;
    m_picked.clear();
    m_place = 0;
    while (m_picked.empty() && m_nextPart < m_parts.size()) {
        throwIfStopped(m_reading.stop);
        const IndexRange part = m_parts[m_nextPart++];
        if (m_reading.onRead)
            m_reading.onRead(part.size());
        if (!m_sieve.mayHold(part))
            continue;
        m_events = chunkAt(m_reading.data, m_lane, part.first,
                           m_parts.size() <= MostReused ? m_reading.ofShortReads : Reuse::Unlikely);
        const std::int64_t base = part.first - part.first % std::int64_t{ChunkSize};
        if (m_events)
            pick({*m_events, std::size_t(part.first - base), std::size_t(part.last - base), base});
    }
    if (m_picked.empty() && !std::exchange(m_hasReachedOpenSpans, true))
        loadOpenSpans();
    return !m_picked.empty();
}

void LaneCursor::loadOpenSpans()
{
    const std::span<const Event> spans = m_reading.data.openSpansOf(m_lane);
    const auto placeOf = [spans](Nanos time) {
        return std::size_t(std::ranges::lower_bound(spans, time, {}, &Event::start) - spans.begin());
    };
    const std::size_t first = placeOf(m_reading.selection.rangeOrAll().begin);
    const std::size_t last = placeOf(m_reading.selection.rangeOrAll().end);
    if (first >= last)
        return;
    auto open = std::make_shared<Events>();
    for (const Event& event : spans.subspan(first, last - first))
        open->append(event);
    m_events = std::move(open);
    pick({*m_events, 0, m_events->size(), m_reading.data.lane(m_lane).total.count + std::int64_t(first)});
}

void LaneCursor::pick(const Slice& slice)
{
    const Selection& selection = m_reading.selection;
    m_base = slice.base;
    m_picked.resize(slice.last - slice.first);
    std::iota(m_picked.begin(), m_picked.end(), std::uint32_t(slice.first));
    if (isOfRequests(m_track.role)) {
        const Deadline* deadline = deadlineOf(m_reading.data, selection, m_track.name);
        std::erase_if(m_picked, [&](std::size_t index) {
            const RequestSpan span = requestSpanAt(m_track, slice.events, index);
            return !selection.rangeOrAll().contains(span.range.begin) || !isPicked(selection, deadline, span);
        });
    } else if (!selection.picksSpans()) {
        return;
    } else if (m_holdsSpans) {
        const SpanFilter filter{m_reading.data, selection, m_lane, slice};
        std::erase_if(m_picked, [&](std::size_t index) { return !filter.accepts(index); });
    } else if (m_track.role == Role::Metrics) {
        std::erase_if(m_picked,
                      [&](std::size_t index) { return slice.events.names[index] != selection.zone; });
    } else {
        keepInsideSpans(slice);
    }
}

void LaneCursor::keepInsideSpans(const Slice& slice)
{
    const std::vector<Nanos>& starts = slice.events.starts;
    m_picked.clear();
    if (!m_track.thread)
        return;
    std::size_t index = slice.first;
    const auto keep = [&](TimeRange window, std::span<const TimeRange> stretches) {
        const std::vector<TimeRange> inside = unite({stretches.begin(), stretches.end()});
        for (; index < slice.last && starts[index] < window.end; ++index) {
            if (coveredLength(inside, {starts[index], starts[index] + 1}) > 0)
                m_picked.push_back(std::uint32_t(index));
        }
    };
    forEachSpanWindow(m_reading.data, m_reading.selection, *m_track.thread,
                      {starts[slice.first], starts[slice.last - 1] + 1}, m_reading.stop, keep);
}

} // namespace dwell
