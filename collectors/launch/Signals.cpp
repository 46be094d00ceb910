#include "collectors/launch/Signals.h"

namespace dwell {

Signals::Signals()
{
    ::sigemptyset(&m_ignored);
    ::sigemptyset(&m_awaited);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD}) {
        struct sigaction action{};
        ::sigaction(number, nullptr, &action);
        if (action.sa_handler == SIG_IGN)
            ::sigaddset(&m_ignored, number);
        // nohup means what it says. SIGINT is ignored in any background job of a script, which may yet send
        // it.
        if (number != SIGHUP || !wasIgnored(number))
            ::sigaddset(&m_awaited, number);
    }
    // While SIGCHLD is ignored, children leave no status.
    ::signal(SIGCHLD, SIG_DFL);

    // A closed stderr or a file size limit then fails a write, and kills nobody.
    sigset_t blocked = m_awaited;
    ::sigaddset(&blocked, SIGPIPE);
    ::sigaddset(&blocked, SIGXFSZ);
    // It still wakes us, and stays pending for wasContinued().
    ::sigaddset(&blocked, SIGCONT);
    ::pthread_sigmask(SIG_BLOCK, &blocked, &m_originalMask);
}

std::optional<Signals::Signal> Signals::waitUntil(Nanos deadline)
{
    const Nanos wait = std::clamp<Nanos>(deadline - monotonicNow(), 0, 3600 * Second);
    const timespec timeout{time_t(wait / Second), long(wait % Second)};
    siginfo_t info{};
    if (::sigtimedwait(&m_awaited, &info, &timeout) < 0)
        return std::nullopt;
    const bool isFromKernel = info.si_code == SI_KERNEL;
    if (isFromKernel && info.si_signo != SIGCHLD && wasIgnored(info.si_signo))
        return std::nullopt;
    // A hang-up goes to the leader of the session alone.
    return Signal{info.si_signo, isFromKernel && info.si_signo != SIGHUP};
}

bool Signals::wasContinued()
{
    sigset_t wanted;
    ::sigemptyset(&wanted);
    ::sigaddset(&wanted, SIGCONT);
    const timespec noWait{};
    return ::sigtimedwait(&wanted, nullptr, &noWait) == SIGCONT;
}

void Signals::restoreInChild() const
{
    if (wasIgnored(SIGCHLD))
        ::signal(SIGCHLD, SIG_IGN);
    ::sigprocmask(SIG_SETMASK, &m_originalMask, nullptr);
}

} // namespace dwell
