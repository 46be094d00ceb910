#pragma once

#include "collectors/agent/layout.h"
#include "collectors/launch/Launch.h"

#include <map>

namespace dwell {

// The programs that the agent stayed out of or withdrew from, by reason.
class AgentAbsences {
public:
    // Any number is safe as a verdict.
    void add(std::uint64_t verdict, std::string_view program);
    bool isEmpty() const { return m_programs.empty(); }
    // One for each reason: "busybox, because it is statically linked".
    std::vector<std::string> describe() const;
    // Without those that concern only the timers.
    AgentAbsences ofWrappers() const;

private:
    std::map<std::uint64_t, std::vector<std::string>> m_programs;
};

// Adds the agent's variables to the command if its program is fit for them, and otherwise says why not.
void preloadAgent(Command& command, const dwell_agent_settings& settings, AgentAbsences& absences);

// Why CPU timers cannot sample on this machine without being noticed, if so.
std::optional<std::string> whyNoTimers();

} // namespace dwell
