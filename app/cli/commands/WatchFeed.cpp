#include "app/cli/commands/WatchFeed.h"

#include "app/cli/recording/RecordCommand.h"
#include "collectors/control/ProcessControl.h"
#include "collectors/proc/ProcFiles.h"
#include "core/base/Error.h"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>
#include <thread>

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

namespace dwell {
namespace {

constexpr std::chrono::milliseconds Nap{10};

std::optional<int> pidIn(const std::string& word)
{
    int pid = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), pid);
    return error == std::errc{} && *end == 0 ? std::optional{pid} : std::nullopt;
}

bool isAlive(int pid)
{
    const auto stat = readStat(pid);
    return stat && !stat->isZombie();
}

std::uint64_t inodeOf(const std::string& path)
{
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

// The process, or its recorder, may have been started a moment ago.
std::optional<std::string> sessionOf(int pid)
{
    for (const Nanos deadline = monotonicNow() + Second;; std::this_thread::sleep_for(5 * Nap)) {
        try {
            const std::optional<int> recorder = ProcessControl{pid}.recorder();
            return recorder ? std::optional{sessionOfRecorder(*recorder)} : std::nullopt;
        } catch (const Error&) {
            if (monotonicNow() > deadline || !isAlive(pid))
                throw;
        }
    }
}

} // namespace

bool isStopRequested(Signals& signals, Nanos deadline)
{
    const auto signal = signals.waitUntil(deadline);
    return signal && signal->number != SIGCHLD;
}

WatchFeed::WatchFeed(const WatchOptions& options) : m_pid{pidIn(options.subject)}
{
    try {
        open(options);
    } catch (...) {
        cleanUp();
        throw;
    }
}

WatchFeed::~WatchFeed()
{
    cleanUp();
}

void WatchFeed::open(const WatchOptions& options)
{
    const std::optional<std::string> existing = m_pid ? sessionOf(*m_pid) : options.subject;
    if (existing && !options.output.empty())
        throw Error{fmt::format("the session is in '{}' already", *existing), "leave out --output"};
    m_reader.emplace(existing ? *existing : startRecorder(options));
    m_data = m_reader->snapshot();
    m_periods.setLength(options.period);

    const bool isJoining = existing && m_pid;
    if (options.duration) {
        const Nanos start = isJoining ? monotonicNow() : m_data->range().begin;
        endAfter(start + std::min(*options.duration, Forever / 2));
    }
    m_periods.follow(*m_data);
    m_firstPeriod = isJoining ? m_periods.count() - (m_periods.isOver() ? 1 : 0) : 0;
}

std::string WatchFeed::startRecorder(const WatchOptions& options)
{
    std::string path = options.output;
    if (path.empty()) {
        std::string folder = std::filesystem::temp_directory_path() / "dwell-watch-XXXXXX";
        if (::mkdtemp(folder.data()) == nullptr)
            throw Error{"cannot make a temporary folder: " + describeErrno(errno),
                        "set TMPDIR, or use --output"};
        m_folder = folder;
        path = folder + "/session.dwell";
    }
    const std::uint64_t replaced = inodeOf(path);
    const int watcher = ::getpid();
    const int child = ::fork();
    if (child < 0)
        throw Error{"cannot start a recorder: " + describeErrno(errno), "check 'ulimit -u'"};
    if (child == 0) {
        // Away from the terminal's signals. If the watcher is killed, this cleans up in its place.
        ::setsid();
        ::prctl(PR_SET_PDEATHSIG, SIGTERM);
        const int status = ::getppid() != watcher ? 0
                                                  : runRecord({.output = path,
                                                               .force = options.force,
                                                               .pid = m_pid,
                                                               .duration = options.duration,
                                                               .level = "proc",
                                                               .noStacks = true,
                                                               .quiet = true});
        if (::getppid() != watcher)
            cleanUp();
        ::_exit(status);
    }

    m_recorder = child;
    for (bool wasAlive = true; inodeOf(path) == replaced; wasAlive = isAlive(child)) {
        if (!wasAlive)
            throw Error{fmt::format("cannot watch process {} without recording it", *m_pid), ""};
        std::this_thread::sleep_for(Nap);
    }
    return path;
}

void WatchFeed::endAfter(Nanos time)
{
    const Nanos intoInterval = (time - m_data->range().begin) % MetricInterval;
    if (m_recorder != 0)
        m_periods.endAt(time, Forever);
    else
        m_periods.endAt(time + (MetricInterval - intoInterval) % MetricInterval, MetricInterval);
}

void WatchFeed::update()
{
    if (m_data->info().state == SessionState::Recording)
        m_data = m_reader->snapshot();
    // Another recorder may well outlast the process.
    if (m_pid && m_recorder == 0 && !m_stoppedAt && !isAlive(*m_pid))
        stop();
    m_periods.follow(*m_data);
}

bool WatchFeed::stop()
{
    const Nanos now = monotonicNow();
    if (m_stoppedAt)
        return now - *m_stoppedAt < Second;
    m_stoppedAt = now;
    if (m_recorder != 0)
        ::kill(m_recorder, SIGTERM);
    else
        endAfter(now);
    return true;
}

void WatchFeed::finish()
{
    if (endRecorder() != 0)
        throw Error{"the recorder did not finish", "the figures end at its last commit"};
}

int WatchFeed::endRecorder()
{
    // The recorder waits for readers to let go of the file.
    m_data.reset();
    m_reader.reset();
    int status = 0;
    if (const int child = std::exchange(m_recorder, 0); child != 0) {
        ::kill(child, SIGTERM);
        ::waitpid(child, &status, 0);
    }
    return status;
}

void WatchFeed::cleanUp()
{
    endRecorder();
    if (std::error_code ignored; !m_folder.empty())
        std::filesystem::remove_all(m_folder, ignored);
}

} // namespace dwell
