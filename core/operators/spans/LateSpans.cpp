#include "core/operators/spans/LateSpans.h"

#include "core/lanes/Memo.h"
#include "core/lanes/Omissions.h"
#include "core/model/Delays.h"
#include "core/operators/Cohorts.h"
#include "core/operators/Ranges.h"
#include "core/operators/spans/Lateness.h"
#include "core/operators/spans/RequestStatistics.h"

#include <atomic>
#include <mutex>
#include <set>

namespace dwell {
namespace {

// With fewer, p99 is the maximum.
constexpr std::int64_t FewestRepeats = 100;

// Finds the late spans of one role, and counts those that only remains know of.
class LateSearch {
public:
    // The selection must pick late spans. `names` narrows it further, unless it is empty.
    LateSearch(const Snapshot& data, const Selection& selection, Role role, const std::set<NameId>& names)
        : m_data{data}, m_selection{selection}, m_role{role}, m_names{names}
    {
    }

    // Calls visit(spans) on several threads, and returns how many more there were.
    std::int64_t run(const std::function<void(std::span<const LateSpan>)>& visit, const std::stop_token& stop)
    {
        if (m_data.catalog().dropped.empty()) {
            visitKept(m_data, visit, stop);
            return 0;
        }
        std::vector<std::pair<LaneId, IndexRange>> uncounted;
        for (const TrackId track : selectedTracks(m_data, m_selection, m_role)) {
            for (const LaneId lane : m_data.lanesOf(track)) {
                for (const IndexRange part : countRemains(lane))
                    uncounted.emplace_back(lane, part);
            }
        }
        // What the remains have counted is not omitted, even where it was dropped.
        visitKept(m_data.afresh(), visit, stop);
        for (const auto& [lane, indexes] : uncounted) {
            for (const IndexRange dropped : m_data.store().dropped(lane, indexes)) {
                for (const IndexRange part :
                     mayLastAtLeast(m_data, lane, dropped, shortestSelected(m_data, m_selection)))
                    m_data.omissions().add(lane, part);
            }
        }
        return std::max<std::int64_t>(m_unlisted, 0);
    }

private:
    bool isWanted(NameId name) const
    {
        return name == m_selection.zone.value_or(name) && (m_names.empty() || m_names.contains(name));
    }

    // Returns the selected parts of the lane that it could not count.
    std::vector<IndexRange> countRemains(LaneId lane)
    {
        const IndexRange indexes = startingIn(m_data, lane, m_selection.rangeOrAll());
        if (m_selection.tag || m_selection.durations)
            return {indexes};
        std::int64_t late = 0;
        std::int64_t unjudged =
            0; // spans whose times from the release are for another period, or were not kept
        std::vector<IndexRange> rest = visitRemains(m_data, lane, indexes, [&](const Cohort& cohort) {
            const Deadline* deadline = deadlineOf(m_data, m_selection, cohort.likeness.name);
            if (deadline == nullptr || !isWanted(cohort.likeness.name))
                return;
            const bool isRequests = m_role == Role::Requests;
            unjudged += isRequests || holdsDurations(cohort) ? cohort.figures.count : 0;
            if (!isRequests && cohort.likeness.value != deadline->period.value_or(0))
                return;
            unjudged -= cohort.figures.count;
            for (const auto [response, count] : cohort.durations)
                late += response > deadline->limit ? count : 0;
        });
        if (rest.size() == 1 || unjudged != 0)
            return {indexes};
        m_counted[lane] = {rest.front().last, rest.back().first};
        m_unlisted += late;
        return rest;
    }

    void visitKept(const Snapshot& data, const std::function<void(std::span<const LateSpan>)>& visit,
                   const std::stop_token& stop)
    {
        const auto visitChunk = [&](LaneId lane, const Slice& slice, std::span<const std::size_t> indexes) {
            const std::vector<Nanos> releases = releasesIn(data, m_selection, lane, slice);
            std::vector<LateSpan> spans;
            for (const std::size_t index : indexes) {
                if (const Event event = slice.events[index]; isWanted(event.name))
                    spans.push_back({{lane, slice.base + std::int64_t(index), event},
                                     releases[index],
                                     deadlineOf(data, m_selection, event.name)->limit});
            }
            if (const auto counted = m_counted.find(lane);
                counted != m_counted.end() &&
                counted->second.clippedTo({slice.base, slice.base + 1}).size() > 0)
                m_unlisted -= std::ssize(spans);
            visit(spans);
        };
        forAllSelected(data, m_selection, m_role, stop, visitChunk);
    }

