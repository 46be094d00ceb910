#include "core/operators/blame/WorkerFeed.h"

#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/lanes/Omissions.h"
#include "core/operators/Ranges.h"
#include "core/operators/blame/WorkingTimes.h"
#include "core/operators/spans/SpanWindows.h"
#include "core/operators/threads/ThreadTimes.h"

namespace dwell {
namespace {

std::vector<TimeRange> lostMarks(const Snapshot& data, ThreadId thread)
{
    std::vector<TimeRange> lost;
    for (const std::span<const Gap> gaps : {data.gapsOf(thread), data.gapsOf(std::nullopt)}) {
        for (const Gap& gap : gaps) {
            if (feeds(gap.source, Basis::Instrumentation) && gap.reason == GapReason::BufferFull)
                lost.push_back(gap.range);
        }
    }
    return unite(std::move(lost));
}

Pieces takeAll(std::span<TrackCursor> cursors, TimeRange window)
{
    Pieces sum;
    for (TrackCursor& cursor : cursors)
        sum = sum.empty() ? cursor.takePieces(window) : sumOf(std::move(sum), cursor.takePieces(window));
    return sum;
}

std::vector<TrackCursor::Item> takeItems(std::span<TrackCursor> cursors, TimeRange window)
{
    std::vector<TrackCursor::Item> items;
    for (TrackCursor& cursor : cursors) {
        const auto part = cursor.take(window.end);
        const auto middle = items.insert(items.end(), part.begin(), part.end());
        std::ranges::inplace_merge(items, middle, {}, [](const auto& item) { return item.range.begin; });
    }
    return items;
}

} // namespace

WorkerFeed::WorkerFeed(const Snapshot& data, ThreadId thread, Nanos from, const std::vector<bool>& isSpinning)
    : m_data{&data},
      m_source{idleSourceOf(data, thread)},
      m_isPolled{hasPolledStates(data, thread)},
      m_life{data.lifetime(thread)},
      m_unknown{m_source >= IdleSource::OpenMp ? lostMarks(data, thread) : unknownStates(data, thread)},
      m_isSpinning{&isSpinning}
{
    for (const TrackId id : data.tracksOf(thread)) {
        const Track& track = data.track(id);
        const auto addTo = [&](std::vector<TrackCursor>& cursors) { cursors.emplace_back(data, id, from); };
        if (track.role == Role::Samples && track.source == Source::Timers &&
            m_source == IdleSource::PolledStates)
            m_timerSamples = data.lanesOf(id).front();
        if (track.role == Role::Running)
            m_running.emplace(track.shape == Shape::Spans ? m_running.begin() : m_running.end(), data, id,
                              from);
        // Amounts beside spans are waits after wake-ups that had no time. Until then the thread is idle.
        else if (track.role == Role::Runnable && (m_isPolled || track.shape == Shape::Spans))
            addTo(m_runnable);
        else if (track.role == Role::Samples && track.name == NameId::None)
            addTo(m_samples);
        else if (track.role == Role::Waits && m_source >= IdleSource::OpenMp)
            addTo(m_waits);
        // Polled amounts leave out the time asleep in a lock already, and do not say when that was.
        else if (track.role == Role::Idle ||
                 (track.role == Role::LockWaits && m_source != IdleSource::PolledStates))
            addTo(m_idle);
    }
}

Nanos WorkerFeed::horizon()
{
    Nanos horizon = Forever;
    for (std::vector<TrackCursor>* cursors : {&m_running, &m_runnable, &m_idle, &m_samples, &m_waits}) {
        for (TrackCursor& cursor : *cursors)
            horizon = std::min(horizon, cursor.horizon());
    }
    return horizon;
}

// A sample speaks for the time since the one before it, and the last also for what follows.
Pieces WorkerFeed::takeSamples(TimeRange window, const Pieces& idle, WorkerWindow& result, double& idleWeight)
{
    const auto stackOf = [this](const TrackCursor::Item& sample) {
        return std::uint64_t(sample.value) < m_isSpinning->size() ? StackId(sample.value) : StackId::Empty;
    };
    Pieces spinning;
    LevelWalk idleLevels{idle};
    LevelWalk presence{result.present};
    Nanos previous = window.begin;
    for (const TrackCursor::Item& sample : takeItems(m_samples, window)) {
        const Nanos time = sample.range.begin;
        const Nanos weight = std::max<Nanos>(sample.firstField, 0);
        const bool isIdle = idleLevels.at(time) > 0;
        m_wasSpinning = !isIdle && (*m_isSpinning)[indexOf(stackOf(sample))];
        if (m_wasSpinning)
            append(spinning, {previous, time + 1});
        previous = time + 1;
        if (presence.at(time) == 0)
            continue;
        if (isIdle || m_wasSpinning)
            idleWeight += double(weight);
        else
            result.samples.push_back({time, weight, stackOf(sample)});
    }
    const TrackCursor::Item* next = m_samples.empty() ? nullptr : m_samples.back().next();
    if (m_source < IdleSource::OpenMp &&
        (next != nullptr ? (*m_isSpinning)[indexOf(stackOf(*next))] : m_wasSpinning))
        append(spinning, {previous, window.end});
    return spinning;
}

std::pair<Pieces, Pieces> WorkerFeed::takeStates(TimeRange window)
{
    Pieces runnable;
    if (m_source == IdleSource::States && !m_running.empty()) {
        for (TrackCursor& cursor : m_runnable) {
            runnable = sumOf(std::move(runnable),
                             waitsBeforeWork(cursor.upcoming(), m_running.front().upcoming(), window));
            cursor.take(window.end);
        }
    } else {
        runnable = takeAll(m_runnable, window);
    }
    Pieces running = takeAll(m_running, window);
    if (!m_timerSamples)
        return {std::move(running), std::move(runnable)};
    const TimedStates timed = statesFromTimers(*m_data, *m_timerSamples, window);
    return {sumOf(without(std::move(running), timed.known), timed.running),
            sumOf(without(std::move(runnable), timed.known), timed.runnable)};
}

WorkerWindow WorkerFeed::take(TimeRange window, const Pieces& selected)
{
    WorkerWindow result;
    result.present = without(leastOf(selected, piecesOf({&m_life, 1}, window)), piecesOf(m_unknown, window));
    const auto [running, runnable] = takeStates(window);
    Pieces idle = takeAll(m_idle, window);
    double idleWeight = 0;
    const Pieces spinning = takeSamples(window, idle, result, idleWeight);
    idle = sumOf(std::move(idle), spinning);

    result.working = without(
        m_source >= IdleSource::OpenMp ? result.present : leastOf(sumOf(running, runnable), result.present),
        idle);
    result.queued = leastOf(without(runnable, m_isPolled ? Pieces{} : running), result.working);
    result.spinning = m_isPolled ? idleWeight : amountOf(leastOf(leastOf(running, idle), result.present));
    result.waits = takeItems(m_waits, window);
    return result;
}

std::vector<std::optional<Nanos>> spinningTimes(const Snapshot& data, const Selection& selection,
                                                std::span<const ThreadId> threads,
                                                const std::stop_token& stop)
{
    const std::vector<bool> isSpinning = spinningStacks(*data.stacks());
    std::vector<std::optional<Nanos>> times(threads.size());
    const bool hasSamples = !data.tracksWith(Role::Samples).empty();
    const bool maySpin = std::ranges::count(isSpinning, true) > 0 || !data.catalog().dropped.empty();
    const auto isOfWaits = [&](TrackId id) {
        return data.track(id).role == Role::Idle || data.track(id).role == Role::LockWaits;
    };
    parallelFor(threads.size(), [&](std::size_t index, std::size_t) {
        const ThreadId thread = threads[index];
        if (!hasSamples && (idleSourceOf(data, thread) < IdleSource::OpenMp || hasPolledStates(data, thread)))
            return;
        if (!maySpin && std::ranges::none_of(data.tracksOf(thread), isOfWaits)) {
            times[index] = 0;
            return;
        }
        const TimeRange range = data.lifetime(thread).clippedTo(selection.rangeOrAll());
        const Snapshot own = data.afresh();
        WorkerFeed feed{own, thread, range.begin, isSpinning};
        double sum = 0;
        for (TimeRange window = range; !window.isEmpty(); window = {window.end, range.end}) {
            throwIfStopped(stop);
            window.end =
                std::clamp(std::min(feed.horizon(), spanHorizon(data, selection, thread, window.begin)),
                           window.begin + 1, window.end);
            sum += feed.take(window,
                             piecesOf(selectedTimes(data, selection, {&thread, 1}, window, stop), window))
                       .spinning;
        }
        if (own.omissions().counts().empty())
            times[index] = Nanos(sum);
    });
    return times;
}

} // namespace dwell
