#include "collectors/recorder/Recording.h"

#include "collectors/proc/RaisedLimit.h"
#include "collectors/recorder/Placement.h"
#include "collectors/recorder/Readiness.h"
#include "core/model/Keys.h"

namespace dwell {
namespace {

constexpr Nanos CommitPeriod = 250 * Millisecond;

// Threads that start while we attach are found by looking again, but a busy server never stands still.
constexpr int MostAttachPasses = 4;

} // namespace

Recording::Recording(Sink& sink, Source highestLevel)
    : m_highestLevel{highestLevel},
      m_session{sink},
      m_switches{{m_session, m_directory, m_states}, highestLevel},
      m_processes{{m_session, m_directory, m_states}, [this](Nanos time) { m_switches.catchUp(time); }}
{
#define DWELL_COLLECTOR(factory) m_turns.push_back({*m_listed.emplace_back(factory(m_session))});
#include "collectors/Collectors.def"
#undef DWELL_COLLECTOR
    m_turns.push_back({m_power});
    m_turns.push_back({m_probe}); // last, since it may outlast the others
    m_running = m_turns;
}

void Recording::open(const StackOptions& stacks, Command* launched)
{
    const RaisedLimit descriptors{RLIMIT_NOFILE};
    m_session.setSource(checkProbe());
    m_session.setSource(checkPolling());
    m_switches.open(stacks.sampler == StackOptions::Sampler::Best);
    m_stacks.open(stacks, launched);
}

std::optional<ProcessId> Recording::begin(int pid)
{
    SessionInfo& info = m_session.info();
    info.range.begin = monotonicNow();
    info.recorderPid = ::getpid();
    for (const auto& collector : m_listed)
        collector->inspect(pid);
    describePlacement(info);
    m_power.prepare(m_highestLevel == Source::Tracepoints && level() != Source::Proc);
    if (!m_processes.addRoot(pid))
        return std::nullopt;

    bool hasGrown = true;
    for (int pass = 0; hasGrown && pass < MostAttachPasses; ++pass) {
        hasGrown = false;
        for (const int member : m_processes.findDescendants())
            hasGrown = m_switches.follow(member) || hasGrown;
    }
    m_stacks.follow(m_processes.findDescendants());
    m_processes.prepareToStart();

    const Nanos begin = monotonicNow();
    info.wallClockStart = readClock(CLOCK_REALTIME);
    m_directory.beginAt(begin);
    m_processes.start(begin);
    m_switches.start(begin);
    for (const auto& collector : m_listed)
        collector->start(begin);
    m_power.start(begin);
    info.facts["level"] = keyOf(level());
    return m_directory.findProcess(pid);
}

Nanos Recording::takeTurn()
{
    Nanos next = Forever;
    for (Turn& turn : m_running) {
        // Waking up costs more than most turns, so one that is nearly due is taken along.
        if (const Nanos now = monotonicNow(); now >= turn.earliest) {
            turn.due = turn.collector.poll(now);
            turn.earliest = turn.due - (turn.due - now) / 3;
        }
        next = std::min(next, turn.due);
    }
    if (const Nanos now = monotonicNow(); now >= m_nextCommit) {
        for (const Turn& turn : m_running)
            turn.collector.prepareCommit(now);
        m_session.commit(now);
        m_nextCommit = now + CommitPeriod;
    }
    return next;
}

void Recording::stop(bool keepsProbe)
{
    m_stacks.prepareToFinish();
    m_end = monotonicNow();
    // Polling goes first, since it reads the present and the others read the past.
    m_processes.finish(m_end);
    for (const auto& collector : m_listed)
        collector->finish(m_end);
    m_switches.finish(m_end);
    keepsProbe ? m_probe.prepareCommit(m_end) : m_probe.finish(m_end);
    m_power.finish(m_end);
    m_stacks.finish(m_end);
    m_running = m_running.last(keepsProbe ? 1 : 0);
}

void Recording::store()
{
    m_session.info().recorderCpu = readClock(CLOCK_PROCESS_CPUTIME_ID);
    m_session.finish(m_end);
}

void Recording::stopProbe()
{
    const Nanos now = monotonicNow();
    m_probe.finish(now);
    m_session.commit(now);
    m_running = {};
}

} // namespace dwell
