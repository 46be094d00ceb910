#include "core/operators/spans/RequestStatistics.h"

#include "core/base/Error.h"
#include "core/base/FlatMap.h"
#include "core/lanes/Memo.h"
#include "core/model/Requests.h"
#include "core/operators/Cohorts.h"
#include "core/operators/spans/Lateness.h"
#include "core/operators/spans/SpanSearch.h"

namespace dwell {
namespace {

struct RowKey {
    NameId name = NameId::None;
    NameId step = NameId::None;
    std::uint64_t index = 0;

    bool operator==(const RowKey&) const = default;
    std::uint64_t hash() const { return hashOf(indexOf(name) << 32 | indexOf(step), index); }
};

struct Tally {
    DurationCounter durations;
    Nanos totalTime = 0;
    std::int64_t unmatched = 0;
    Nanos firstStart = Forever;
};

using CohortVisitor = std::function<void(const Track&, const Cohort&)>;

// The parts of a lane to read. Where whole cohorts are selected, visitCohort gets them, if it is set.
std::vector<IndexRange> partsOf(const Snapshot& data, const Selection& selection, LaneId lane,
                                const CohortVisitor& visitCohort)
{
    const Track& track = data.track(data.lane(lane).track);
    const bool isLoose = track.role == Role::LooseRequests;
    const TimeRange range = selection.rangeOrAll();
    const TimeRange stored{range.begin, isLoose ? Forever : range.end};
    if (visitCohort && !selection.durations && !selection.timeliness &&
        (!isLoose || range.contains(data.range())))
        return visitRemainsIn(data, lane, stored, [&](const Cohort& cohort) { visitCohort(track, cohort); });
    return mayLastAtLeast(data, lane, overlapping(data, lane, stored),
                          track.role == Role::Requests ? shortestSelected(data, selection) : 0);
}

void visitRequests(const Snapshot& data, const Selection& selection,
                   const std::function<void(const RequestSpan&)>& visit, const CohortVisitor& visitCohort,
                   const std::stop_token& stop)
{
    for (const Role role : {Role::Requests, Role::RequestSteps, Role::LooseRequests}) {
        for (const TrackId id : selectedTracks(data, selection, role)) {
            const Track& track = data.track(id);
            if (selection.tag || track.name != selection.zone.value_or(track.name))
                continue;
            const Deadline* deadline = deadlineOf(data, selection, track.name);
            const auto visitSlice = [&](const Slice& slice) {
                throwIfStopped(stop);
                for (std::size_t index = slice.first; index < slice.last; ++index) {
                    const RequestSpan span = requestSpanAt(track, slice.events, index);
                    if (selection.rangeOrAll().overlaps(span.range) && isPicked(selection, deadline, span))
                        visit(span);
                }
            };
            for (const LaneId lane : data.lanesOf(id)) {
                for (const IndexRange part : partsOf(data, selection, lane, visitCohort))
                    scan(data, lane, part, visitSlice, Reuse::Unlikely);
            }
        }
    }
}

std::vector<RequestStatistics> tallyRequests(const Snapshot& data, const Selection& selection,
                                             const std::stop_token& stop)
{
    const TimeRange range = selection.rangeOrAll();
    FlatMap<RowKey, Tally> tallies;
    const auto count = [&](const RequestSpan& span) {
        Tally& tally = tallies[{span.name, span.step, span.index}];
        tally.firstStart = std::min(tally.firstStart, span.range.begin);
        tally.totalTime += span.range.clippedTo(range).length();
        if (span.isUnmatched)
            ++tally.unmatched;
        else if (range.contains(span.range.begin))
            tally.durations.addLater(span.range.length());
    };
    const auto countCohort = [&](const Track& track, const Cohort& cohort) {
        Tally& tally =
            tallies[{track.name, stepOf(cohort, track.role), std::uint64_t(cohort.likeness.value)}];
        tally.firstStart = std::min(tally.firstStart, cohort.figures.min);
        tally.totalTime += cohort.figures.sum;
        tally.unmatched += unmatchedIn(cohort);
        for (const auto [duration, times] : cohort.durations)
            tally.durations.add(duration, times);
    };
    visitRequests(data, selection, count, countCohort, stop);

    const auto entries = tallies.entries();
    std::ranges::sort(entries, {}, [&](const auto& entry) {
        const auto& [key, tally] = entry;
        return std::tuple{std::string_view{data.name(key.name)}, key.index, key.step != NameId::None,
                          tally.firstStart, key.step};
    });
    std::vector<RequestStatistics> rows;
    rows.reserve(entries.size());
    for (const auto& [key, tally] : entries)
        rows.push_back({key.name, key.step, key.index, Distribution{tally.durations.sorted()},
                        tally.totalTime, tally.unmatched});
    return rows;
}

} // namespace

bool isPicked(const Selection& selection, const Deadline* deadline, const RequestSpan& span)
{
    if (!selection.durations && !selection.timeliness)
        return true;
    return span.request && selection.durations.value_or(AllTime).contains(span.request->length()) &&
           hasTimeliness(selection, deadline, span.request->length());
}

RequestSpan requestSpanAt(const Track& track, const Events& events, std::size_t index)
{
    RequestSpan span{track.name,
                     track.role == Role::Requests ? NameId::None : events.names[index],
                     std::uint64_t(events.field(RequestIndexField, index)),
                     std::uint64_t(events.field(KeyField, index)),
                     {events.starts[index], events.ends[index]},
                     false,
                     track.process.value_or(ProcessId{})};
    if (track.role == Role::LooseRequests) {
        const Nanos age = std::clamp<Nanos>(events.field(AgeField, index), 0, Forever);
        const Nanos duration = events.field(DurationField, index);
        span.isUnmatched = duration == Unmatched;
        span.range.begin -= age;
        span.range.end = span.range.begin + std::clamp<Nanos>(duration, 0, age);
    }
    const Nanos before = events.field(BeforeField, index);
    const Nanos after = events.field(AfterField, index);
    if (!span.isUnmatched && before >= 0 && before < Forever / 2 && after >= 0 && after < Forever / 2)
        span.request = {span.range.begin - before, span.range.end + after};
    return span;
}

void forEachRequest(const Snapshot& data, const Selection& selection,
                    const std::function<void(const RequestSpan&)>& visit, const std::stop_token& stop)
{
    visitRequests(data, selection, visit, {}, stop);
}

std::optional<TrackId> requestTrackOf(const Snapshot& data, TrackId track, Role role)
{
    const Track& known = data.track(track);
    for (const TrackId other : known.process ? data.tracksOf(*known.process) : std::span<const TrackId>{}) {
        if (data.track(other).role == role && data.track(other).name == known.name)
            return other;
    }
    return std::nullopt;
}

std::optional<LaneId> requestLaneOf(const Snapshot& data, LaneId steps)
{
    const Lane& lane = data.lane(steps);
    const auto requests = data.track(lane.track).role == Role::RequestSteps
                              ? requestTrackOf(data, lane.track, Role::Requests)
                              : std::nullopt;
    if (!requests || lane.depth >= std::ssize(data.lanesOf(*requests)))
        return std::nullopt;
    return data.lanesOf(*requests)[std::size_t(lane.depth)];
}

std::vector<RequestStatistics> requestStatistics(const Snapshot& data, const Selection& selection,
                                                 std::stop_token stop)
{
    return recall(
        data, narrowingOf(selection), 0, stop,
        [&](const Snapshot& own) { return tallyRequests(own, selection, stop); },
        bytesWithDistributions<RequestStatistics>);
}

std::vector<SpanStatistics> wholeRequestStatistics(const Snapshot& data, const Selection& selection,
                                                   std::stop_token stop)
{
    std::map<NameId, Tally> byName;
    for (const RequestStatistics& row : requestStatistics(data, selection, stop)) {
        if (row.step != NameId::None)
            continue;
        Tally& tally = byName[row.name];
        tally.totalTime += row.totalTime;
        tally.unmatched += row.unmatched;
        for (const auto [duration, count] : row.distribution.durations())
            tally.durations.add(duration, count);
    }
    std::vector<SpanStatistics> names;
    names.reserve(byName.size());
    for (const auto& [name, tally] : byName)
        names.push_back({name, Distribution{tally.durations.sorted()}, tally.totalTime, tally.totalTime,
                         tally.unmatched});
    std::ranges::stable_sort(names, std::greater{}, &SpanStatistics::totalTime);
    return names;
}

std::vector<StepShare> meanSteps(const Snapshot& data, const Selection& selection,
                                 std::span<const TimeRange> bands, const std::stop_token& stop)
{
    std::vector<StepShare> steps{{NameId::None, std::vector<double>(bands.size())}};
    std::vector<std::int64_t> counts(bands.size());
    const auto count = [&](const RequestSpan& span) {
        if (span.isUnmatched || !span.request || !selection.rangeOrAll().contains(span.request->begin))
            return;
        auto step = std::ranges::find(steps, span.step, &StepShare::step);
        if (step == steps.end())
            step = steps.insert(steps.end() - 1, {span.step, std::vector<double>(bands.size())});
        for (std::size_t band = 0; band < bands.size(); ++band) {
            if (!bands[band].contains(span.request->length()))
                continue;
            counts[band] += span.step == NameId::None ? 1 : 0;
            step->means[band] += double(span.range.length());
            steps.back().means[band] -= span.step == NameId::None ? 0 : double(span.range.length());
        }
    };
    // A request's last steps may lie beyond the range that it starts in.
    Selection onwards = selection;
    onwards.range = {selection.rangeOrAll().begin, Forever};
    forEachRequest(data, onwards, count, stop);
    for (StepShare& step : steps) {
        for (std::size_t band = 0; band < bands.size(); ++band)
            step.means[band] /= double(std::max<std::int64_t>(counts[band], 1));
    }
    return steps;
}

std::vector<RequestSpan> longestRequests(const Snapshot& data, const Selection& selection, std::size_t limit,
                                         std::stop_token stop)
{
    const auto rank = [](const RequestSpan& span) {
        return std::pair{-span.range.length(), span.range.begin};
    };
    std::vector<RequestSpan> kept;
    const auto consider = [&](const RequestSpan& span) {
        if (span.step != NameId::None || span.isUnmatched ||
            !selection.rangeOrAll().contains(span.range.begin) ||
            (kept.size() == limit && (limit == 0 || rank(span) >= rank(kept.back()))))
            return;
        kept.insert(std::ranges::upper_bound(kept, rank(span), {}, rank), span);
        kept.resize(std::min(kept.size(), limit));
    };
    forEachRequest(data, selection, consider, stop);
    return kept;
}

} // namespace dwell
