#pragma once

#include "collectors/arena/ProbeCollector.h"
#include "collectors/perf/SwitchCollector.h"
#include "collectors/power/PowerCollector.h"
#include "collectors/proc/ProcCollector.h"
#include "collectors/sampling/StackCollector.h"

namespace dwell {

// All the collectors of one session, and the schedule on which they take turns and commit.
class Recording {
public:
    // `highestLevel` is Proc, Switches or Tracepoints.
    Recording(Sink& sink, Source highestLevel);

    SessionBuilder& session() { return m_session; }
    ProbeCollector& probe() { return m_probe; }
    ProcCollector& processes() { return m_processes; }
    PowerCollector& power() { return m_power; }
    StackCollector& stacks() { return m_stacks; }
    Source level() const { return m_switches.level(); }

    // Chooses the sources. A launch gives its command, to which they may add variables.
    void open(const StackOptions& stacks, Command* launched);
    // Sets the collectors on a process and its descendants, and begins the session. Nothing is committed
    // until the first turn. Returns nothing if the process is gone.
    std::optional<ProcessId> begin(int pid);

    // Gives a turn to whatever is due, and returns when to come back.
    Nanos takeTurn();
    // Takes the last readings and lets go of the target. The session can still be edited until it is stored.
    // If `keepsProbe`, the probe alone goes on taking turns, so that the sink can count its events.
    void stop(bool keepsProbe);
    void store();
    void stopProbe();

private:
    struct Turn {
        Collector& collector;
        Nanos earliest = 0;
        Nanos due = 0;
    };

    Source m_highestLevel;
    SessionBuilder m_session;
    ThreadDirectory m_directory{m_session};
    ThreadStates m_states{m_session};
    SwitchCollector m_switches;
    ProcCollector m_processes;
    StackCollector m_stacks{{m_session, m_directory, m_states}, m_switches, m_processes};
    std::vector<std::unique_ptr<Collector>> m_listed; // in Collectors.def
    PowerCollector m_power{m_session};
    ProbeCollector m_probe{m_session, m_directory};
    std::vector<Turn> m_turns{{m_switches}, {m_processes}, {m_stacks}};
    std::span<Turn> m_running;
    Nanos m_nextCommit = 0;
    Nanos m_end = 0;
};

} // namespace dwell
