#include "app/cli/recording/RepeatedRuns.h"

#include "collectors/launch/Launch.h"
#include "collectors/recorder/Placement.h"
#include "core/base/Remarks.h"
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "storage/compare/RunFolders.h"
#include "storage/session/SessionReader.h"
#include "storage/session/StagedFile.h"

#include <fmt/core.h>

#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

namespace dwell {
namespace {

namespace fs = std::filesystem;

enum class Streams { Kept, Discarded };

// Fills one folder. Each run has a recorder of its own, since a recorder takes over its process's signals,
// limits and orphans. This process therefore stays without threads, so that it can fork.
class RunSeries {
public:
    explicit RunSeries(const RecordOptions& options);
    RunSeries(const RunSeries&) = delete;
    ~RunSeries();

    struct Outcome {
        int status = 0;
        bool isStored = false;
        bool wasStopped = false;
    };
    Outcome recordNext(Signals& signals, Streams streams);
    int count() const { return m_count; }

private:
    int startRecorder(const std::string& path, const Signals& signals, Streams streams) const;
    void setAside(const std::string& path) const;

    RecordOptions m_options;
    std::vector<std::string> m_replaced; // they go once there is a new run
    bool m_isFolderNew = false;
    int m_count = 0;
};

RunSeries::RunSeries(const RecordOptions& options) : m_options{options}
{
    const std::string& folder = options.output;
    if (options.repeat < 1 || options.repeat > MostRunsOfASide)
        throw Error{fmt::format("cannot make {} runs", options.repeat.value_or(0)),
                    fmt::format("choose from 1 to {}; 6 is a good start", MostRunsOfASide)};
    std::error_code ignored;
    m_isFolderNew = !fs::exists(folder, ignored);
    makeFolder(folder);
    m_replaced = sessionsIn(folder);
    if (const auto other = std::ranges::find_if_not(m_replaced, isNamedAsRun); other != m_replaced.end())
        throw Error{fmt::format("'{}' would count as one of the runs", *other),
                    "give the runs a folder of their own"};
    if (!m_replaced.empty() && !options.force)
        throw Error{fmt::format("'{}' already holds {}", folder, countOf(std::ssize(m_replaced), "run")),
                    "choose another folder, or replace them with --force"};
}

RunSeries::~RunSeries()
{
    if (m_isFolderNew)
        ::rmdir(m_options.output.c_str()); // only if it is empty
}

int RunSeries::startRecorder(const std::string& path, const Signals& signals, Streams streams) const
{
    const int pid = ::fork();
    if (pid < 0)
        throw Error{"cannot start a process: " + describeErrno(errno),
                    "check the limits on processes and memory"};
    if (pid > 0)
        return pid;
    signals.restoreInChild();
    if (streams == Streams::Discarded) {
        const int nothing = ::open("/dev/null", O_RDWR | O_CLOEXEC);
        ::dup2(nothing, STDIN_FILENO);
        ::dup2(nothing, STDOUT_FILENO);
    }
    RecordOptions one = m_options;
    one.output = escapeSessionName(path);
    one.quiet = true;
    ::_exit(runRecord(one));
}

// A run that was cut short would pass for a quick one.
void RunSeries::setAside(const std::string& path) const
{
    const std::string folder = fs::path{m_options.output} / "stopped";
    makeFolder(folder);
    const std::string target = unusedPath(fs::path{folder} / fs::path{path}.stem(), ".dwell");
    if (::rename(path.c_str(), target.c_str()) == 0)
        printRemark("the run that was stopped is kept apart, in " + target);
}

RunSeries::Outcome RunSeries::recordNext(Signals& signals, Streams streams)
{
    const std::string path = pathOfRun(m_options.output, m_count + 1);
    const auto identityOf = [&path] {
        struct stat status{};
        return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
    };
    const ino_t before = identityOf();
    // Every run reads a redirected file from where the first one did.
    const off_t inputStart = ::lseek(STDIN_FILENO, 0, SEEK_CUR);

    // Ctrl-C reaches the recorder by itself, and may have ended it before it is seen here.
    Outcome outcome;
    const auto takeSignals = [&](Nanos deadline, int recorder) {
        for (; const auto signal = signals.waitUntil(deadline); deadline = 0) {
            if (signal->number == SIGCHLD)
                continue;
            outcome = {.status = 128 + signal->number, .wasStopped = true};
            if (recorder > 0 && !signal->isFromTerminal)
                ::kill(recorder, signal->number);
        }
    };
    takeSignals(0, 0);
    if (outcome.wasStopped)
        return outcome;
    const int pid = startRecorder(path, signals, streams);
    int status = 0;
    while (::waitpid(pid, &status, WNOHANG) == 0)
        takeSignals(monotonicNow() + Second, pid);
    takeSignals(0, 0);
    if (inputStart >= 0)
        ::lseek(STDIN_FILENO, inputStart, SEEK_SET);
    if (status != 0)
        outcome.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    outcome.isStored = identityOf() != before && identityOf() != 0;
    if (!outcome.isStored)
        return outcome;

    for (const std::string& old : std::exchange(m_replaced, {})) {
        if (old != path)
            ::unlink(old.c_str());
    }
    if (outcome.wasStopped)
        setAside(path);
    else
        ++m_count;
    return outcome;
}

void announceRun(const std::string& what, const std::string& path, int status)
{
    const Nanos duration = SessionReader{path}.snapshot()->range().length();
    printRemark(fmt::format("{} took {}{}", what, formatDuration(double(duration)),
                            status == 0 ? "" : fmt::format(" and ended with status {}", status)));
}

} // namespace

int runRepeatedly(const RecordOptions& options)
{
    try {
        if (options.pid && !options.duration)
            throw Error{"a run of a process that runs already would never end",
                        "give each a length with --duration"};
        RecordOptions each = options;
        if (each.output.empty())
            each.output = unusedPath(sessionStemFor(options) + "-runs", "");
        else
            each.output = expandSessionName(each.output, each.pid);
        Signals signals;
        RunSeries series{each};
        int status = 0;
        for (bool goesOn = true; goesOn && series.count() < options.repeat;) {
            const RunSeries::Outcome outcome = series.recordNext(signals, Streams::Kept);
            status = outcome.status != 0 ? outcome.status : status;
            goesOn = outcome.isStored && !outcome.wasStopped;
            if (goesOn && !options.quiet)
                announceRun(fmt::format("run {} of {}", series.count(), *options.repeat),
                            pathOfRun(each.output, series.count()), outcome.status);
        }
        if (series.count() > 0 && !options.quiet)
            printRemark(fmt::format("recorded {0} in {1}; compare them with: dwell compare {1} OTHER",
                                    countOf(series.count(), "run"), toShellWords({&each.output, 1})));
        return status;
    } catch (const std::exception& error) {
        printRemark(error.what());
        return RecorderFailedStatus;
    }
}

void recordInterleaved(const BySide<RecordOptions>& sides)
{
    Signals signals;
    BySide<RunSeries> series{RunSeries{sides[BaseSide]}, RunSeries{sides[CandidateSide]}};
    for (const SideIndex side : interleavedOrder(*sides[BaseSide].repeat)) {
        const RunSeries::Outcome outcome = series[side].recordNext(signals, Streams::Discarded);
        if (outcome.wasStopped)
            throw Error{"stopped before all runs were made", ""};
        if (!outcome.isStored)
            throw Error{fmt::format("cannot record the {}", SideWords[side]), ""};
        if (outcome.status != 0)
            throw Error{fmt::format("the {} ended with status {}, so its time says nothing", SideWords[side],
                                    outcome.status),
                        "fix the command, or add '|| true' to it if that is how it ends"};
        if (!sides[side].quiet)
            announceRun(
                fmt::format("{} {} of {}", SideWords[side], series[side].count(), *sides[side].repeat),
                pathOfRun(sides[side].output, series[side].count()), 0);
    }
    signals.restoreInChild();
}

} // namespace dwell
