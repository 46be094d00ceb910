#include "core/operators/spans/SpanSearch.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/operators/Ranges.h"
#include "core/operators/spans/Lateness.h"
#include "core/operators/spans/NameSieve.h"

#include <queue>
#include <set>
#include <tuple>
#include <utility>

namespace dwell {
namespace {

// The outermost tagged zones above a lane that overlap `range`.
std::vector<TimeRange> taggedAbove(const Snapshot& data, LaneId lane, NameId tag, TimeRange range)
{
    std::vector<TimeRange> tagged;
    for (const LaneId above : data.lanesOf(data.lane(lane).track).first(std::size_t(data.lane(lane).depth))) {
        scan(data, above, overlapping(data, above, range), [&](const Slice& slice) {
            for (std::size_t index = slice.first; index < std::min(slice.last, slice.events.tags.size());
                 ++index) {
                if (slice.events.tags[index] == tag)
                    tagged.push_back({slice.events.starts[index], slice.events.ends[index]});
            }
        });
        for (const Event& open : data.openSpansOf(above)) {
            if (open.tag == tag)
                tagged.push_back(open.range());
        }
    }
    return unite(std::move(tagged));
}

std::vector<LaneId> selectedLanes(const Snapshot& data, const Selection& selection,
                                  std::span<const Role> roles)
{
    std::vector<LaneId> lanes;
    for (const Role role : roles) {
        for (const TrackId track : selectedTracks(data, selection, role))
            std::ranges::copy(data.lanesOf(track), std::back_inserter(lanes));
    }
    return lanes;
}

// Calls visit(slice, index) for the selected spans in one part of a lane.
template <typename Visit>
void forEachSelected(const Snapshot& data, const Selection& selection, LaneId lane, NameSieve& sieve,
                     IndexRange part, const std::stop_token& stop, Visit visit)
{
    throwIfStopped(stop);
    const auto visitSlice = [&](const Slice& slice) {
        const SpanFilter filter{data, selection, lane, slice};
        for (std::size_t index = slice.first; index < slice.last; ++index) {
            if (filter.accepts(index))
                visit(slice, index);
        }
    };
    sieve.scan(part, visitSlice);
}

SpanRef refTo(LaneId lane, const Slice& slice, std::size_t index)
{
    return {lane, slice.base + std::int64_t(index), slice.events[index]};
}

auto placeOf(const SpanRef& span)
{
    return std::tuple{span.event.start, span.lane, span.index};
}

} // namespace

std::vector<TrackId> selectedTracks(const Snapshot& data, const Selection& selection, Role role)
{
    if (selection.threads.empty())
        return data.tracksWith(role);
    std::vector<TrackId> tracks;
    const auto add = [&](std::span<const TrackId> owned) {
        std::ranges::copy_if(owned, std::back_inserter(tracks),
                             [&](TrackId id) { return data.track(id).role == role; });
    };
    std::set<ProcessId> processes;
    for (const ThreadId thread : selection.threads) {
        if (indexOf(thread) >= data.catalog().threads.size())
            continue;
        add(data.tracksOf(thread));
        if (const ProcessId process = data.thread(thread).process; processes.insert(process).second)
            add(data.tracksOf(process));
    }
    add(data.machineTracks());
    std::ranges::sort(tracks);
    tracks.erase(std::ranges::unique(tracks).begin(), tracks.end());
    return tracks;
}

Nanos shortestSelected(const Snapshot& data, const Selection& selection)
{
    return std::max(selection.durations ? selection.durations->begin : 0,
                    selection.timeliness == Timeliness::Late ? shortestLate(data, selection) : 0);
}

SpanFilter::SpanFilter(const Snapshot& data, const Selection& selection, LaneId lane, const Slice& slice)
    : m_selection{selection}, m_events{slice.events}
{
    if (selection.timeliness)
        m_hasTimeliness = timelinessIn(data, selection, lane, slice);
    if (selection.tag && slice.first < slice.last) {
        const TimeRange extent{m_events.starts[slice.first] - 1, m_events.ends[slice.last - 1] + 1};
        m_tagged = taggedAbove(data, lane, *selection.tag, extent);
    }
}

bool SpanFilter::isTagged(std::size_t index) const
{
    if (m_events.tag(index) == *m_selection.tag)
        return true;
    const auto enclosing = std::ranges::lower_bound(m_tagged, m_events.ends[index], {}, &TimeRange::end);
    return enclosing != m_tagged.end() && enclosing->begin <= m_events.starts[index];
}

std::optional<SpanRef> findSpan(const Snapshot& data, const Selection& selection,
                                const std::optional<SpanRef>& from, Direction direction, std::stop_token stop)
{
    const bool forward = direction == Direction::Forward;
    const auto precedes = [forward](const SpanRef& left, const SpanRef& right) {
        return forward ? placeOf(left) < placeOf(right) : placeOf(right) < placeOf(left);
    };
    std::optional<SpanRef> best;
    for (const LaneId lane : selectedLanes(data, selection, SpanRoles)) {
        const auto& lower = forward ? from : best;
        const auto& upper = forward ? best : from;
        const TimeRange window{lower ? lower->event.start : -Forever,
                               upper ? upper->event.start + 1 : Forever};
        const IndexRange indexes = startingIn(data, lane, window.clippedTo(selection.rangeOrAll()));
        std::vector<IndexRange> parts =
            mayLastAtLeast(data, lane, indexes, shortestSelected(data, selection));
        if (!forward)
            std::ranges::reverse(parts);
        NameSieve sieve{data, selection, lane, parts.size()};
        for (const IndexRange part : parts) {
            forEachSelected(data, selection, lane, sieve, part, stop,
                            [&](const Slice& slice, std::size_t index) {
                                const SpanRef span = refTo(lane, slice, index);
                                if ((!from || precedes(*from, span)) && (!best || precedes(span, *best)))
                                    best = span;
                            });
            if (best && best->lane == lane)
                break;
        }
    }
    return best;
}

void forAllSelected(const Snapshot& data, const Selection& selection, Role role, const std::stop_token& stop,
                    const SelectedVisitor& visit)
{
    // A task is what lies below one digest.
    std::vector<std::pair<LaneId, std::vector<IndexRange>>> tasks;
    for (const LaneId lane : selectedLanes(data, selection, {&role, 1})) {
        const IndexRange indexes = startingIn(data, lane, selection.rangeOrAll());
        std::int64_t block = -1;
        for (const IndexRange part : mayLastAtLeast(data, lane, indexes, shortestSelected(data, selection))) {
            if (std::exchange(block, part.first / DigestSize) != part.first / DigestSize)
                tasks.push_back({lane, {}});
            tasks.back().second.push_back(part);
        }
    }
    parallelFor(tasks.size(), [&](std::size_t task, std::size_t) {
        const LaneId lane = tasks[task].first;
        NameSieve sieve{data, selection, lane, tasks[task].second.size()};
        std::vector<std::size_t> selected;
        for (const IndexRange part : tasks[task].second) {
            throwIfStopped(stop);
            const auto visitSlice = [&](const Slice& slice) {
                const SpanFilter filter{data, selection, lane, slice};
                selected.clear();
                for (std::size_t index = slice.first; index < slice.last; ++index) {
                    if (filter.accepts(index))
                        selected.push_back(index);
                }
                if (!selected.empty())
                    visit(lane, slice, selected);
            };
            sieve.scan(part, visitSlice);
        }
    });
}

std::vector<SpanRef> longestSpans(const Snapshot& data, const Selection& selection, Role role,
                                  std::size_t limit, std::stop_token stop)
{
    if (limit == 0)
        return {};
    const auto isLonger = [](const SpanRef& left, const SpanRef& right) {
        return std::pair{-left.event.duration(), placeOf(left)} <
               std::pair{-right.event.duration(), placeOf(right)};
    };
    std::priority_queue<SpanRef, std::vector<SpanRef>, decltype(isLonger)> kept{isLonger};
    const auto bar = [&] {
        return kept.size() < limit ? shortestSelected(data, selection) : kept.top().event.duration() + 1;
    };

    // The bar rises quickly, after which the tree rules out nearly every chunk.
    std::vector<LaneId> lanes = selectedLanes(data, selection, {&role, 1});
    std::ranges::stable_sort(lanes, std::greater{},
                             [&](LaneId lane) { return data.lane(lane).total.longest; });
    for (const LaneId lane : lanes) {
        const IndexRange indexes = startingIn(data, lane, selection.rangeOrAll());
        for (std::int64_t first = indexes.first; first < indexes.last; first += DigestSize) {
            const IndexRange block{first, std::min(first + DigestSize, indexes.last)};
            const std::vector<IndexRange> parts = mayLastAtLeast(data, lane, block, bar());
            NameSieve sieve{data, selection, lane, parts.size()};
            for (const IndexRange part : parts) {
                forEachSelected(data, selection, lane, sieve, part, stop,
                                [&](const Slice& slice, std::size_t index) {
                                    if (slice.events.duration(index) < bar())
                                        return;
                                    if (kept.size() == limit)
                                        kept.pop();
                                    kept.push(refTo(lane, slice, index));
                                });
            }
        }
    }
    std::vector<SpanRef> spans(kept.size());
    for (; !kept.empty(); kept.pop())
        spans[kept.size() - 1] = kept.top();
    return spans;
}

std::vector<TimeRange> selectedStretches(const Snapshot& data, const Selection& selection, LaneId lane,
                                         TimeRange window, Nanos grain, std::stop_token stop)
{
    std::vector<TimeRange> stretches;
    const IndexRange indexes = overlapping(data, lane, window.clippedTo(selection.rangeOrAll()));
    const std::vector<IndexRange> parts =
        mayLastAtLeast(data, lane, indexes, shortestSelected(data, selection));
    NameSieve sieve{data, selection, lane, parts.size()};
    for (const IndexRange part : parts) {
        forEachSelected(data, selection, lane, sieve, part, stop, [&](const Slice& slice, std::size_t index) {
            if (stretches.empty() || slice.events.starts[index] - stretches.back().end >= grain)
                stretches.push_back({slice.events.starts[index], 0});
            stretches.back().end = slice.events.ends[index];
        });
    }
    return stretches;
}

} // namespace dwell
