#include "core/operators/Rate.h"

#include "core/lanes/LaneQueries.h"
#include "core/operators/Ranges.h"

#include <utility>

namespace dwell {
namespace {

double amountOf(const Summary& summary, Shape shape)
{
    return shape == Shape::Amounts ? summary.sum : double(summary.busy);
}

// The part of an event's amount that falls into `covered` of its nanoseconds.
double shareOf(const Event& event, Shape shape, Nanos covered)
{
    if (shape != Shape::Amounts)
        return double(covered);
    return covered == event.duration() ? double(event.value)
                                       : double(event.value) * double(covered) / double(event.duration());
}

} // namespace

double amountIn(const Snapshot& data, LaneId lane, TimeRange range)
{
    const Shape shape = data.shapeOf(lane);
    double amount = 0;
    for (const Event& open : data.openSpansOf(lane))
        amount += double(open.range().clippedTo(range).length());

    const Summary inside = totalIn(data, lane, range);
    amount += amountOf(inside, shape);
    if (inside.count > 0 && inside.end > range.end) {
        const Event last = eventAt(data, lane, firstStartingFrom(data, lane, range.end) - 1);
        amount -= shareOf(last, shape, last.end - range.end);
    }
    const std::int64_t first = firstOverlapping(data, lane, range.begin);
    if (first < firstStartingFrom(data, lane, range.begin)) {
        const Event early = eventAt(data, lane, first);
        amount += shareOf(early, shape, early.range().clippedTo(range).length());
    }
    return amount;
}

double amountIn(const Snapshot& data, TrackId track, TimeRange range)
{
    return amountIn(data, data.lanesOf(track).front(), range);
}

double amountIn(const Snapshot& data, TrackId track, std::span<const TimeRange> ranges)
{
    // A few ranges are cheaper to look up than all the events between them are to read.
    constexpr std::size_t FewRanges = 8;
    double amount = 0;
    if (ranges.size() <= FewRanges) {
        for (const TimeRange range : ranges)
            amount += amountIn(data, track, range);
        return amount;
    }
    const LaneId lane = data.lanesOf(track).front();
    for (const Event& open : data.openSpansOf(lane))
        amount += double(coveredLength(ranges, open.range()));
    scan(data, lane, overlapping(data, lane, {ranges.front().begin, ranges.back().end}),
         [&](const Slice& slice) {
             for (std::size_t index = slice.first; index < slice.last; ++index) {
                 const Event event = slice.events[index];
                 const TimeRange extent{event.start, std::max(event.end, event.start + 1)};
                 if (const Nanos covered = coveredLength(ranges, extent); covered > 0)
                     amount += shareOf(event, data.shapeOf(lane), std::min(covered, event.duration()));
             }
         });
    return amount;
}

void addAmounts(const Snapshot& data, TrackId track, TimeRange range, std::span<double> buckets)
{
    if (buckets.empty())
        return;
    const LaneId lane = data.lanesOf(track).front();
    const Shape shape = data.shapeOf(lane);
    for (const Summary& cell : summarize(data, lane, range, range.length() / std::ssize(buckets) / 2))
        spread(amountOf(cell, shape), cell.range(), range, buckets);
    for (const Event& open : data.openSpansOf(lane))
        spread(double(open.duration()), open.range(), range, buckets);
}

std::optional<double> peakRate(const Snapshot& data, TrackId track, TimeRange range, Nanos shortest)
{
    struct Stretch {
        double amount = 0;
        Nanos length = 0;
    };
    std::optional<double> peak;
    Stretch closed; // held back, because a short remainder joins it
    Stretch open;
    const auto consider = [&peak](Stretch stretch) {
        if (stretch.length > 0)
            peak = std::max(peak.value_or(0), stretch.amount / double(stretch.length));
    };
    const LaneId lane = data.lanesOf(track).front();
    scan(data, lane, overlapping(data, lane, range), [&](const Slice& slice) {
        for (std::size_t index = slice.first; index < slice.last; ++index) {
            const Event event = slice.events[index];
            const Nanos covered = event.range().clippedTo(range).length();
            open = {open.amount + shareOf(event, Shape::Amounts, covered), open.length + covered};
            if (open.length >= shortest)
                consider(std::exchange(closed, std::exchange(open, {})));
        }
    });
    consider({closed.amount + open.amount, closed.length + open.length});
    return peak;
}

} // namespace dwell
