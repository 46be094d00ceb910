#include "collectors/proc/ThreadLedger.h"

#include <ranges>

namespace dwell {
namespace {

constexpr Nanos HoldTime = 40 * Millisecond;

// Smaller differences from the spans wait until they have grown, so that exact tracks stay tidy.
constexpr Nanos SmallestCorrectionPerSpanTime = 200;

} // namespace

ThreadLedger::ThreadLedger(SessionBuilder& builder, ThreadId thread, Nanos start)
    : m_builder{&builder}, m_thread{thread}, m_last{.time = start}
{
}

void ThreadLedger::add(const Reading& reading)
{
    const Nanos time = std::max(reading.time, m_last.time);
    const bool hasMoved = reading.totals != m_last.totals;
    const SchedulerTimes spans = reading.spans - m_last.spans;
    if (m_isSettled && !hasMoved && spans == SchedulerTimes{}) {
        m_held.back().range.end = m_last.time = time;
        return;
    }

    m_held.push_back({.range = {m_last.time, time}, .spans = spans});
    spillSpans();
    m_last = reading;
    m_last.time = time;

    const Nanos missing = reading.totals.running - accounted().running;
    const Nanos smallest = spans.running / SmallestCorrectionPerSpanTime;
    if (missing > smallest)
        placeRunning(missing);
    else if (hasMoved && -missing - reading.lag > smallest)
        removeStolen(-missing - reading.lag);
    placeRunnable(reading.totals.runnable + m_stolen - accounted().runnable);

    if (m_held.back().isEmpty()) {
        m_held.back().wasIdle = true;
        if (m_held.size() > 1 && m_held.end()[-2].wasIdle && m_held.end()[-2].isEmpty()) {
            m_held.pop_back();
            m_held.back().range.end = time;
        }
    }
    const auto kept = std::find_if(m_held.begin(), m_held.end() - 1,
                                   [time](const Interval& held) { return held.range.end > time - HoldTime; });
    std::for_each(m_held.begin(), kept, [this](const Interval& held) { write(held); });
    m_held.erase(m_held.begin(), kept);
    m_isSettled = m_held.size() == 1 && m_held.back().isEmpty();
}

void ThreadLedger::close()
{
    for (const Interval& interval : std::exchange(m_held, {}))
        write(interval);
    m_isSettled = false;
}

void ThreadLedger::ensureTracks()
{
    laneOf(Role::Running);
    laneOf(Role::Runnable);
}

// A span can come to light after the interval in which it began.
void ThreadLedger::spillSpans()
{
    for (std::size_t index = m_held.size() - 1; index > 0; --index) {
        SchedulerTimes& spans = m_held[index].spans;
        const Nanos excess = spans.running + spans.runnable - m_held[index].range.length();
        if (excess <= 0)
            return;
        const Nanos running = std::min(excess, spans.running);
        const SchedulerTimes spilled{running, excess - running};
        spans = spans - spilled;
        Interval& earlier = m_held[index - 1];
        earlier.spans = earlier.spans + spilled;
        // Amounts stood in for it there.
        const SchedulerTimes replaced{
            std::min(spilled.running, std::max<Nanos>(earlier.amounts.running, 0)),
            std::min(spilled.runnable, std::max<Nanos>(earlier.amounts.runnable, 0))};
        earlier.amounts = earlier.amounts - replaced;
        m_amounts = m_amounts - replaced;
        const Nanos displaced =
            std::clamp<Nanos>(-earlier.room(), 0, std::max<Nanos>(earlier.amounts.runnable, 0));
        earlier.amounts.runnable -= displaced;
        m_amounts.runnable -= displaced;
    }
}

void ThreadLedger::placeRunning(Nanos missing)
{
    for (Interval& held : m_held | std::views::reverse) {
        const Nanos free = held.range.length() - held.spans.running - held.amounts.running;
        const Nanos placed = std::min(missing, std::max<Nanos>(free, 0));
        missing -= placed;
        held.amounts.running += placed;
        // Waiting makes way, and is placed anew. Against runnable spans that takes a negative amount.
        const Nanos displaced = std::clamp<Nanos>(-held.room(), 0, placed);
        held.amounts.runnable -= displaced;
        m_amounts = m_amounts + SchedulerTimes{placed, -displaced};
    }
}

void ThreadLedger::placeRunnable(Nanos missing)
{
    for (Interval& held : m_held | std::views::reverse) {
        if (missing <= 0)
            return;
        const Nanos placed = std::min(missing, std::max<Nanos>(held.room(), 0));
        missing -= placed;
        held.amounts.runnable += placed;
        m_amounts.runnable += placed;
    }
}

void ThreadLedger::removeStolen(Nanos excess)
{
    for (Interval& held : m_held | std::views::reverse) {
        const Nanos removed = std::min(excess, held.spans.running + std::min<Nanos>(held.amounts.running, 0));
        excess -= removed;
        held.amounts = held.amounts + SchedulerTimes{-removed, removed};
        m_amounts = m_amounts + SchedulerTimes{-removed, removed};
        m_stolen += removed;
    }
}

void ThreadLedger::write(const Interval& interval)
{
    TimeRange range = interval.range;
    if (interval.wasIdle)
        range.begin = range.end - (interval.amounts.running + interval.amounts.runnable);
    if (interval.amounts.running != 0)
        laneOf(Role::Running).addAmount(range, interval.amounts.running);
    if (interval.amounts.runnable != 0)
        laneOf(Role::Runnable).addAmount(range, interval.amounts.runnable);
}

LaneWriter& ThreadLedger::laneOf(Role role)
{
    LaneWriter*& lane = role == Role::Running ? m_runningLane : m_runnableLane;
    if (lane == nullptr) {
        lane = &m_builder->lane(m_builder->addTrack(
            {.role = role, .shape = Shape::Amounts, .source = Source::Proc, .thread = m_thread}));
    }
    return *lane;
}

} // namespace dwell
