#pragma once

#include "core/base/Error.h"

#include <atomic>
#include <functional>
#include <optional>
#include <thread>

namespace dwell {

// On a terminal, a line that says what is taking long, until this ends. It never shows in a pipe.
class ProgressLine {
public:
    ProgressLine(std::string activity, bool isQuiet = false);

    void setShare(std::optional<double> share) { m_percent = share ? int(*share * 100) : -1; }

private:
    void show(const std::stop_token& done) const;

    std::string m_activity;
    std::atomic<int> m_percent = -1;
    std::jthread m_thread;
};

template <typename Job>
auto withProgress(const char* activity, Job job)
{
    const ProgressLine line{activity};
    return job();
}

// For a job that writes a file, and so must clean up after Ctrl-C. If it is cancelled, this throws
// `interruption`. Call it before making any thread.
void runInterruptibly(const Error& interruption, const std::function<void(std::stop_token)>& job);

} // namespace dwell
