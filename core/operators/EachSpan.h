#pragma once

#include "core/lanes/LaneQueries.h"

namespace dwell {

// Calls visit(event), or visit(event, isOpen), for the events of a lane that overlap the range, and then for
// its open spans that do.
template <typename Visit>
void forEachSpan(const Snapshot& data, LaneId lane, TimeRange range, Visit visit,
                 Reuse reuse = Reuse::Unlikely)
{
    const auto pass = [&](const Event& event, bool isOpen) {
        if constexpr (std::is_invocable_v<Visit&, const Event&, bool>)
            visit(event, isOpen);
        else
            visit(event);
    };
    const auto visitSlice = [&](const Slice& slice) {
        for (std::size_t index = slice.first; index < slice.last; ++index)
            pass(slice.events[index], false);
    };
    scan(data, lane, overlapping(data, lane, range), visitSlice, reuse);
    for (const Event& open : data.openSpansOf(lane)) {
        if (range.overlaps(open.range()))
            pass(open, true);
    }
}

// For a track with one lane.
template <typename Visit>
void forEachSpan(const Snapshot& data, TrackId track, TimeRange range, Visit visit,
                 Reuse reuse = Reuse::Unlikely)
{
    forEachSpan(data, data.lanesOf(track).front(), range, visit, reuse);
}

// For each of a thread's tracks with this role and shape. It suits short ranges, whose chunks are kept.
template <typename Visit>
void forEachSpan(const Snapshot& data, ThreadId thread, Role role, Shape shape, TimeRange range, Visit visit)
{
    for (const TrackId id : data.tracksOf(thread)) {
        if (data.track(id).role == role && data.track(id).shape == shape)
            forEachSpan(data, id, range, visit, Reuse::Likely);
    }
}

} // namespace dwell
