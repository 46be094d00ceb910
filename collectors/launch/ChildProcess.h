#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <unistd.h>

namespace dwell {

struct ChildSetup {
    static constexpr int Nothing = -1; // /dev/null

    std::array<int, 3> streams{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    std::vector<int> blockedSignals;
    bool hasOwnSession = false; // and so no terminal
    std::string remedyIfMissing;
};

// A helper program, found through PATH.
class ChildProcess {
public:
    // Throws Error.
    ChildProcess(std::vector<std::string> words, const ChildSetup& setup);
    ChildProcess(const ChildProcess&) = delete;
    // Ends it with SIGHUP or, if that is not enough, SIGKILL.
    ~ChildProcess();

    // Unset while it runs; 128 + signal if it was killed.
    std::optional<int> exitStatus();
    // The same, after waiting a second at most.
    std::optional<int> exitStatusSoon();
    void signal(int number);

private:
    int m_pid = 0;
    std::optional<int> m_exitStatus;
};

} // namespace dwell
