#include "core/operators/series/MetricRows.h"

#include "core/base/Error.h"
#include "core/base/FlatMap.h"
#include "core/operators/Cohorts.h"
#include "core/operators/spans/SpanSearch.h"

namespace dwell {
namespace {

enum class Times { Needed, NotNeeded };

// Calls visit(thread, time, key, figures).
template <typename Visit>
void forEachChange(const Snapshot& data, const Selection& selection, Times times, const std::stop_token& stop,
                   Visit visit)
{
    const TimeRange range = metricRange(data, selection);
    for (const TrackId track :
         selection.tag ? std::vector<TrackId>{} : selectedTracks(data, selection, Role::Metrics)) {
        const LaneId lane = data.lanesOf(track).front();
        const auto visitSlice = [&](const Slice& slice) {
            throwIfStopped(stop);
            const Events& events = slice.events;
            for (std::size_t index = slice.first; index < slice.last; ++index) {
                if (const auto calls = metricCallsAt(events, index);
                    calls && calls->first.node == selection.zone.value_or(calls->first.node))
                    visit(data.track(track).thread, events.starts[index], calls->first, calls->second);
            }
        };
        const auto visitCohort = [&](const Cohort& calls) {
            if (const MetricKey key = metricOf(calls); key.node == selection.zone.value_or(key.node))
                visit(data.track(track).thread, range.begin, key, calls.figures);
        };
        const IndexRange indexes = startingIn(data, lane, range);
        for (const IndexRange part :
             times == Times::Needed ? std::vector{indexes} : visitRemains(data, lane, indexes, visitCohort))
            scan(data, lane, part, visitSlice, Reuse::Unlikely);
    }
}

struct RowKey {
    MetricKey metric;
    std::optional<ThreadId> thread;
    std::int64_t least = 0;

    bool operator==(const RowKey&) const = default;
    std::uint64_t hash() const
    {
        return hashOf(indexOf(metric.node) << 32 | indexOf(metric.item), metric.index,
                      thread.value_or(ThreadId{}), least);
    }
};

} // namespace

std::optional<std::pair<MetricKey, MetricFigures>> metricCallsAt(const Events& events, std::size_t index)
{
    const Value type = events.field(TypeField, index);
    const Value min = events.field(MinField, index);
    if (type < Value(MetricType::Count) || type > Value(MetricType::Histogram))
        return std::nullopt;
    return std::pair{
        MetricKey{events.names[index], events.tag(index), MetricType(type),
                  std::uint64_t(events.field(MetricIndexField, index))},
        MetricFigures{events.field(CountField, index), events.field(SumField, index), min,
                      Value(std::uint64_t(min) + std::uint64_t(events.field(RangeField, index)))}};
}

void MetricRow::add(const MetricRow& other)
{
    total.add(other.total);
    for (const auto& [least, figures] : other.classes)
        classes[least].add(figures);
}

TimeRange metricRange(const Snapshot& data, const Selection& selection)
{
    const TimeRange range = selection.rangeOrAll().clippedTo(data.range());
    const auto roundUp = [&](Nanos time) {
        return time + (MetricInterval - (time - data.range().begin) % MetricInterval) % MetricInterval;
    };
    return TimeRange{roundUp(range.begin), roundUp(range.end)}.clippedTo(data.range());
}

std::vector<MetricRow> metricRows(const Snapshot& data, const Selection& selection, Threads threads,
                                  std::stop_token stop)
{
    FlatMap<RowKey, MetricFigures> classes;
    forEachChange(data, selection, Times::NotNeeded, stop,
                  [&](auto thread, Nanos, const MetricKey& key, const MetricFigures& figures) {
                      const std::int64_t least =
                          classOf(figures.min, key.type, data.info().findNode(key.node));
                      classes[{key, threads == Threads::Apart ? thread : std::nullopt, least}].add(figures);
                  });

    const auto order = [&](const RowKey& key) {
        return std::tie(data.name(key.metric.node), key.metric.type, data.name(key.metric.item),
                        key.metric.index, key.thread);
    };
    const auto entries = classes.entries();
    std::ranges::sort(entries, {}, [&](const auto& entry) { return order(entry.first); });
    std::vector<MetricRow> rows;
    for (const auto& [key, figures] : entries) {
        if (rows.empty() || rows.back().key != key.metric || rows.back().thread != key.thread)
            rows.push_back({key.metric, key.thread});
        rows.back().total.add(figures);
        rows.back().classes[key.least] = figures;
    }
    return rows;
}

std::vector<std::vector<MetricFigures>>
metricSeries(const Snapshot& data, const Selection& selection, Nanos period, std::size_t seriesCount,
             const std::function<std::optional<std::size_t>(const MetricKey&)>& placeOf, std::stop_token stop)
{
    const TimeRange range = metricRange(data, selection);
    std::vector series(seriesCount,
                       std::vector<MetricFigures>(std::size_t((range.length() + period - 1) / period)));
    forEachChange(data, selection, Times::Needed, stop,
                  [&](auto, Nanos time, const MetricKey& key, const MetricFigures& figures) {
                      if (const std::optional<std::size_t> place = placeOf(key);
                          place && range.contains(time))
                          series[*place][std::size_t((time - range.begin) / period)].add(figures);
                  });
    return series;
}

} // namespace dwell
