#include "core/live/RunningTotals.h"

#include "core/analyses/Caveats.h"
#include "core/analyses/probe/DurationColumns.h"
#include "core/analyses/probe/MetricTables.h"
#include "core/base/Error.h"
#include "core/lanes/Omissions.h"
#include "core/operators/Cohorts.h"
#include "core/operators/series/ControlHistory.h"
#include "core/operators/spans/DurationsByName.h"
#include "core/operators/spans/RequestStatistics.h"

namespace dwell {
namespace {

std::int64_t countEndingBefore(const Snapshot& data, LaneId lane, Nanos time)
{
    const Summary& total = data.lane(lane).total;
    if (total.end < time)
        return total.count;
    // An estimate only moves events from one period to the next, and omits none.
    const Snapshot quiet = data.afresh();
    const std::int64_t started = firstStartingFrom(quiet, lane, time);
    return started > 0 && eventAt(quiet, lane, started - 1).end >= time ? started - 1 : started;
}

void gatherKeptZones(DurationsByName& gathered, const Snapshot& data, LaneId lane, IndexRange indexes,
                     const std::stop_token& stop)
{
    for (std::int64_t first = indexes.first, last = 0; first < indexes.last; first = last) {
        throwIfStopped(stop);
        last = std::min(indexes.last, (first / DigestSize + 1) * DigestSize);
        const auto digest =
            last - first == DigestSize ? data.store().digest(lane, first / DigestSize) : std::nullopt;
        if (digest && digest->eventCount == DigestSize) {
            for (const Digest::Entry& entry : digest->entries)
                gathered.add(entry);
        } else {
            scan(
                data, lane, {first, last},
                [&](const Slice& slice) { gathered.addLater(slice.events, slice.first, slice.last); },
                Reuse::Unlikely);
        }
    }
}

void gatherZones(DurationsByName& gathered, const Snapshot& data, LaneId lane, IndexRange indexes,
                 const std::stop_token& stop)
{
    const auto addCohort = [&](const Cohort& spans) {
        if (holdsDurations(spans))
            gathered.add(toEntry(spans));
    };
    for (const IndexRange part : visitRemains(data, lane, indexes, addCohort))
        gatherKeptZones(gathered, data, lane, part, stop);
}

template <typename Map, typename Order>
std::vector<const typename Map::value_type*> sortedEntries(const Map& map, Order order)
{
    std::vector<const typename Map::value_type*> entries;
    entries.reserve(map.size());
    for (const auto& entry : map)
        entries.push_back(&entry);
    std::ranges::stable_sort(entries, {},
                             [&](const auto* entry) { return order(entry->first, entry->second); });
    return entries;
}

void append(Table& table, Table more)
{
    table.columns = std::move(more.columns);
    std::ranges::move(more.rows, std::back_inserter(table.rows));
}

void addSpanRow(Table& table, Row row, const GrowingDistribution& spans, std::int64_t lastCell, bool isLast)
{
    row.cells.reserve(table.columns.size());
    // The final deviation is rounded as in `dwell report`, so that the two agree in every digit.
    if (isLast)
        addDurationCells(row, spans.whole(), spans.total());
    else
        addDurationCells(row, spans);
    row.cells.emplace_back(lastCell);
    table.rows.push_back(std::move(row));
}

// What was off throughout has unknown figures, and not zeros.
void forgetSilentRows(Table& table, ControlTarget::Scope scope, const ControlState& silent)
{
    const std::size_t count = table.columnOf("count");
    for (Row& row : table.rows) {
        if (numberIn(row.cells[count]) != 0 || !silent.isOff({scope, std::get<std::string>(row.cells[0])}))
            continue;
        for (std::size_t column = count; column < row.cells.size(); ++column) {
            if (numberIn(row.cells[column]) == 0)
                row.cells[column] = {};
        }
    }
}

} // namespace

// Calls visit(scope, name, tally).
template <typename Visit>
void RunningTotals::forEachTally(Visit visit)
{
    for (auto& [key, tally] : m_metrics)
        visit(ControlTarget::Node, key.first.node, tally);
    for (auto& [key, tally] : m_requests)
        visit(ControlTarget::Node, std::get<0>(key), tally);
    for (auto& [key, tally] : m_zones)
        visit(ControlTarget::Zone, key.first, tally);
}

PeriodReport RunningTotals::report(const Snapshot& session, TimeRange period, const std::stop_token& stop)
{
    const Snapshot data = session.afresh();
    if (period.begin < m_position)
        rewind(data, period, stop);
    if (const Nanos position = std::exchange(m_position, Forever);
        period.begin > std::max(position, data.range().begin))
        advance(data, {position, period.begin}, stop);
    forEachTally([](auto, NameId, auto& tally) { tally.period = {}; });
    const bool isLast = data.info().state != SessionState::Recording && period.end >= data.range().end;
    advance(data, {period.begin, isLast ? Forever : period.end}, stop);
    m_position = period.end;
    const auto settle = [](auto& tallies) {
        for (auto& [key, tally] : tallies) {
            tally.period.settle();
            tally.cumulative.settle();
        }
    };
    settle(m_requests);
    settle(m_zones);

    PeriodReport report{.range = period, .isLast = isLast, .controls = m_controls};
    tabulateMetrics(data, report);
    tabulateRequests(data, report);
    tabulateZones(data, report);

    ControlState silent;
    for (const Pause& pause : pausesIn(data, period)) {
        if (pause.sampling == 0 && pause.range == period)
            silent.off.insert(pause.target);
    }
    forgetSilentRows(report.period.metrics, ControlTarget::Node, silent);
    forgetSilentRows(report.period.nodes, ControlTarget::Node, silent);
    forgetSilentRows(report.period.requests, ControlTarget::Node, silent);
    forgetSilentRows(report.period.zones, ControlTarget::Zone, silent);

    const Nanos since = m_controls.lastReset({}).value_or(data.range().begin);
    report.period.notes = liveCaveats(data, period);
    report.cumulative.notes = liveCaveats(data, {since, period.end});
    m_lacksDropped = m_lacksDropped || !data.omissions().counts().empty();
    if (m_lacksDropped)
        report.cumulative.notes.emplace_back(
            "These totals lack some events whose detail was dropped; 'dwell report' has them all.");
    if (!data.omissions().counts().empty())
        report.period.notes.emplace_back("This period may lack events whose detail was dropped.");
    for (const auto& [target, time] : m_controls.resets) {
        if (time >= since)
            report.cumulative.notes.push_back("Totals count from the reset at " +
                                              formatDuration(double(time - data.range().begin)) + ": " +
                                              describe(target) + ".");
    }
    growTree(data, report);
    return report;
}

// Whoever pages back once will do it again, so this leaves checkpoints ever nearer to the period. With detail
// dropped they could cut through remains, and those are quick to read.
void RunningTotals::rewind(const Snapshot& data, TimeRange period, const std::stop_token& stop)
{
    constexpr Nanos Nearer = 32;
    std::vector<RunningTotals> kept = std::exchange(m_checkpoints, {});
    std::erase_if(kept, [&](const RunningTotals& each) { return each.m_position > period.begin; });
    RunningTotals totals = kept.empty() ? RunningTotals{m_threads} : kept.back();
    while (data.catalog().dropped.empty()) {
        const Nanos distance = (period.begin - std::max(totals.m_position, data.range().begin)) / Nearer;
        if (distance <= period.length())
            break;
        totals.advance(data, {totals.m_position, period.begin - distance}, stop);
        totals.m_position = period.begin - distance;
        kept.push_back(totals);
    }
    *this = std::move(totals);
    m_checkpoints = std::move(kept);
}

void RunningTotals::advance(const Snapshot& data, TimeRange range, const std::stop_token& stop)
{
    m_controls = controlsAt(data, range.end);
    for (const ControlChange& change : controlChanges(data, range)) {
        if (change.kind != ControlChange::Reset)
            continue;
        read(data, change.time, stop);
        const ControlTarget& target = change.target;
        forEachTally([&](ControlTarget::Scope scope, NameId name, auto& tally) {
            if (target.name.empty() || (target.scope == scope && target.name == data.name(name)))
                tally.cumulative = {};
        });
    }
    read(data, range.end, stop);
}

void RunningTotals::read(const Snapshot& data, Nanos end, const std::stop_token& stop)
{
    m_eventsRead.resize(data.catalog().lanes.size());
    DurationsByName zones;
    for (std::size_t index = 0; index < m_eventsRead.size(); ++index) {
        const auto lane = LaneId(index);
        const Role role = data.track(data.lane(lane).track).role;
        const bool isRequests =
            role == Role::Requests || role == Role::RequestSteps || role == Role::LooseRequests;
        if ((!isRequests && role != Role::Metrics && role != Role::Zones) ||
            m_eventsRead[index] >= data.lane(lane).total.count)
            continue;
        throwIfStopped(stop);
        const IndexRange fresh{m_eventsRead[index], countEndingBefore(data, lane, end)};
        if (fresh.last <= fresh.first)
            continue;
        m_eventsRead[index] = fresh.last;
        if (isRequests)
            readRequests(data, lane, fresh);
        else if (role == Role::Metrics)
            readMetrics(data, lane, fresh);
        else
            gatherZones(zones, data, lane, fresh, stop);
        if (role == Role::Zones && m_threads == Threads::Apart)
            addZones(std::exchange(zones, {}), data.track(data.lane(lane).track).thread);
    }
    addZones(std::move(zones), std::nullopt);
}

void RunningTotals::readMetrics(const Snapshot& data, LaneId lane, IndexRange indexes)
{
    const auto thread = m_threads == Threads::Apart ? data.track(data.lane(lane).track).thread : std::nullopt;
    const auto add = [&](const MetricKey& key, const MetricFigures& figures) {
        Tally<MetricRow>& tally = m_metrics[{key, thread}];
        const std::int64_t least = classOf(figures.min, key.type, data.info().findNode(key.node));
        for (MetricRow* row : {&tally.period, &tally.cumulative}) {
            row->total.add(figures);
            row->classes[least].add(figures);
        }
    };
    const auto addSlice = [&](const Slice& slice) {
        for (std::size_t index = slice.first; index < slice.last; ++index) {
            if (const auto calls = metricCallsAt(slice.events, index))
                add(calls->first, calls->second);
        }
    };
    for (const IndexRange part :
         visitRemains(data, lane, indexes, [&](const Cohort& calls) { add(metricOf(calls), calls.figures); }))
        scan(data, lane, part, addSlice);
}

void RunningTotals::readRequests(const Snapshot& data, LaneId lane, IndexRange indexes)
{
    const Track& track = data.track(data.lane(lane).track);
    const auto add = [&](const RequestKey& key, Nanos start, std::int64_t unmatched,
                         std::span<const DurationCount> durations) {
        Tally<Durations>& tally = m_requests[key];
        tally.firstStart = std::min(tally.firstStart, start);
        for (Durations* sum : {&tally.period, &tally.cumulative}) {
            sum->unmatched += unmatched;
            for (const auto [duration, count] : durations)
                sum->fresh.add(duration, count);
        }
    };
    const auto addCohort = [&](const Cohort& cohort) {
        add({track.name, std::uint64_t(cohort.likeness.value), stepOf(cohort, track.role)},
            cohort.figures.min, unmatchedIn(cohort), cohort.durations);
    };
    const auto addSlice = [&](const Slice& slice) {
        for (std::size_t index = slice.first; index < slice.last; ++index) {
            const RequestSpan span = requestSpanAt(track, slice.events, index);
            const DurationCount once{span.range.length(), 1};
            add({span.name, span.index, span.step}, span.range.begin, span.isUnmatched ? 1 : 0,
                {&once, span.isUnmatched ? 0U : 1U});
        }
    };
    for (const IndexRange part : visitRemains(data, lane, indexes, addCohort))
        scan(data, lane, part, addSlice);
}

void RunningTotals::addZones(DurationsByName gathered, std::optional<ThreadId> thread)
{
    for (DurationsByName::Entry& entry : gathered.entries()) {
        Tally<Durations>& tally = m_zones[{entry.name, thread}];
        tally.period.fresh.add(entry.durations);
        tally.period.selfTime += entry.selfTime;
        tally.cumulative.fresh.add(std::move(entry.durations));
        tally.cumulative.selfTime += entry.selfTime;
    }
}

void RunningTotals::tabulateMetrics(const Snapshot& data, PeriodReport& report) const
{
    const auto entries = sortedEntries(m_metrics, [&](const MetricRowKey& key, const auto&) {
        return std::tie(data.name(key.first.node), key.first.type, data.name(key.first.item));
    });
    for (PeriodFigures* figures : {&report.period, &report.cumulative}) {
        const auto tabulate = [&](std::span<const MetricRow> rows, std::span<const MetricRow> sums,
                                  Nanos length) {
            append(figures->metrics, tableOfMetrics(data, {}, rows, m_threads, length));
            append(figures->nodes, tableOfMetrics(data, {}, sums, Threads::Together, length));
        };
        tabulate({}, {}, 0);
        std::vector<MetricRow> all;
        // A node at a time, since each may have been reset at another moment.
        for (auto entry = entries.begin(); entry != entries.end();) {
            const MetricKey first = (*entry)->first.first;
            std::vector<MetricRow> rows;
            MetricRow sum{{.node = first.node, .type = first.type}};
            for (; entry != entries.end() && (*entry)->first.first.node == first.node &&
                   (*entry)->first.first.type == first.type;
                 ++entry) {
                const auto& [key, tally] = **entry;
                MetricRow& row =
                    rows.emplace_back(figures == &report.period ? tally.period : tally.cumulative);
                std::tie(row.key, row.thread) = key;
                sum.add(row);
                if (all.empty() || all.back().key != row.key)
                    all.push_back({row.key});
                all.back().add(row);
            }
            const Nanos since = figures == &report.period
                                    ? report.range.begin
                                    : m_controls.lastReset({ControlTarget::Node, data.name(first.node)})
                                          .value_or(data.range().begin);
            tabulate(rows, {&sum, 1}, report.range.end - since);
        }
        figures->buckets = tableOfBuckets(data, {}, all);
    }
}

void RunningTotals::tabulateRequests(const Snapshot& data, PeriodReport& report) const
{
    Table& period = report.period.requests;
    period.columns = requestColumns();
    report.cumulative.requests = period;
    const auto order = [&](const RequestKey& key, const Tally<Durations>& tally) {
        const auto [name, index, step] = key;
        return std::tuple{std::string_view{data.name(name)}, index, step != NameId::None, tally.firstStart};
    };
    for (const auto* entry : sortedEntries(m_requests, order)) {
        const auto [name, index, step] = entry->first;
        const Tally<Durations>& tally = entry->second;
        const Row row{{data.name(name), step == NameId::None ? Cell{} : Cell{data.name(step)}, index},
                      {.zone = name}};
        addSpanRow(period, row, tally.period.settled, tally.period.unmatched, report.isLast);
        addSpanRow(report.cumulative.requests, row, tally.cumulative.settled, tally.cumulative.unmatched,
                   report.isLast);
    }
}

void RunningTotals::tabulateZones(const Snapshot& data, PeriodReport& report) const
{
    Table& period = report.period.zones;
    period.columns = {{"name", "Zone", Unit::None, true}};
    if (m_threads == Threads::Apart)
        period.columns.insert(period.columns.end(), {{"thread", "Thread", Unit::None, true}, {"tid", "TID"}});
    addDurationColumns(period);
    period.columns.push_back({"self_ns", "Self", Unit::Nanoseconds});
    report.cumulative.zones = period;
    const auto order = [&](const ZoneKey& key, const auto&) {
        return std::string_view{data.name(key.first)};
    };
    for (const auto* entry : sortedEntries(m_zones, order)) {
        const auto [name, thread] = entry->first;
        const Tally<Durations>& tally = entry->second;
        Row row{{data.name(name)}, {.zone = name}};
        if (thread) {
            row.cells.insert(row.cells.end(),
                             {data.thread(*thread).name(), std::int64_t{data.thread(*thread).tid}});
            row.evidence.threads = {*thread};
        }
        row.cells.resize(period.columnOf("count"));
        addSpanRow(period, row, tally.period.settled, tally.period.selfTime, report.isLast);
        addSpanRow(report.cumulative.zones, row, tally.cumulative.settled, tally.cumulative.selfTime,
                   report.isLast);
    }
}

} // namespace dwell
