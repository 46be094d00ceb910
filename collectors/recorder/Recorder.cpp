#include "collectors/recorder/Recorder.h"

#include "collectors/proc/ProcessList.h"
#include "collectors/recorder/CountingSink.h"
#include "collectors/recorder/Readiness.h"
#include "collectors/recorder/Recording.h"
#include "core/base/Installation.h"
#include "core/base/Lists.h"
#include "core/base/Text.h"

#include <fmt/core.h>

#include <filesystem>

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

namespace dwell {
namespace {

// How long a launched target has to exit once it is asked to.
constexpr Nanos GracePeriod = 3 * Second;
// `timeout` signals us and then our whole group, which is one request and not two.
constexpr Nanos SameRequest = 100 * Millisecond;
// Other collectors need their turns even while thousands of orphans exit.
constexpr int MostReapedInOneTurn = 50;
constexpr std::size_t MostNamed = 5;
// A stop that is briefer than this is not worth a note.
constexpr Nanos LongStop = 250 * Millisecond;

Error goneError(int pid)
{
    return {fmt::format("cannot attach to process {}: there is no such process", pid),
            "check the id with ps; the process may have exited"};
}

void checkAttachable(int pid)
{
    const auto stat = pid > 0 ? readStat(pid) : std::nullopt;
    if (!mayAttach(pid) && (stat || (pid > 0 && errno == EPERM)))
        throw Error{fmt::format("cannot attach to process {}: it belongs to another user", pid),
                    "run dwell as that user, or with sudo"};
    if (!stat || stat->isZombie())
        throw goneError(pid);
    const auto owner = findNumber(readFile(procPath(pid, "status")).value_or(""), "Tgid").value_or(pid);
    if (owner != pid)
        throw Error{fmt::format("{} is a thread of process {}", pid, owner),
                    fmt::format("use --pid {}", owner)};
    if (pid == ::getpid())
        throw Error{"a recorder cannot attach to itself", "give the id of another process"};
}

void raiseDescriptorLimit()
{
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

Nanos cpuTimeOf(const rusage& usage)
{
    return Nanos{usage.ru_utime.tv_sec + usage.ru_stime.tv_sec} * Second +
           Nanos{usage.ru_utime.tv_usec + usage.ru_stime.tv_usec} * Microsecond;
}

class Recorder {
public:
    Recorder(const RecordingPlan& plan, Sink& sink, Signals& signals)
        : m_plan{plan}, m_sink{sink}, m_signals{signals}
    {
        m_recording.emplace(m_sink, plan.highestLevel);
        if (plan.config)
            m_recording->probe().configure(*plan.config);
        SessionBuilder& session = m_recording->session();
        for (const auto& [name, deadline] : plan.deadlines)
            session.setDeadline(session.intern(name), deadline);
    }

    RecordingOutcome run();

private:
    struct Stop {
        Signals::Signal signal;
        Nanos time = 0;
        bool isForDuration = false;
        bool isInsistent = false;
        Nanos nextPassOn = 0;
    };

    void launch();
    void attach();
    void superviseUntilOver();
    void noticeStop();
    bool isOver();
    std::optional<std::string> reasonToStop() const;
    bool hasGivenOut() const { return m_sink.failure() || reasonToStop(); }
    void letTargetRunOn(const std::string& why);
    void handle(Signals::Signal signal);
    void passOnStop();
    void reapChildren();
    void warn(const std::string& sentence);
    RecordingOutcome finish();
    std::string describeLeftRunning();
    int status() const;

    const RecordingPlan& m_plan;
    CountingSink m_sink;
    Signals& m_signals;
    std::optional<Recording> m_recording;
    // After the session has ended early, the probe's events are still counted.
    enum class Phase { Recording, Counting, Waiting } m_phase = Phase::Recording;
    Nanos m_awakeAt = 0;
    Nanos m_stoppedFor = 0;
    std::vector<std::string> m_warnings;
    int m_pid = 0;
    ProcessId m_root{};
    std::optional<int> m_exitCode;
    Nanos m_timeUp = Forever;
    std::optional<Stop> m_stop;
    std::set<int> m_signalled;
    bool m_mayHaveZombies = false;
};

RecordingOutcome Recorder::run()
{
    if (const SourceStatus polling = checkPolling(); polling.availability == Availability::Missing)
        throw Error{"cannot record: " + polling.detail, "try: " + polling.remedy};
    m_plan.pid ? attach() : launch();
    if (m_plan.duration)
        m_timeUp = m_recording->session().info().range.begin + std::min(*m_plan.duration, Forever);
    const Nanos start = m_awakeAt = m_recording->session().info().range.begin;
    RecordingOutcome outcome;
    std::optional<std::string> reason;
    std::optional<std::string> failure;
    try {
        m_recording->takeTurn();
        if (m_plan.onFirstCommit)
            m_plan.onFirstCommit();
        superviseUntilOver();
        reason = reasonToStop();
        outcome = finish();
        failure = m_sink.failure();
    } catch (const std::exception& error) {
        failure = error.what();
        m_phase = Phase::Waiting;
    }
    if (failure) {
        // A sink that has run out of room has completed the session by itself.
        reason = m_sink.failure() ? reasonToStop() : std::nullopt;
        outcome = {};
    }
    if (reason || failure) {
        letTargetRunOn(reason ? *reason : *failure);
        outcome.probeEvents = m_sink.probeEvents();
    }
    outcome.start = start;
    outcome.status = failure && !reason ? RecorderFailedStatus : status();
    return outcome;
}

std::optional<std::string> Recorder::reasonToStop() const
{
    return m_plan.reasonToStop ? m_plan.reasonToStop() : std::nullopt;
}

void Recorder::letTargetRunOn(const std::string& why)
{
    if (m_phase == Phase::Waiting)
        m_recording.reset();
    const bool isWaiting = !m_plan.pid && !isOver();
    if (m_plan.onFailure)
        m_plan.onFailure(why + (isWaiting ? "\nThe command runs on unrecorded." : ""));
    if (isWaiting)
        superviseUntilOver();
    if (m_phase == Phase::Counting)
        m_recording->stopProbe();
}

void Recorder::launch()
{
    const auto inheritance = m_recording->probe().prepareLaunch(m_plan.bufferBytes);
    const int shareError = errno;
    Command command = m_plan.command;
    if (inheritance)
        command.environment.push_back(inheritance->variable);
    else
        warn(fmt::format("Zones cannot be recorded without shared memory: {}. Check 'ulimit -f'.",
                         describeErrno(shareError)));

    m_recording->open(m_plan.stacks, &command);

    // Orphans come to us and not to init, so a daemon stays in sight and its CPU time is counted.
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    m_recording->processes().adoptChildren();
    Launch child{std::move(command), inheritance ? inheritance->descriptor : -1, m_signals};
    m_pid = child.pid();
    raiseDescriptorLimit();

    SessionBuilder& session = m_recording->session();
    session.info().command = toShellWords(m_plan.command.words);
    std::error_code error;
    const auto directory =
        std::filesystem::canonical(m_plan.command.directory.empty() ? "." : m_plan.command.directory, error);
    if (!error)
        session.info().facts["directory"] = directory;
    if (std::filesystem::equivalent(directory / m_plan.command.words.front(), examplePath(), error))
        m_recording->power().allowSyntheticData();

    const auto root = m_recording->begin(m_pid);
    if (!root)
        throw Error{"cannot see the launched process under /proc", "check how /proc is mounted"};
    m_root = *root;
    // Until its exec the child has our command line, with the values of environment variables.
    session.editProcess(m_root).command = session.info().command;

    while (const auto signal = m_signals.waitUntil(0)) {
        if (signal->number != SIGCHLD)
            throw LaunchError{128 + signal->number, "stopped before the command started", ""};
        m_mayHaveZombies = true;
    }
    child.release();
}

void Recorder::attach()
{
    m_pid = *m_plan.pid;
    checkAttachable(m_pid);
    raiseDescriptorLimit();
    m_recording->open(m_plan.stacks, nullptr);
    const auto root = m_recording->begin(m_pid);
    if (!root)
        throw goneError(m_pid);
    m_root = *root;
    m_recording->probe().attach(m_pid);

    SessionInfo& info = m_recording->session().info();
    info.attachedPid = m_pid;
    info.command = m_recording->session().process(m_root).command;
    std::error_code error;
    if (const auto directory = std::filesystem::read_symlink(procPath(m_pid, "cwd"), error); !error)
        info.facts["directory"] = directory;
}

void Recorder::superviseUntilOver()
{
    while (!isOver() && (m_phase != Phase::Recording || !hasGivenOut())) {
        Nanos next = m_recording ? m_recording->takeTurn() : Forever;
        if (m_stop && monotonicNow() >= m_stop->nextPassOn)
            passOnStop();
        next = std::min(next, m_stop ? m_stop->time + GracePeriod : m_timeUp);
        if (const auto signal = m_signals.waitUntil(m_mayHaveZombies ? 0 : next))
            handle(*signal);
        if (const Nanos now = monotonicNow(); !m_stop && now >= m_timeUp)
            m_stop = Stop{.signal = {SIGTERM}, .time = now, .isForDuration = true};
        if (m_mayHaveZombies && !m_plan.pid)
            reapChildren();
        else
            m_mayHaveZombies = false;
        noticeStop();
    }
}

void Recorder::noticeStop()
{
    const Nanos now = monotonicNow();
    if (const Nanos away = now - std::exchange(m_awakeAt, now); away > LongStop && Signals::wasContinued())
        m_stoppedFor += away;
}

bool Recorder::isOver()
{
    if (m_stop && (m_plan.pid || m_stop->isInsistent || monotonicNow() >= m_stop->time + GracePeriod))
        return true;
    const bool hasRootExited =
        m_plan.pid ? m_recording->processes().hasExited(m_root) : m_exitCode.has_value();
    const bool isFollowing = m_plan.follow && m_phase == Phase::Recording;
    return hasRootExited && (!isFollowing || !m_recording->processes().hasLiveProcesses());
}

void Recorder::handle(Signals::Signal signal)
{
    if (signal.number == SIGCHLD)
        m_mayHaveZombies = true;
    else if (!m_stop)
        m_stop = Stop{.signal = signal, .time = monotonicNow()};
    else if (monotonicNow() > m_stop->time + SameRequest)
        m_stop->isInsistent = true;
}

// Only to our own children, whose ids cannot have been reused. Orphans become such when their parents exit.
void Recorder::passOnStop()
{
    m_stop->nextPassOn = monotonicNow() + SameRequest;
    std::vector<int> children;
    if (!m_exitCode)
        children.push_back(m_pid);
    if (m_plan.follow && m_phase == Phase::Recording) {
        for (const PolledProcess* process : m_recording->processes().liveProcesses()) {
            if (const auto stat = readStat(process->pid()); stat && stat->parentPid == ::getpid())
                children.push_back(process->pid());
        }
    }
    const auto [number, isFromTerminal] = m_stop->signal;
    for (const int pid : children) {
        const bool hasItAlready = isFromTerminal && ::getpgid(pid) == ::getpgrp();
        if (m_signalled.insert(pid).second && !hasItAlready)
            ::kill(pid, m_signals.wasIgnored(number) ? SIGTERM : number);
    }
}

void Recorder::reapChildren()
{
    for (int count = 0; count < MostReapedInOneTurn; ++count) {
        siginfo_t exited{};
        if (::waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT) != 0 || exited.si_pid == 0) {
            m_mayHaveZombies = false;
            return;
        }
        if (m_phase == Phase::Recording)
            m_recording->processes().readZombie(exited.si_pid);
        rusage usage{};
        ::wait4(exited.si_pid, nullptr, 0, &usage);
        if (exited.si_pid == m_pid && !m_exitCode)
            m_exitCode = exited.si_status + (exited.si_code == CLD_EXITED ? 0 : 128);
        if (m_phase == Phase::Recording)
            m_recording->processes().reaped(exited.si_pid, cpuTimeOf(usage));
    }
}

void Recorder::warn(const std::string& sentence)
{
    m_recording->session().addNote(sentence);
    m_warnings.push_back(sentence);
}

RecordingOutcome Recorder::finish()
{
    SessionBuilder& session = m_recording->session();
    const bool keepsProbe = !m_plan.pid && !isOver() && m_sink.probeEvents() > 0;
    m_recording->stop(keepsProbe);
    if (m_stoppedFor > 0)
        warn(fmt::format("The recorder was stopped for {}. What is polled is coarse for that time, and what "
                         "overflowed its buffers is counted as lost.",
                         formatDuration(double(m_stoppedFor))));
    session.info().exitCode = m_exitCode;
    const std::string leftRunning = m_plan.pid || !isOver() ? "" : describeLeftRunning();
    if (!leftRunning.empty())
        session.addNote(leftRunning);

    if (const Process& root = session.process(m_root);
        !m_plan.pid && root.command != session.info().command) {
        const std::string program = std::filesystem::path{m_plan.command.words.front()}.filename();
        if (!program.starts_with(root.name))
            session.addNote(
                fmt::format("Process {} was started as {} and went on as {}.", m_pid, program, root.name));
    }
    m_recording->store();
    m_phase = keepsProbe ? Phase::Counting : Phase::Waiting;
    const SessionInfo& info = session.info();
    const auto sampler = info.facts.find("sampler");
    return {.isStored = true,
            .level = m_recording->level(),
            .duration = session.info().range.length(),
            .lostEvents = m_sink.lostEvents(),
            .hasDamage = m_sink.hasDamage(),
            .warnings = m_warnings,
            .leftRunning = leftRunning,
            .stacks = *std::ranges::find(info.sources, StacksSourceName, &SourceStatus::name),
            .areStacksFromTimers = sampler != info.facts.end() && sampler->second == "timers",
            .unsampled = m_recording->stacks().omissions()};
}

std::string Recorder::describeLeftRunning()
{
    const auto live = m_recording->processes().liveProcesses();
    if (live.empty())
        return {};
    std::vector<std::string> names;
    names.reserve(live.size());
    for (const PolledProcess* process : live)
        names.push_back(fmt::format("{} ({})", process->stat().name, process->pid()));
    return fmt::format("Left running: {}.{}", listOf(names, MostNamed),
                       m_stop ? "" : " With --follow a recording lasts until they have exited.");
}

int Recorder::status() const
{
    if (m_plan.pid || (m_stop && m_stop->isForDuration))
        return 0;
    return m_exitCode ? *m_exitCode : 128 + m_stop->signal.number;
}

} // namespace

RecordingOutcome record(const RecordingPlan& plan, Sink& sink, Signals& signals)
{
    return Recorder{plan, sink, signals}.run();
}

} // namespace dwell
