#pragma once

#include "core/base/Time.h"

#include <csignal>
#include <optional>

namespace dwell {

// Turns the signals that concern a recorder into something that it waits for. Make it before any thread, so
// that they all inherit the mask. The signals stay blocked: the process is about to end when this does.
class Signals {
public:
    Signals();

    struct Signal {
        int number = 0;
        bool isFromTerminal = false; // then it went to the whole process group
    };
    // The next SIGCHLD or request to stop, or nothing once the deadline has passed.
    std::optional<Signal> waitUntil(Nanos deadline);

    // Whether SIGCONT has come since the last call, as it does after the process was stopped.
    static bool wasContinued();

    // Whether whoever started us had it ignored, as a launched target will.
    bool wasIgnored(int number) const { return ::sigismember(&m_ignored, number) == 1; }

    // Puts things back as they were. Safe between fork and exec.
    void restoreInChild() const;

private:
    sigset_t m_originalMask{};
    sigset_t m_ignored{};
    sigset_t m_awaited{};
};

} // namespace dwell
