#include "collectors/launch/ChildProcess.h"

#include "collectors/launch/Launch.h"

#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

namespace dwell {

ChildProcess::ChildProcess(std::vector<std::string> words, const ChildSetup& setup)
{
    posix_spawn_file_actions_t files;
    ::posix_spawn_file_actions_init(&files);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
        const int source = setup.streams[std::size_t(stream)];
        if (source == ChildSetup::Nothing)
            ::posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
        else if (source != stream)
            ::posix_spawn_file_actions_adddup2(&files, source, stream);
    }
    sigset_t blocked;
    ::sigemptyset(&blocked);
    for (const int number : setup.blockedSignals)
        ::sigaddset(&blocked, number);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigmask(&attributes, &blocked);
    ::posix_spawnattr_setflags(&attributes,
                               POSIX_SPAWN_SETSIGMASK | (setup.hasOwnSession ? POSIX_SPAWN_SETSID : 0));
    const int error =
        ::posix_spawnp(&m_pid, words.front().c_str(), &files, &attributes, pointersTo(words).data(), environ);
    ::posix_spawn_file_actions_destroy(&files);
    ::posix_spawnattr_destroy(&attributes);
    if (error != 0)
        throw Error{"cannot run " + words.front() + ": " + describeErrno(error), setup.remedyIfMissing};
}

ChildProcess::~ChildProcess()
{
    signal(SIGHUP);
    if (!exitStatusSoon() && ::kill(m_pid, SIGKILL) == 0)
        ::waitpid(m_pid, nullptr, 0);
}

std::optional<int> ChildProcess::exitStatus()
{
    if (int status = 0; !m_exitStatus && ::waitpid(m_pid, &status, WNOHANG) != 0)
        m_exitStatus = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return m_exitStatus;
}

std::optional<int> ChildProcess::exitStatusSoon()
{
    for (const Nanos deadline = monotonicNow() + Second; !exitStatus() && monotonicNow() < deadline;)
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
    return m_exitStatus;
}

void ChildProcess::signal(int number)
{
    if (!exitStatus())
        ::kill(m_pid, number);
}

} // namespace dwell
