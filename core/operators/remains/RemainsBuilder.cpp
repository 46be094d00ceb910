#include "core/operators/remains/RemainsBuilder.h"

#include "core/model/Stacks.h"
#include "core/operators/series/MetricRows.h"
#include "core/operators/spans/RequestStatistics.h"

namespace dwell {

bool RemainsBuilder::hasCohorts(Role role)
{
    using enum Role;
    return std::ranges::count(std::array{Zones, Frames, Requests, RequestSteps, LooseRequests, Metrics,
                                         Samples, Waits, Frequency},
                              role) > 0;
}

void RemainsBuilder::add(const Neighbourhood& chunks, Role role, const SessionInfo& info)
{
    switch (role) {
    case Role::Zones:
    case Role::Frames:
        m_spans.add(chunks.own, 0, chunks.own.size());
        for (const auto& [name, deadline] : info.deadlines) {
            if (deadline.period && std::ranges::count(chunks.own.names, name) > 0)
                addResponses(chunks, name, *deadline.period);
        }
        break;
    case Role::Requests:
    case Role::RequestSteps:
    case Role::LooseRequests: addRequests(chunks.own, role); break;
    case Role::Metrics: addMetrics(chunks.own, info); break;
    case Role::Samples:
    case Role::Waits: addStacks(chunks.own, role); break;
    case Role::Frequency: addLevels(chunks); break;
    default: break;
    }
}

void RemainsBuilder::add(const Remains& remains)
{
    for (const Cohort& cohort : remains.cohorts) {
        Tally& tally = m_tallies[{cohort.likeness}];
        tally.figures.add(cohort.figures);
        for (const auto [duration, count] : cohort.durations)
            tally.durations.add(duration, count);
    }
}

Remains RemainsBuilder::take(IndexRange indexes)
{
    Remains remains{indexes};
    for (const DurationsByName::Entry& entry : m_spans.entries()) {
        Cohort& cohort = remains.cohorts.emplace_back(
            Cohort{{entry.name}, {.sum = entry.selfTime, .min = 0, .max = 0}, entry.durations.sorted()});
        for (const DurationCount& each : cohort.durations)
            cohort.figures.count += each.count;
    }
    for (const auto& [key, tally] : m_tallies.entries())
        remains.cohorts.push_back({key, tally.figures, tally.durations.sorted()});
    std::ranges::sort(remains.cohorts, {}, &Cohort::likeness);
    *this = {};
    return remains;
}

void RemainsBuilder::addResponses(const Neighbourhood& chunks, NameId name, Nanos period)
{
    const Events& events = chunks.own;
    std::vector<Nanos> releases(events.size());
    findReleases(chunks, name, period, releases);
    Tally& tally = m_tallies[{{.name = name, .value = period}}];
    for (std::size_t index = 0; index < events.size(); ++index) {
        if (events.names[index] != name)
            continue;
        tally.figures.add(MetricFigures::of(0));
        tally.durations.add(events.ends[index] - releases[index]);
    }
}

void RemainsBuilder::addRequests(const Events& events, Role role)
{
    const Track track{role};
    for (std::size_t index = 0; index < events.size(); ++index) {
        const RequestSpan span = requestSpanAt(track, events, index);
        Tally& tally = m_tallies[{
            {.name = events.names[index], .kind = span.isUnmatched ? 1 : 0, .value = Value(span.index)}}];
        tally.figures.add({1, span.range.length(), span.range.begin, 0});
        if (!span.isUnmatched)
            tally.durations.add(span.range.length());
    }
}

void RemainsBuilder::addMetrics(const Events& events, const SessionInfo& info)
{
    for (std::size_t index = 0; index < events.size(); ++index) {
        if (const auto calls = metricCallsAt(events, index)) {
            const auto& [key, figures] = *calls;
            const std::int64_t least = classOf(figures.min, key.type, info.findNode(key.node));
            m_tallies[{{key.node, key.item, Value(key.type), Value(key.index), least}}].figures.add(figures);
        }
    }
}

void RemainsBuilder::addLevels(const Neighbourhood& chunks)
{
    const Events& events = chunks.own;
    for (std::size_t index = 0; index < events.size(); ++index) {
        const Nanos next =
            index + 1 < events.size() ? events.starts[index + 1] : chunks.after->starts.front();
        m_tallies[{{.kind = events.field(0, index), .value = events.value(index)}}].figures.add(
            {1, next - events.starts[index], 0, 0});
    }
}

void RemainsBuilder::addStacks(const Events& events, Role role)
{
    for (std::size_t index = 0; index < events.size(); ++index) {
        m_tallies[{{.value = events.value(index)}}].figures.add(
            role == Role::Waits ? MetricFigures{1, events.duration(index), 0, 0}
                                : MetricFigures{1 + events.field(FurtherSamplesField, index),
                                                events.field(WeightField, index), 0, 0});
    }
}

} // namespace dwell
