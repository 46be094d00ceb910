#include "collectors/proc/PolledThread.h"

namespace dwell {
namespace {

constexpr Nanos ShortestDetailsPeriod = 5 * Millisecond;

std::optional<SchedStat> parseTimes(std::string_view text)
{
    if (hasSchedStat())
        return parseSchedStat(text);
    const auto stat = parseStat(text);
    return stat ? std::optional{SchedStat{.times = {.running = stat->cpuTime}}} : std::nullopt;
}

} // namespace

PolledThread::PolledThread(const ThreadBuilders& builders, int pid, int tid, Nanos earliestStart,
                           std::string_view name)
    : m_builders{&builders},
      m_pid{pid},
      m_tid{tid},
      m_id{builders.directory.threadFound(pid, tid, earliestStart)},
      m_file{procPath(pid, tid, hasSchedStat() ? "schedstat" : "stat")},
      m_foundAt{earliestStart}
{
    builders.directory.rename(m_id, name);
}

void PolledThread::startFromNow()
{
    read(monotonicNow());
    m_base = m_latest.times;
    m_ranAfter = -Forever;
    m_recentRunning = 0;
    m_newSwitches = {};
}

Nanos PolledThread::read(Nanos now, const std::function<bool(Nanos used)>& isAnothers)
{
    if (m_isGone)
        return 0;
    const auto reading = parseTimes(m_file.read());
    if (!reading) {
        m_isGone = true;
        return 0;
    }
    const Nanos used = reading->times.running - m_latest.times.running;
    const bool hasJumped = m_readAt != -Forever && isAnothers && isAnothers(used);
    m_latest = *reading;
    m_hasRun = m_hasRun || used != 0;
    if (used > 0)
        m_ranAfter = m_readAt;
    m_readAt = now;
    if (used < 0 || hasJumped) {
        m_needsRebase = true;
        return 0;
    }
    m_recentRunning = (m_recentRunning + used) / 2;
    return used;
}

bool PolledThread::areDetailsDue(Nanos now, Nanos processLastRan, Nanos longestPeriod) const
{
    if (m_isGone || m_detailsAt > processLastRan)
        return false;
    return m_detailsAt == -Forever ||
           now - m_detailsAt >= std::clamp(m_detailsAt - m_foundAt, ShortestDetailsPeriod, longestPeriod);
}

void PolledThread::readDetails(Nanos now)
{
    m_detailsAt = now + 1;
    ProcFile nameFile{procPath(m_pid, m_tid, "comm")};
    if (const std::string_view line = nameFile.read(); !line.empty())
        m_builders->directory.rename(m_id, line.substr(0, line.size() - 1));

    if (hasSchedStat() && m_latest.timeSlices == m_switches.voluntary + m_switches.involuntary)
        return;
    ProcFile statusFile{procPath(m_pid, m_tid, "status")};
    const std::string_view status = statusFile.read();
    const auto voluntary = findNumber(status, "voluntary_ctxt_switches");
    const auto involuntary = findNumber(status, "nonvoluntary_ctxt_switches");
    if (!voluntary || !involuntary)
        return;
    m_newSwitches.voluntary += std::max<std::int64_t>(*voluntary - m_switches.voluntary, 0);
    m_newSwitches.involuntary += std::max<std::int64_t>(*involuntary - m_switches.involuntary, 0);
    m_switches = {*voluntary, *involuntary};
}

void PolledThread::credit(Nanos running)
{
    // Switch records know better.
    if (!m_builders->states.hasSpans(m_id))
        m_latest.times.running += m_credited = running;
}

void PolledThread::account(TimeRange poll)
{
    auto& [session, directory, states] = *m_builders;
    if (m_hasRun && !m_isGone && session.thread(m_id).end)
        checkEnd(poll.end);
    if (!m_ledger) {
        m_ledger.emplace(session, m_id, session.thread(m_id).start);
        if (!states.hasSpans(m_id))
            m_ledger->ensureTracks();
    }
    if (std::exchange(m_needsRebase, false))
        rebase();
    if (m_hasRun)
        states.ranAfter(m_id, m_ranAfter);

    ThreadLedger::Reading reading{
        .time = poll.end, .totals = m_latest.times - m_base, .spans = states.spanTimes(m_id, poll.end)};
    if (states.lastRan(m_id) >= m_readAt)
        reading.lag = schedulerTick() + poll.length();
    if (const std::optional<Nanos> end = session.thread(m_id).end; end && *end < poll.end) {
        // An exit is reported before the kernel has taken the address space apart, which can take long.
        const Nanos known = states.hasSpans(m_id) ? 0 : TimeRange{m_ledger->time(), *end}.length();
        const Nanos rest =
            reading.totals.running - reading.spans.running - m_ledger->writtenRunning() - known;
        reading.time = std::clamp(*end + rest, *end, poll.end);
        if (reading.time > *end)
            directory.prolong(m_id, reading.time);
    }
    // It went before it could be read again, so beyond its credit nothing is known of its last moments.
    if (const TimeRange unseen{m_ledger->time() + m_credited, reading.time};
        m_isGone && m_readAt <= m_ledger->time() && !states.hasSpans(m_id) && !unseen.isEmpty())
        session.addGap({Source::Proc, m_id, unseen, GapReason::NotObserved});
    m_ledger->add(reading);
    m_hasRun = false;

    if (m_isGone) {
        states.unwatch(m_id, poll.end);
        directory.threadVanished(m_id, poll.end);
        // Only the number of its last switches is known, so they are taken to be like the earlier ones.
        const std::int64_t counted = m_switches.voluntary + m_switches.involuntary;
        if (const std::int64_t rest = m_latest.timeSlices - counted; rest > 0 && counted > 0) {
            const auto involuntary =
                std::int64_t(double(rest) * double(m_switches.involuntary) / double(counted));
            m_newSwitches.voluntary += rest - involuntary;
            m_newSwitches.involuntary += involuntary;
        }
    }
}

Nanos PolledThread::close()
{
    if (m_ledger) {
        m_ledger->close();
        m_closedRunning += m_ledger->writtenRunning();
        m_ledger.reset();
    }
    return m_closedRunning;
}

// Another source has reported the end of this thread, and yet it has run.
void PolledThread::checkEnd(Nanos now)
{
    auto& [session, directory, states] = *m_builders;
    const ThreadId holder =
        m_tid == m_pid ? directory.threadFound(m_pid, m_tid, session.thread(m_id).start) : m_id;
    if (holder != m_id && session.thread(holder).process == session.thread(m_id).process) {
        close();
        m_id = holder;
        m_base = m_latest.times - states.spanTimes(m_id, now);
        m_needsRebase = false;
        return;
    }
    // The kernel takes perf events away from a process that execs a set-user-ID program, and calls it an
    // exit.
    const auto stat = readStat(m_pid, m_tid);
    if (!stat || stat->isExiting || holder != m_id)
        return;
    directory.prolong(m_id, std::nullopt);
    if (states.hasSpans(m_id) && !states.isWatched(m_id))
        session.addNote("A program gained privileges or could not be read, which ends switch records, so its "
                        "thread states come from polling.");
}

void PolledThread::rebase()
{
    m_base = m_latest.times - m_ledger->accounted();
}

} // namespace dwell
