#include "core/operators/misses/Conduct.h"

#include "core/model/Delays.h"
#include "core/model/Frequencies.h"
#include "core/operators/EachSpan.h"
#include "core/operators/Ranges.h"
#include "core/operators/series/FrequencyProfile.h"
#include "core/operators/series/Residency.h"
#include "core/operators/spans/RequestStatistics.h"
#include "core/operators/threads/ThreadTimes.h"

#include <utility>

namespace dwell {
namespace {

// Between the probe's clock and the scheduler's.
constexpr Nanos ClockSlack = 20 * Microsecond;
// A fault takes 0.5 to 5 µs. Where they come no further apart than this, they are what the time goes to.
constexpr Nanos LongestFault = 10 * Microsecond;

using Episodes = std::vector<Episode>;

// Cuts the episodes at the ends of the ranges, which are in order and disjoint, and changes what is inside.
template <typename Change>
void overlay(Episodes& episodes, std::span<const TimeRange> ranges, Change change)
{
    if (ranges.empty())
        return;
    for (Episode rest : std::exchange(episodes, {})) {
        const auto cut = [&](Nanos end, bool isInside) {
            if (end <= rest.range.begin)
                return;
            episodes.push_back(rest);
            episodes.back().range.end = rest.range.begin = end;
            if (isInside)
                change(episodes.back());
        };
        for (auto range = std::ranges::upper_bound(ranges, rest.range.begin, {}, &TimeRange::end);
             range != ranges.end() && range->begin < rest.range.end; ++range) {
            cut(range->begin, false);
            cut(std::min(range->end, rest.range.end), true);
        }
        cut(rest.range.end, false);
    }
}

std::vector<TimeRange> rangesOf(const Snapshot& data, const Episode& whole, Role role)
{
    std::vector<TimeRange> ranges;
    forEachSpan(data, *whole.thread, role, Shape::Spans, whole.range,
                [&](const Event& event) { ranges.push_back(event.range()); });
    return unite(std::move(ranges));
}

std::vector<TimeRange> unobservedIn(const Snapshot& data, const Episode& whole)
{
    std::vector<TimeRange> ranges = unknownStates(data, *whole.thread);
    ranges.push_back({-Forever, data.lifetime(*whole.thread).begin});
    for (const TrackId track : data.tracksOf(*whole.thread)) {
        if (data.track(track).role == Role::Running || data.track(track).role == Role::Runnable)
            std::ranges::copy(droppedIn(data, data.lanesOf(track).front(), whole.range),
                              std::back_inserter(ranges));
    }
    return unite(std::move(ranges));
}

// Running and runnable, in order. They may reach a little beyond the whole.
Episodes awakeEpisodesOf(const Snapshot& data, const Episode& whole)
{
    Episodes awake;
    const TimeRange near{whole.range.begin, whole.range.end + ClockSlack};
    const auto add = [&](const Event& event, Delay delay, Nanos StateSplit::* state) -> Episode& {
        return awake.emplace_back(Episode{event.range(), whole.thread, delay, state, whole.step});
    };
    forEachSpan(data, *whole.thread, Role::Running, Shape::Spans, near, [&](const Event& run) {
        add(run, Delay::Work, &StateSplit::running).cpu =
            run.value >= 0 && run.value < MostCpus ? std::optional{int(run.value)} : std::nullopt;
    });
    forEachSpan(data, *whole.thread, Role::Runnable, Shape::Spans, near, [&](const Event& wait) {
        add(wait, Delay::CpuWait, &StateSplit::runnable).waker = threadIn(data.catalog(), wait.value);
    });
    std::ranges::stable_sort(awake, {}, [](const Episode& each) { return each.range.begin; });
    for (std::size_t index = 0; index < awake.size(); ++index) {
        if (awake[index].delay != Delay::CpuWait)
            continue;
        if (index > 0 && awake[index - 1].range.end == awake[index].range.begin)
            awake[index].cpu = awake[index - 1].cpu;
        else if (index + 1 < awake.size())
            awake[index].cpu = awake[index + 1].cpu;
    }
    return awake;
}

Episodes exactEpisodesOf(const Snapshot& data, const Episode& whole)
{
    const Episodes awake = awakeEpisodesOf(data, whole);
    // The thread must have run to end the span. If it was not seen to, a pause in its states is no sleep.
    const bool isWatched = std::ranges::any_of(awake, [&](const Episode& each) {
        return each.delay == Delay::Work && each.range.end >= whole.range.end - ClockSlack;
    });
    Episodes episodes;
    Episode pause = whole;
    if (isWatched)
        std::tie(pause.delay, pause.state) = std::pair{Delay::Blocked, &StateSplit::blocked};
    const auto add = [&](Episode episode) {
        episode.range = episode.range.clippedTo(pause.range);
        if (!episode.range.isEmpty()) {
            pause.range.begin = episode.range.end;
            episodes.push_back(episode);
        }
    };
    for (const Episode& each : awake) {
        add({{-Forever, each.range.begin},
             whole.thread,
             pause.delay,
             pause.state,
             whole.step,
             each.cpu,
             each.waker});
        add(each);
    }
    add(pause);
    overlay(episodes, unobservedIn(data, whole), [](Episode& each) {
        if (each.delay == Delay::Blocked)
            std::tie(each.delay, each.state) = std::pair{Delay::Unknown, &StateSplit::unknown};
    });
    return episodes;
}

void addEpisode(Conduct& conduct, const Episode& episode, Nanos time)
{
    if (time <= 0)
        return;
    conduct.episodes.push_back(episode);
    conduct.split.*episode.state += time;
    conduct.delays[std::size_t(episode.delay)] += time;
}

void addEstimate(const Snapshot& data, Episode whole, Conduct& conduct)
{
    conduct.isEstimate = true;
    const ThreadTimes times = threadTimesIn(data, *whole.thread, whole.range);
    const Nanos locked =
        std::min(coveredLength(rangesOf(data, whole, Role::LockWaits), whole.range), times.sleeping);
    const auto add = [&](Delay delay, Nanos StateSplit::* state, Nanos time) {
        std::tie(whole.delay, whole.state) = std::pair{delay, state};
        addEpisode(conduct, whole, time);
    };
    add(Delay::Work, &StateSplit::running, times.running);
    add(Delay::CpuWait, &StateSplit::runnable, times.runnable);
    add(Delay::LockWait, &StateSplit::blocked, locked);
    add(Delay::Blocked, &StateSplit::blocked, times.sleeping - locked);
    add(Delay::Unknown, &StateSplit::unknown,
        whole.range.length() - times.running - times.runnable - times.sleeping);
}

void addFaults(const Snapshot& data, const Episode& whole, Conduct& conduct)
{
    Nanos previous = -Forever;
    forEachSpan(data, *whole.thread, Role::Faults, Shape::Marks, whole.range, [&](const Event& mark) {
        const Value count = std::clamp<Value>(mark.value, 1, 1 << 20);
        conduct.faults += count;
        conduct.faultMarks.push_back(mark.start);
        if (const Nanos gap = mark.start - std::exchange(previous, mark.start); gap <= count * LongestFault)
            conduct.faultTime += gap;
    });
}

void addPart(const Snapshot& data, const Episode& whole, Conduct& conduct)
{
    if (whole.range.isEmpty() || !whole.thread)
        return addEpisode(conduct, whole, whole.range.length());
    if (whole.range.length() >= ShortestPolledSpan && hasPolledStates(data, *whole.thread))
        return addEstimate(data, whole, conduct);

    Episodes episodes = exactEpisodesOf(data, whole);
    overlay(episodes, rangesOf(data, whole, Role::Idle), [](Episode& each) {
        if (each.delay != Delay::CpuWait)
            each.delay = Delay::Blocked;
    });
    overlay(episodes, rangesOf(data, whole, Role::LockWaits),
            [](Episode& each) { each.delay = Delay::LockWait; });
    for (Episode& each : episodes) {
        // The wrappers and the program's own marks know of a wait where the scheduler tells nothing.
        if (each.state == &StateSplit::unknown && each.delay != Delay::Unknown)
            each.state = &StateSplit::blocked;
        addEpisode(conduct, each, each.range.length());
    }
    addFaults(data, whole, conduct);
}

} // namespace

const Episode* Conduct::longest(Delay delay) const
{
    const Episode* found = nullptr;
    for (const Episode& each : episodes) {
        if (each.delay == delay && (found == nullptr || each.range.length() > found->range.length()))
            found = &each;
    }
    return found;
}

bool Conduct::isAmidFaults(Nanos time) const
{
    const auto next = std::ranges::upper_bound(faultMarks, time);
    return next != faultMarks.begin() && next != faultMarks.end() &&
           *next - next[-1] <= FaultsPerMark * LongestFault;
}

ConductReader::ConductReader(const Snapshot& data)
{
    if (!hasSyntheticFrequencies(data.info()))
        m_frequencies = tracksByCpu(data, Role::Frequency);
    for (std::size_t index = 0; index < data.catalog().threads.size(); ++index) {
        const auto [entry, isFirst] =
            m_onlyThreads.try_emplace(data.thread(ThreadId(index)).process, ThreadId(index));
        if (!isFirst)
            entry->second.reset();
    }
}

std::optional<ThreadId> ConductReader::threadOf(const Snapshot& data, const Track& track,
                                                const Event& event) const
{
    if (track.thread)
        return track.thread;
    if (const auto ender = threadIn(data.catalog(), event.value); ender && track.source == Source::Probe)
        return ender;
    const auto only = track.process ? m_onlyThreads.find(*track.process) : m_onlyThreads.end();
    return only == m_onlyThreads.end() ? std::nullopt : only->second;
}

Conduct ConductReader::read(const Snapshot& data, const SpanRef& span, Nanos release) const
{
    const Lane& lane = data.lane(span.lane);
    const Track& track = data.track(lane.track);
    Conduct conduct;
    Episode rest{{release, span.event.end}, threadOf(data, track, span.event)};
    const auto steps =
        track.role == Role::Requests ? requestTrackOf(data, lane.track, Role::RequestSteps) : std::nullopt;
    if (steps && lane.depth < std::ssize(data.lanesOf(*steps))) {
        const LaneId own = data.lanesOf(*steps)[std::size_t(lane.depth)];
        scan(data, own, overlapping(data, own, rest.range), [&](const Slice& slice) {
            for (std::size_t index = slice.first; index < slice.last; ++index) {
                const Event step = slice.events[index];
                const TimeRange range = step.range().clippedTo(rest.range);
                const std::optional<ThreadId> thread = threadOf(data, track, step);
                addPart(data, {{rest.range.begin, range.begin}, thread}, conduct);
                addPart(data, {.range = range, .thread = thread, .step = step.name}, conduct);
                rest.range.begin = range.end;
            }
        });
    }
    addPart(data, rest, conduct);
    addFrequency(data, conduct);
    return conduct;
}

void ConductReader::addFrequency(const Snapshot& data, Conduct& conduct) const
{
    LevelTimes times;
    for (const Episode& each : conduct.episodes) {
        const auto track =
            each.cpu && each.delay == Delay::Work ? m_frequencies.find(*each.cpu) : m_frequencies.end();
        if (track != m_frequencies.end() && (data.track(track->second).source != Source::Sysfs ||
                                             conduct.split.total() >= ShortestPolledSpan))
            times.add(residencyOf(data, track->second, each.range));
    }
    if (times.known() > conduct.timeOf(Delay::Work) / 2)
        conduct.kilohertz = times.average();
}

} // namespace dwell
