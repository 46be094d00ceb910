#include "collectors/sampling/WaitTracker.h"

namespace dwell {
namespace {

// A reading and its unwinding take some 30 µs, so this is 1.5% of a core.
constexpr Nanos PeriodPerReading = 2 * Millisecond;
// New threads are read at once, but the rings must be emptied in between.
constexpr int MostReadingsInOneTurn = 200;
// A stack stands for unseen waits of up to this many times the interval between readings. More would belong
// to another phase of the program.
constexpr int MostIntervals = 4;
constexpr Nanos MappingsPeriod = Second;

Nanos busyTimeOf(const PolledThread& thread)
{
    return thread.totals().running + thread.totals().runnable;
}

} // namespace

WaitTracker::WaitTracker(const ThreadBuilders& builders, StackWriter& writer, bool areMappingsFed)
    : m_builders{builders}, m_writer{writer}, m_areMappingsFed{areMappingsFed}
{
}

void WaitTracker::blocked(ThreadId thread, Nanos time, const RawStack* stack)
{
    Waiter& waiter = waiterOf(thread);
    // A thread that started while we attached reports everything twice.
    if (time < m_gapEnd || waiter.isOpen)
        return;
    waiter.isAwake = false;
    waiter.blockedSince = std::max(time, waiter.settledUntil);
    const SessionBuilder& session = m_builders.session;
    if (stack != nullptr &&
        m_writer.maps().ensureKnown(session.process(session.thread(thread).process).pid, time))
        waiter.isOpen = m_writer.beginWait(thread, Source::Sampler, waiter.blockedSince, *stack);
}

void WaitTracker::woken(ThreadId thread, Nanos time)
{
    Waiter& waiter = waiterOf(thread);
    if (time < m_gapEnd || std::exchange(waiter.isAwake, true))
        return;
    if (!waiter.isOpen)
        waiter.unseen += TimeRange{waiter.blockedSince, time}.length();
    // If the wake-up was still in the ring at the reading, the stack is of a later wait, and must reach it.
    close(thread, std::max(time, waiter.readAt));
}

void WaitTracker::interrupt(TimeRange gap)
{
    m_gapEnd = std::max(m_gapEnd, gap.end);
    for (const ThreadId thread : m_unended) {
        if (!m_builders.states.isWatched(thread))
            continue;
        close(thread, gap.begin);
        Waiter& waiter = waiterOf(thread);
        waiter.isAwake = false;
        waiter.settledUntil = waiter.blockedSince = m_gapEnd;
    }
}

void WaitTracker::poll(const std::vector<const PolledProcess*>& processes, Nanos now, bool isLast)
{
    int wanted = 0;
    int done = 0;
    for (const PolledProcess* process : processes) {
        Subject& subject = m_subjects[process->id()];
        // Most likely it has called exec.
        if (subject.name != process->stat().name)
            subject = {process->stat().name};
        for (const PolledThread& thread : process->threads()) {
            if (!needsReading(thread, now) || subject.isRefused)
                continue;
            ++wanted;
            if (isLast ||
                (done < MostReadingsInOneTurn && waiterOf(thread.id()).triedAt <= now - m_readingPeriod)) {
                ++done;
                read(*process, subject, thread, now);
            }
        }
    }
    m_readingPeriod = wanted * PeriodPerReading;
    m_polledAt = now;
}

bool WaitTracker::needsReading(const PolledThread& thread, Nanos now)
{
    const ThreadId id = thread.id();
    if (thread.isGone() || m_builders.session.thread(id).end)
        return false;
    Waiter& waiter = waiterOf(id);
    if (m_builders.states.isWatched(id)) {
        // One that is awake has had its chance too, or threads that seldom block would be read only when they
        // do.
        if (waiter.isAwake && waiter.triedAt <= now - m_readingPeriod)
            waiter.triedAt = now;
        return !waiter.isOpen && !waiter.isAwake;
    }

    const Nanos busy = busyTimeOf(thread);
    if (!waiter.busy)
        waiter.busy = m_builders.session.thread(id).start > m_builders.session.info().range.begin ? 0 : busy;
    if (waiter.isOpen && busy != waiter.busy) {
        // It was still blocked at the last poll. The rest is shared with whatever it has waited for since.
        const Nanos blocked = std::max<Nanos>(now - waiter.settledUntil - (busy - *waiter.busy), 0);
        const Nanos certain = std::clamp<Nanos>(m_polledAt - waiter.settledUntil, 0, blocked);
        close(id, waiter.settledUntil + certain + (blocked - certain) / 2);
    }
    return !waiter.isOpen;
}

void WaitTracker::read(const PolledProcess& process, Subject& subject, const PolledThread& thread, Nanos now)
{
    Waiter& waiter = waiterOf(thread.id());
    const Nanos interval = now - std::max(std::exchange(waiter.triedAt, now), waiter.settledUntil - Second);
    const std::optional<RawStack> stack = m_reader.read(process.pid(), thread.tid());
    if (!stack) {
        subject.isRefused = m_reader.wasRefused();
        // The files of a process that is exiting belong to root.
        if (const auto stat = subject.isRefused ? readStat(process.pid(), thread.tid()) : std::nullopt;
            stat && !stat->isExiting)
            m_refused = m_refused.value_or(subject.name);
        else
            subject.isRefused = false;
        return;
    }
    waiter.readAt = monotonicNow();
    m_hasReadAny = true;
    if (m_areMappingsFed) {
        m_writer.maps().ensureKnown(process.pid(), now);
    } else if (subject.mappingsReadAt < now - MappingsPeriod) {
        subject.mappingsReadAt = now;
        m_writer.maps().read(process.pid());
    }

    const bool isWatched = m_builders.states.isWatched(thread.id());
    const Nanos busy = busyTimeOf(thread);
    const Nanos since = isWatched ? waiter.blockedSince : now;
    const Nanos unseen = isWatched ? waiter.unseen : now - waiter.settledUntil - (busy - *waiter.busy);
    const Nanos begin =
        std::max(since - std::clamp<Nanos>(unseen, 0, MostIntervals * interval), waiter.settledUntil);
    waiter.isOpen = m_writer.beginWait(thread.id(), Source::Proc, begin, *stack);
    if (waiter.isOpen) {
        waiter.settledUntil = std::max(since, begin);
        waiter.unseen = 0;
        waiter.busy = busy;
    }
}

void WaitTracker::closeEnded()
{
    const SessionBuilder& session = m_builders.session;
    std::erase_if(m_unended, [&](ThreadId thread) {
        const std::optional<Nanos> end = session.thread(thread).end;
        if (end) {
            close(thread, *end);
            m_waiters[indexOf(thread)].isKnown = false;
        }
        return end.has_value();
    });
    std::erase_if(m_subjects,
                  [&](const auto& entry) { return session.process(entry.first).end.has_value(); });
}

void WaitTracker::finish(Nanos end)
{
    closeEnded();
    for (const ThreadId thread : m_unended)
        close(thread, end);
}

WaitTracker::Waiter& WaitTracker::waiterOf(ThreadId thread)
{
    if (m_waiters.size() <= indexOf(thread))
        m_waiters.resize(indexOf(thread) + 1);
    Waiter& waiter = m_waiters[indexOf(thread)];
    if (!std::exchange(waiter.isKnown, true)) {
        const Nanos start = m_builders.session.thread(thread).start;
        waiter.settledUntil = waiter.blockedSince = std::max({waiter.settledUntil, start, m_gapEnd});
        // A new thread starts out ready to run.
        waiter.isAwake = start > std::max(m_builders.session.info().range.begin, m_gapEnd);
        m_unended.push_back(thread);
    }
    return waiter;
}

void WaitTracker::close(ThreadId thread, Nanos time)
{
    Waiter& waiter = m_waiters[indexOf(thread)];
    if (!std::exchange(waiter.isOpen, false))
        return;
    waiter.settledUntil = std::max(waiter.settledUntil, time);
    waiter.unseen = 0;
    m_writer.endWait(thread, waiter.settledUntil);
}

} // namespace dwell
