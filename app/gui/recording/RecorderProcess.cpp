#include "app/gui/recording/RecorderProcess.h"

#include "core/base/Error.h"
#include "core/base/Installation.h"

#include <csignal>
#include <thread>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace dwell {

RecorderProcess::RecorderProcess(std::vector<std::string> arguments, const std::string& outputPath)
{
    std::string program = commandLinePath();
    std::vector<char*> words{program.data()};
    for (std::string& argument : arguments)
        words.push_back(argument.data());
    words.push_back(nullptr);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, outputPath.c_str(), O_WRONLY | O_APPEND, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    // The target inherits these, and must not depend on how the window was started.
    sigset_t all;
    sigset_t none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    const int error = posix_spawn(&m_pid, program.c_str(), &files, &attributes, words.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error != 0)
        throw Error{"cannot start " + program + ": " + describeErrno(error),
                    error == ENOENT ? "install Dwell again" : ""};
}

RecorderProcess::~RecorderProcess()
{
    if (!exitStatus())
        std::thread{[pid = m_pid] { waitpid(pid, nullptr, 0); }}.detach();
}

std::optional<int> RecorderProcess::exitStatus()
{
    int status = 0;
    if (!m_exitStatus && waitpid(m_pid, &status, WNOHANG) != 0)
        m_exitStatus = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return m_exitStatus;
}

void RecorderProcess::stop()
{
    // Until it has been waited for, the pid cannot belong to anyone else.
    if (!exitStatus())
        kill(m_pid, SIGTERM);
}

} // namespace dwell
