#include "core/operators/spans/SpanTrend.h"

#include "core/operators/spans/LateSpans.h"
#include "core/operators/spans/Lateness.h"

#include <mutex>

namespace dwell {
namespace {

constexpr std::int64_t FewestForATrend = 20;

void chooseName(const Snapshot& data, const Selection& selection, SpanTrend& trend,
                const std::stop_token& stop)
{
    std::tuple<bool, std::int64_t, bool, bool> best{};
    for (const Role role : SpanRoles) {
        for (const SpanStatistics& spans : statisticsOf(data, selection, role, stop)) {
            const auto late = lateCount(data, selection, role, spans.name, spans.distribution, stop);
            const std::int64_t count = spans.distribution.count();
            const std::tuple rank{late && count > 0, late.value_or(0), count >= FewestForATrend, count > 0};
            if (rank > best) {
                best = rank;
                trend = {.role = role, .name = spans.name, .count = count, .lateCount = late.value_or(0)};
            }
        }
    }
}

std::size_t columnOf(const SpanTrend& trend, Nanos time)
{
    const double share = double(time - trend.range.begin) / double(trend.range.length());
    return std::min(std::size_t(std::max(share, 0.0) * double(trend.columns.size())),
                    trend.columns.size() - 1);
}

// Where the spans are gone, their outline still knows the longest.
void addOutlines(const Snapshot& data, const Selection& selection, SpanTrend& trend)
{
    const Nanos grain = std::max<Nanos>(trend.range.length() / std::ssize(trend.columns), 1);
    for (const TrackId track : selectedTracks(data, selection, trend.role)) {
        for (const LaneId lane : data.lanesOf(track)) {
            for (const TimeRange dropped : droppedIn(data, lane, trend.range)) {
                for (const Summary& cell : summarize(data, lane, dropped, grain)) {
                    for (std::size_t index = columnOf(trend, cell.start);
                         cell.longestName == trend.name && index <= columnOf(trend, cell.end); ++index) {
                        if (!trend.columns[index].span)
                            trend.columns[index].worst = std::max(trend.columns[index].worst, cell.longest);
                    }
                }
            }
        }
    }
}

} // namespace

SpanTrend trendOf(const Snapshot& data, const Selection& selection, std::size_t columnCount,
                  const std::stop_token& stop)
{
    SpanTrend trend;
    chooseName(data, selection, trend, stop);
    trend.range = selection.rangeOrAll().clippedTo(data.range());
    if (trend.name == NameId::None || trend.range.isEmpty())
        return {};
    if (const Deadline* deadline = deadlineOf(data, selection, trend.name))
        trend.deadline = *deadline;
    Selection named = selection;
    named.zone = trend.name;
    named.deadline = trend.deadline;
    trend.columns.resize(std::min(columnCount, std::size_t(trend.range.length())));

    std::mutex mutex;
    forAllSelected(
        data, named, trend.role, stop,
        [&](LaneId lane, const Slice& slice, std::span<const std::size_t> indexes) {
            const std::vector<Nanos> releases = releasesIn(data, named, lane, slice);
            const Nanos limit = trend.deadline ? trend.deadline->limit : Forever;
            const std::size_t first = columnOf(trend, slice.events.starts[indexes.front()]);
            std::vector<SpanTrend::Column> own(columnOf(trend, slice.events.starts[indexes.back()]) - first +
                                               1);
            for (const std::size_t index : indexes) {
                SpanTrend::Column& column =
                    own[own.size() == 1 ? 0 : columnOf(trend, slice.events.starts[index]) - first];
                const Nanos response = slice.events.ends[index] - releases[index];
                column.lateCount += response > limit ? 1 : 0;
                if (++column.count == 1 || response > column.worst)
                    std::tie(column.worst, column.span) = std::pair{
                        response, SpanRef{lane, slice.base + std::int64_t(index), slice.events[index]}};
            }
            const std::lock_guard lock{mutex};
            for (std::size_t index = 0; index < own.size(); ++index) {
                SpanTrend::Column& column = trend.columns[first + index];
                if (own[index].span &&
                    (!column.span || std::pair{own[index].worst, own[index].span->event.start} >
                                         std::pair{column.worst, column.span->event.start}))
                    std::tie(column.worst, column.span) = std::pair{own[index].worst, own[index].span};
                column.count += own[index].count;
                column.lateCount += own[index].lateCount;
            }
        });
    if (!data.catalog().dropped.empty())
        addOutlines(data, named, trend);
    return trend;
}

} // namespace dwell
