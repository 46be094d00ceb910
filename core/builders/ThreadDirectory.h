#pragma once

#include "core/builders/SessionBuilder.h"

namespace dwell {

// Turns the kernel's ids, which are reused, into the session's, which are not. Every source goes through the
// one directory, so they agree on who is who even though each learns of a thread at another moment.
class ThreadDirectory {
public:
    explicit ThreadDirectory(SessionBuilder& builder) : m_builder{builder} {}

    // The thread that had this tid at that time. One that nobody has reported yet is added, with its process.
    ThreadId threadAt(int pid, int tid, Nanos time);

    // The latest process with this pid, if it belongs to the recording.
    std::optional<ProcessId> findProcess(int pid) const;
    std::vector<ProcessId> liveProcesses() const;

    // Does nothing if the end is known already.
    void threadEnded(ThreadId thread, Nanos time);

private:
    SessionBuilder& m_builder;
};

} // namespace dwell
