#include "core/operators/spans/SpanWindows.h"

#include "core/operators/EachSpan.h"
#include "core/operators/Ranges.h"
#include "core/operators/spans/SpanSearch.h"

namespace dwell {
namespace {

std::vector<LaneId> spanLanesOf(const Snapshot& data, const Selection& selection, ThreadId thread)
{
    std::vector<LaneId> lanes;
    for (const TrackId track : data.tracksOf(thread)) {
        if (data.track(track).role == Role::Zones)
            std::ranges::copy(data.lanesOf(track), std::back_inserter(lanes));
    }
    for (const TrackId track : data.tracksOf(data.thread(thread).process)) {
        const NameId name = data.track(track).name;
        const bool isAskedFor = selection.zone ? name == *selection.zone
                                               : selection.timeliness && data.info().deadlines.contains(name);
        if (isAskedFor && std::ranges::count(SpanRoles, data.track(track).role) > 0)
            std::ranges::copy(data.lanesOf(track), std::back_inserter(lanes));
    }
    return lanes;
}

} // namespace

Nanos spanHorizon(const Snapshot& data, const Selection& selection, ThreadId thread, Nanos from)
{
    Nanos horizon = Forever;
    for (const LaneId lane :
         selection.picksSpans() ? spanLanesOf(data, selection, thread) : std::vector<LaneId>{}) {
        const std::int64_t count = data.lane(lane).total.count;
        if (count <= DigestSize)
            continue;
        // Where a window ends changes no result, so an estimate there omits nothing.
        const Snapshot quiet = data.afresh();
        if (const std::int64_t limit = firstStartingFrom(quiet, lane, from + 1) + DigestSize; limit < count)
            horizon = std::min(horizon, eventAt(quiet, lane, limit).start);
    }
    return std::max(horizon, from + 1);
}

void forEachSpanWindow(const Snapshot& data, const Selection& selection, ThreadId thread, TimeRange range,
                       const std::stop_token& stop, const SpanWindowVisitor& visit)
{
    const std::vector<LaneId> lanes = spanLanesOf(data, selection, thread);
    for (TimeRange window = range; !window.isEmpty(); window = {window.end, range.end}) {
        window.end = std::min(window.end, spanHorizon(data, selection, thread, window.begin));
        std::vector<TimeRange> stretches;
        for (const LaneId lane : lanes) {
            std::vector<TimeRange> own = selectedStretches(data, selection, lane, window, 1, stop);
            if (stretches.empty())
                stretches = std::move(own);
            else
                stretches.insert(stretches.end(), own.begin(), own.end());
        }
        visit(window, stretches);
    }
}

std::vector<TimeRange> selectedTimes(const Snapshot& data, const Selection& selection,
                                     std::span<const ThreadId> threads, TimeRange range,
                                     const std::stop_token& stop)
{
    if (!selection.picksSpans())
        return {range};
    std::vector<TimeRange> all;
    for (const ThreadId thread : threads) {
        forEachSpanWindow(data, selection, thread, range, stop, [&](TimeRange window, auto stretches) {
            for (const TimeRange stretch : stretches)
                all.push_back(stretch.clippedTo(window));
        });
    }
    return unite(std::move(all));
}

void forEachZone(const Snapshot& data, ThreadId thread, TimeRange range,
                 const std::function<void(const Event&)>& visit)
{
    const auto visitPart = [&](Event zone) {
        const TimeRange part = zone.range().clippedTo(range);
        zone.start = part.begin;
        zone.end = part.end;
        if (!part.isEmpty())
            visit(zone);
    };
    for (const LaneId lane : spanLanesOf(data, {}, thread))
        forEachSpan(data, lane, range, visitPart, Reuse::Likely);
}

} // namespace dwell
