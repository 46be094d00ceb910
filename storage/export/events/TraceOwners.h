#pragma once

#include "storage/export/events/TraceWriter.h"

#include <set>

namespace dwell {

// Numbers and describes the processes and threads of a trace as they are first needed. Each keeps its own
// number, unless an earlier one has it: on another host, or before the kernel used it again.
class TraceOwners {
public:
    TraceOwners(const Snapshot& data, TraceWriter& writer) : m_data{data}, m_writer{writer} {}

    TraceOwner of(ThreadId id);
    TraceOwner of(ProcessId id);
    // What belongs to no process goes to one named "Machine".
    TraceOwner of(const Track& track);
    // A further thread of the same name, for zones that overlap its own.
    TraceOwner twinOf(ThreadId id);

    // How many got another number.
    std::int64_t renumberedCount() const { return m_renumberedCount; }

private:
    int claim(std::set<int>& taken, int wanted);
    int spare();

    const Snapshot& m_data;
    TraceWriter& m_writer;
    std::map<ProcessId, int> m_pids;
    std::map<ThreadId, int> m_tids;
    std::set<int> m_takenPids;
    std::set<int> m_takenTids;
    std::set<int> m_followed; // spare pids that a main thread has taken
    std::optional<int> m_machine;
    int m_lastSpare = 5'000'000; // above the kernel's highest
    std::int64_t m_renumberedCount = 0;
};

} // namespace dwell
