#include "collectors/sampling/AgentPreload.h"

#include "collectors/agent/programs.h"
#include "core/base/Lists.h"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <span>

#include <fcntl.h>
#include <sys/uio.h>
#include <sys/utsname.h>

namespace dwell {
namespace {

constexpr std::size_t MostNamed = 5;
constexpr std::size_t MostRemembered = 1000;
constexpr std::size_t LongestName = 255;

std::string_view reasonFor(std::uint64_t verdict)
{
    switch (verdict) {
    case DWELL_AGENT_STATIC: return "it is statically linked";
    case DWELL_AGENT_OTHER_MACHINE: return "it is 32-bit or for another architecture";
    case DWELL_AGENT_OTHER_LIBC: return "it is built on another C library, such as musl";
    case DWELL_AGENT_PRIVILEGED: return "it gains privileges";
    case DWELL_AGENT_SANITIZED: return "it uses a sanitizer";
    case DWELL_AGENT_GO: return "it runs on Go's runtime";
    case DWELL_AGENT_UNREADABLE: return "its file cannot be examined";
    case DWELL_AGENT_TRACED: return "it is being traced or debugged";
    case DWELL_AGENT_OUT_OF_REACH: return "it runs as another user or in another container";
    case DWELL_AGENT_MEMORY_LIMIT: return "its limits on memory leave no room";
    case DWELL_AGENT_SECCOMP: return "it restricts its system calls with seccomp";
    case DWELL_AGENT_SMALL_SIGNAL_STACK: return "a thread has a very small stack for signals";
    case DWELL_AGENT_NO_TIMER: return "the limit on pending signals allows no more timers";
    default: return {};
    }
}

} // namespace

void AgentAbsences::add(std::uint64_t verdict, std::string_view program)
{
    if (reasonFor(verdict).empty())
        return;
    const std::string name{program.substr(program.rfind('/') + 1, LongestName)};
    std::vector<std::string>& names = m_programs[verdict];
    if (names.size() < MostRemembered && std::ranges::find(names, name) == names.end())
        names.push_back(name);
}

std::vector<std::string> AgentAbsences::describe() const
{
    std::vector<std::string> phrases;
    phrases.reserve(m_programs.size());
    for (const auto& [verdict, names] : m_programs)
        phrases.push_back(fmt::format("{}{}, because {}", names.size() > 1 ? "any of " : "",
                                      listOf(names, MostNamed), reasonFor(verdict)));
    return phrases;
}

AgentAbsences AgentAbsences::ofWrappers() const
{
    AgentAbsences rest = *this;
    rest.m_programs.erase(DWELL_AGENT_SMALL_SIGNAL_STACK);
    rest.m_programs.erase(DWELL_AGENT_NO_TIMER);
    return rest;
}

#ifdef DWELL_HAS_AGENT

void preloadAgent(Command& command, const dwell_agent_settings& settings, AgentAbsences& absences)
{
    std::vector<std::string> environment = environmentWith(command.environment);
    const std::vector<char*> variables = pointersTo(environment);
    const FileDescriptor folder{
        ::open(command.directory.empty() ? "." : command.directory.c_str(), O_PATH | O_CLOEXEC)};
    char* const* searchPath = dwell_find_variable(variables.data(), "PATH=");
    const dwell_program program{folder.get(), command.words.front().c_str(),
                                searchPath != nullptr ? *searchPath + std::strlen("PATH=") : "/bin:/usr/bin",
                                variables.data()};
    std::array<char, DWELL_AGENT_LONGEST_PATH> path{};
    if (const auto verdict = dwell_judge(&program, &settings, path.data()); verdict != DWELL_AGENT_WELCOME)
        return absences.add(verdict, path.data());

    char* const* users = dwell_find_variable(variables.data(), "LD_PRELOAD=");
    command.environment.emplace_back(settings.variable);
    command.environment.push_back(users != nullptr ? fmt::format("{}:{}", *users, settings.library)
                                                   : fmt::format("LD_PRELOAD={}", settings.library));
}

std::optional<std::string> whyNoTimers()
{
    // Older kernels raise the signal within the tick, so it can cut short a system call that was just
    // starting.
#ifdef __aarch64__
    constexpr std::pair Oldest{5, 16};
#else
    constexpr std::pair Oldest{5, 10};
#endif
    utsname system{};
    ::uname(&system);
    char* rest = nullptr;
    const auto major = int(std::strtol(system.release, &rest, 10));
    if (std::pair{major, int(std::strtol(rest + 1, nullptr, 10))} < Oldest)
        return fmt::format("before Linux {}.{} they interrupt system calls", Oldest.first, Oldest.second);

    char byte = 0;
    const iovec place{&byte, 1};
    if (::process_vm_readv(::getpid(), &place, 1, &place, 1, 0) != 1)
        return "process_vm_readv is refused: " + describeErrno(errno);
    return std::nullopt;
}

#else

void preloadAgent(Command&, const dwell_agent_settings&, AgentAbsences&) {}

std::optional<std::string> whyNoTimers()
{
    return "they are built only for x86-64 and arm64";
}

#endif

} // namespace dwell