    const Snapshot& m_data;
    const Selection& m_selection;
    Role m_role;
    const std::set<NameId>& m_names;
    std::map<LaneId, IndexRange> m_counted;
    std::atomic<std::int64_t> m_unlisted = 0;
};

// Gathers late spans from several threads, and keeps the worst.
class LateList {
public:
    void add(std::span<const LateSpan> spans)
    {
        const std::lock_guard lock{m_mutex};
        m_spans.insert(m_spans.end(), spans.begin(), spans.end());
        if (m_spans.size() > 2 * MostLateSpans)
            keepWorst();
    }

    bool isEmpty() const { return m_spans.empty(); }

    void moveTo(LateSpans& result)
    {
        keepWorst();
        std::ranges::sort(m_spans, {}, placeOf);
        result.spans = std::move(m_spans);
        result.unlisted += m_unlisted;
    }

private:
    static std::tuple<Nanos, LaneId, std::int64_t> placeOf(const LateSpan& late)
    {
        return {late.span.event.start, late.span.lane, late.span.index};
    }

    void keepWorst()
    {
        if (m_spans.size() <= MostLateSpans)
            return;
        std::ranges::nth_element(m_spans, m_spans.begin() + MostLateSpans, {}, [](const LateSpan& late) {
            return std::pair{-late.lateness(), placeOf(late)};
        });
        m_unlisted += std::int64_t(m_spans.size() - MostLateSpans);
        m_spans.resize(MostLateSpans);
    }

