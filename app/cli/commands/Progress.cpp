#include "app/cli/commands/Progress.h"

#include "collectors/launch/Signals.h"

#include <fmt/core.h>

#include <condition_variable>

#include <unistd.h>

namespace dwell {

ProgressLine::ProgressLine(std::string activity, bool isQuiet) : m_activity{std::move(activity)}
{
    if (!isQuiet && ::isatty(STDERR_FILENO) != 0)
        m_thread = std::jthread{[this](const std::stop_token& done) { show(done); }};
}

void ProgressLine::show(const std::stop_token& done) const
{
    using namespace std::chrono_literals;
    const Nanos start = monotonicNow();
    std::mutex unshared;
    std::unique_lock lock{unshared};
    std::condition_variable_any never;
    bool hasShown = false;
    while (!never.wait_for(lock, done, 250ms, [&] { return done.stop_requested(); })) {
        const int percent = m_percent;
        const std::string state = percent < 0 ? fmt::format("{} s", (monotonicNow() - start) / Second)
                                              : fmt::format("{}%", percent);
        std::fputs(fmt::format("\rdwell: {}, {}\033[K", m_activity, state).c_str(), stderr);
        hasShown = true;
    }
    if (hasShown)
        std::fputs("\r\033[K", stderr);
}

void runInterruptibly(const Error& interruption, const std::function<void(std::stop_token)>& job)
{
    Signals signals;
    std::stop_source cancel;
    const std::jthread listener{[&](const std::stop_token& done) {
        // This signal ends the wait, and means nothing else here.
        const std::stop_callback wake{done, [] { ::kill(::getpid(), SIGCHLD); }};
        while (!done.stop_requested()) {
            if (const auto signal = signals.waitUntil(Forever); signal && signal->number != SIGCHLD)
                cancel.request_stop();
        }
    }};
    try {
        job(cancel.get_token());
    } catch (const Cancelled&) {
        throw Error{interruption};
    }
}

} // namespace dwell
