#pragma once

#include "collectors/launch/Signals.h"
#include "core/base/Error.h"
#include "core/base/FileDescriptor.h"

#include <vector>

namespace dwell {

constexpr int RecorderFailedStatus = 125;
constexpr int CannotRunStatus = 126;
constexpr int NotFoundStatus = 127;

struct LaunchError : Error {
    LaunchError(int exitStatus, const std::string& cause, const std::string& remedy)
        : Error{cause, remedy}, status{exitStatus}
    {
    }
    int status;
};

struct Command {
    std::vector<std::string> words;
    std::string directory;                // empty for ours
    std::vector<std::string> environment; // NAME=VALUE, on top of ours
};

// Ours, with these NAME=VALUE. Throws Error.
std::vector<std::string> environmentWith(const std::vector<std::string>& changes);
// As exec takes them.
std::vector<char*> pointersTo(std::vector<std::string>& texts);
// As /proc shows them.
std::vector<std::string> splitAtNulls(const std::string& bytes);

// A child that waits before its exec, so that collectors can be set on it. One that is never released exits.
class Launch {
public:
    // The child keeps `inherited` open. Throws Error.
    Launch(Command command, int inherited, const Signals& signals);
    Launch(const Launch&) = delete;
    ~Launch();

    int pid() const { return m_pid; }

    // Returns once the command runs. Throws LaunchError if it cannot.
    void release();

private:
    Command m_command;
    FileDescriptor m_socket;
    int m_pid = 0;
    bool m_isRunning = false;
};

} // namespace dwell
