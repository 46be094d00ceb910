#include "collectors/sampling/StackWriter.h"

namespace dwell {
namespace {

// Taking wakes the resolver's threads, which on a small machine pushes the target aside.
constexpr Nanos TakePeriod = 50 * Millisecond;
constexpr std::size_t TakeBytes = std::size_t{2} << 20;

// Polling has found by then any thread that is still there.
constexpr Nanos PollingDelay = 250 * Millisecond;

} // namespace

StackWriter::StackWriter(const ThreadBuilders& builders, Source sampleSource)
    : m_builders{builders}, m_sampleSource{sampleSource}, m_samples{builders.session, sampleSource}
{
}

void StackWriter::addSample(const Sample& sample, const RawStack& stack)
{
    if (!submit(sample.pid, stack,
                {Pending::Kind::Sample, m_sampleSource, sample.thread, sample.time, sample.weight,
                 sample.stayedAwake}))
        return addLoss({sample.time, sample.time + 1}, 1);
    ++m_sampleCount;
    if (m_builders.session.thread(sample.thread).kernelName.empty())
        m_nameless[sample.thread] = {std::string{sample.threadName}, sample.time};
}

void StackWriter::addLoss(TimeRange range, std::int64_t count, GapReason reason)
{
    range.begin = std::max(range.begin, m_builders.session.info().range.begin);
    Gap& gap = m_losses.try_emplace(reason, Gap{.source = m_sampleSource, .range = range, .reason = reason})
                   .first->second;
    gap.range = {std::min(gap.range.begin, range.begin), std::max({gap.range.end, range.begin, range.end})};
    gap.lostEvents += count;
}

bool StackWriter::beginWait(ThreadId thread, Source source, Nanos time, RawStack stack)
{
    stack.isBlocked = true;
    const SessionBuilder& session = m_builders.session;
    return submit(session.process(session.thread(thread).process).pid, stack,
                  {Pending::Kind::WaitBegin, source, thread, time});
}

void StackWriter::endWait(ThreadId thread, Nanos time)
{
    m_pending.push_back({.kind = Pending::Kind::WaitEnd, .thread = thread, .time = time});
}

bool StackWriter::resolve(int pid, const RawStack& stack, std::function<void(StackId)> use)
{
    if (!submit(pid, stack, {.kind = Pending::Kind::Other}))
        return false;
    m_uses.push_back(std::move(use));
    return true;
}

void StackWriter::endTurn(Nanos now, bool isLast)
{
    if (m_pending.empty() || (!isLast && now < m_takenAt + TakePeriod && m_bytesSinceTake < TakeBytes))
        return;
    m_takenAt = now;
    m_bytesSinceTake = 0;
    write(m_resolver.take());
}

void StackWriter::prepareCommit(Nanos now)
{
    m_maps.forgetEndedProcesses(m_builders.session, m_builders.directory, now);
    write(m_resolver.take());
    adoptNameless(now - PollingDelay);
    publish();
}

void StackWriter::finish()
{
    write(m_resolver.finish());
    adoptNameless(Forever);
    publish();
}

bool StackWriter::submit(int pid, const RawStack& stack, const Pending& pending)
{
    if (!m_resolver.addStack(m_nextTicket++, pid, stack))
        return false;
    m_pending.push_back(pending);
    m_bytesSinceTake += stack.memory.size();
    return true;
}

void StackWriter::write(ResolvedStacks resolved)
{
    m_builders.session.addStacks(std::move(resolved.additions));
    for (auto stack = resolved.stacks.begin(); !m_pending.empty(); m_pending.pop_front()) {
        const Pending& pending = m_pending.front();
        if (pending.kind == Pending::Kind::WaitEnd) {
            writeWait(pending, StackId::Empty);
        } else if (stack == resolved.stacks.end()) {
            break;
        } else if (pending.kind == Pending::Kind::WaitBegin) {
            writeWait(pending, stack++->stack);
        } else if (pending.kind == Pending::Kind::Other) {
            m_uses.front()(stack++->stack);
            m_uses.pop_front();
        } else {
            m_samples.addSample(pending.thread, pending.time, stack++->stack, pending.weight, 1,
                                pending.stayedAwake);
        }
    }
}

void StackWriter::writeWait(const Pending& pending, StackId stack)
{
    SessionBuilder& session = m_builders.session;
    if (m_waits.size() <= indexOf(pending.thread))
        m_waits.resize(indexOf(pending.thread) + 1);
    Waits& waits = m_waits[indexOf(pending.thread)];
    const bool isBegin = pending.kind == Pending::Kind::WaitBegin;
    const bool isExact = isBegin ? pending.source != Source::Proc : waits.exact && waits.exact->open;
    std::optional<WaitTrack>& track = isExact ? waits.exact : waits.polled;
    if (!track)
        track = {session.addTrack({.role = Role::Waits, .source = pending.source, .thread = pending.thread})};

    if (isBegin) {
        track->open = Event{.start = pending.time, .end = Forever, .value = Value(stack)};
    } else if (const std::optional<Event> open = std::exchange(track->open, {});
               open && pending.time > open->start) {
        session.lane(track->id).append({.start = open->start, .end = pending.time, .value = open->value});
    }
    if (!std::exchange(track->isChanged, true))
        m_changedWaits.push_back(&*track);
}

void StackWriter::publish()
{
    SessionBuilder& session = m_builders.session;
    for (WaitTrack* track : std::exchange(m_changedWaits, {})) {
        if (track->open)
            session.setOpenSpans(track->id, {{.event = *track->open}});
        else if (track->isPublished)
            session.setOpenSpans(track->id, {});
        track->isPublished = track->open.has_value();
        track->isChanged = false;
    }
    for (const auto& [reason, gap] : std::exchange(m_losses, {}))
        session.addGap(gap);
}

// Without switch records, a thread that lives between two polls is known by its samples alone.
void StackWriter::adoptNameless(Nanos seenBefore)
{
    std::erase_if(m_nameless, [&](const auto& entry) {
        auto& [session, directory, states] = m_builders;
        const auto& [thread, nameless] = entry;
        if (!session.thread(thread).kernelName.empty())
            return true;
        if (nameless.lastSeen >= seenBefore)
            return false;
        directory.rename(thread, nameless.name);
        if (!states.hasSpans(thread))
            directory.threadEnded(thread, nameless.lastSeen + 1);
        if (const ProcessId process = session.thread(thread).process;
            session.process(process).command.empty())
            session.editProcess(process).command = nameless.name;
        return true;
    });
}

} // namespace dwell