    std::mutex m_mutex;
    std::vector<LateSpan> m_spans;
    std::int64_t m_unlisted = 0;
};

// Requests that found no lane are marks, which come after their end.
void addLooseRequests(LateList& list, const Snapshot& data, const Selection& selection,
                      const std::set<NameId>& names)
{
    const TimeRange range = selection.rangeOrAll();
    for (const TrackId id : selectedTracks(data, selection, Role::LooseRequests)) {
        const Track& track = data.track(id);
        const Deadline* deadline = deadlineOf(data, selection, track.name);
        if (deadline == nullptr || selection.tag || track.name != selection.zone.value_or(track.name) ||
            (!names.empty() && !names.contains(track.name)))
            continue;
        const LaneId lane = data.lanesOf(id).front();
        const auto addSlice = [&](const Slice& slice) {
            for (std::size_t index = slice.first; index < slice.last; ++index) {
                const RequestSpan request = requestSpanAt(track, slice.events, index);
                const auto [start, end] = request.range;
                const LateSpan late{{lane, slice.base + std::int64_t(index), {start, end, track.name}},
                                    start,
                                    deadline->limit};
                if (request.step == NameId::None && late.lateness() > 0 && range.contains(start) &&
                    selection.durations.value_or(AllTime).contains(end - start))
                    list.add({&late, 1});
            }
        };
        scan(data, lane, overlapping(data, lane, {range.begin, Forever}), addSlice, Reuse::Unlikely);
    }
}

void aimAtOutliers(const Snapshot& data, Selection& selection, const std::stop_token& stop)
{
    for (const Role role : SpanRoles) {
        for (const SpanStatistics& spans : statisticsOf(data, selection, role, stop)) {
            if (spans.distribution.count() < FewestRepeats)
                continue;
            selection.zone = spans.name;
            selection.deadline = {spans.distribution.quantile(990)};
            return;
        }
    }
}

// Leaves out zones that run once, such as the whole of main(), and chores that always take longer than the
// limit. The repeated name with the most time stays in any case, for work that mostly misses its deadline.
std::set<NameId> likelyNames(const Snapshot& data, const Selection& selection, const std::stop_token& stop)
{
    std::set<NameId> names;
    for (const Role role : SpanRoles) {
        bool isFirst = true;
        for (const SpanStatistics& each : statisticsOf(data, selection, role, stop)) {
            const Distribution& spans = each.distribution;
            if ((spans.count() >= FewestRepeats && std::exchange(isFirst, false)) ||
                (!spans.isEmpty() && spans.quantile(500) <= selection.deadline->limit))
                names.insert(each.name);
        }
    }
    return names;
}

// Frames that are paced at about the limit exceed it by jitter half of the time, which is no news beside a
// zone.
bool framesMostlyMeetIt(const Snapshot& data, const Selection& selection, const std::stop_token& stop)
{
    return std::ranges::all_of(statisticsOf(data, selection, Role::Frames, stop),
                               [&](const SpanStatistics& each) {
                                   return each.distribution.isEmpty() ||
                                          each.distribution.quantile(750) <= selection.deadline->limit;
                               });
}

// A zone counts as inside the frames and requests that its thread ended.
void leaveOutZonesInside(const Snapshot& data, std::vector<LateSpan>& spans)
{
    const auto trackOf = [&](const LateSpan& late) -> const Track& {
        return data.track(data.lane(late.span.lane).track);
    };
    std::map<std::optional<ThreadId>, std::vector<TimeRange>> around;
    for (const LateSpan& late : spans) {
        if (trackOf(late).role != Role::Zones && trackOf(late).source == Source::Probe)
            around[threadIn(data.catalog(), late.span.event.value)].push_back(late.span.event.range());
    }
    for (auto& [thread, ranges] : around)
        ranges = unite(std::move(ranges));
    std::erase_if(spans, [&](const LateSpan& late) {
        return trackOf(late).role == Role::Zones &&
               coveredLength(around[trackOf(late).thread], late.span.event.range()) ==
                   late.span.event.duration();
    });
}

// A track's lanes are numbered in order of depth, so a zone comes before those inside it.
void keepOutermost(const Snapshot& data, std::vector<LateSpan>& spans)
{
    std::map<TrackId, Nanos> coveredUntil;
    std::erase_if(spans, [&](const LateSpan& late) {
        const TrackId track = data.lane(late.span.lane).track;
        if (data.track(track).role != Role::Zones)
            return false;
        Nanos& until = coveredUntil.try_emplace(track, -Forever).first->second;
        return std::exchange(until, std::max(until, late.span.event.end)) >= late.span.event.end;
    });
}

LateSpans findLateSpans(const Snapshot& data, const Selection& selection, const std::stop_token& stop)
{
    LateSpans result{.areOutliers = shortestLate(data, selection) == Forever,
                     .selection = lateSelectionOf(data, selection, stop)};
    if (selection.timeliness == Timeliness::OnTime || shortestLate(data, result.selection) == Forever)
        return result;

    const bool isUnnamed = selection.deadline && !selection.zone && data.info().deadlines.empty();
    const std::set<NameId> names = isUnnamed ? likelyNames(data, selection, stop) : std::set<NameId>{};
    LateList list;
    for (const Role role : SpanRoles) {
        if (role != Role::Frames || !isUnnamed || list.isEmpty() || framesMostlyMeetIt(data, selection, stop))
            result.unlisted += LateSearch{data, result.selection, role, names}.run(
                [&](auto spans) { list.add(spans); }, stop);
    }
    addLooseRequests(list, data, result.selection, names);
    list.moveTo(result);
    if (isUnnamed) {
        keepOutermost(data, result.spans);
        leaveOutZonesInside(data, result.spans);
    }
    return result;
}

} // namespace

std::vector<SpanStatistics> statisticsOf(const Snapshot& data, Selection selection, Role role,
                                         const std::stop_token& stop)
{
    selection.timeliness.reset();
    return role == Role::Requests ? wholeRequestStatistics(data, selection, stop)
                                  : spanStatistics(data, selection, role, stop);
}

Selection lateSelectionOf(const Snapshot& data, Selection selection, const std::stop_token& stop)
{
    selection.timeliness = Timeliness::Late;
    if (shortestLate(data, selection) == Forever)
        aimAtOutliers(data, selection, stop);
    return selection;
}

LateSpans lateSpans(const Snapshot& data, const Selection& selection, const std::stop_token& stop)
{
    return recall(
        data, selection, 0, stop, [&](const Snapshot& own) { return findLateSpans(own, selection, stop); },
        [](const LateSpans& late) { return bytesIn(late.spans); });
}

std::optional<std::int64_t> lateCount(const Snapshot& data, const Selection& selection, Role role,
                                      NameId name, const Distribution& spans, const std::stop_token& stop)
{
    const Deadline* deadline = deadlineOf(data, selection, name);
    if (deadline == nullptr)
        return std::nullopt;
    if (!deadline->period || role == Role::Requests)
        return spans.countIn({deadline->limit + 1, Forever});
    if (selection.timeliness)
        return selection.timeliness == Timeliness::Late ? spans.count() : 0;

    Selection late = selection;
    late.zone = name;
    late.deadline = *deadline;
    late.timeliness = Timeliness::Late;
    std::atomic<std::int64_t> count = 0;
    const std::int64_t unlisted =
        LateSearch{data, late, role, {}}.run([&](auto found) { count += std::ssize(found); }, stop);
    return count + unlisted;
}

} // namespace dwell
