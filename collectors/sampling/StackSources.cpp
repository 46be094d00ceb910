#include "collectors/sampling/StackSources.h"

#include "collectors/launch/Privileges.h"
#include "collectors/proc/ProcFiles.h"
#include "collectors/sampling/AgentPreload.h"

#include <fmt/core.h>

namespace dwell {
namespace {

// Yama: at 1 only descendants may be read, at 2 only by root, and at 3 nobody.
int ptraceScope()
{
    return int(std::strtol(readLine("/proc/sys/kernel/yama/ptrace_scope").value_or("").c_str(), nullptr, 10));
}

SourceStatus statusOfWaits(bool isAtSwitches)
{
    if (isAtSwitches)
        return {WaitsSourceName, Availability::Available, "taken each time that a thread blocks"};
    if (ptraceScope() >= (isPrivileged() ? 3 : 2))
        return refusedWaitsStatus();
    return {WaitsSourceName, Availability::Limited,
            std::string{"polled, so an estimate"} +
                (ptraceScope() == 1 && !isPrivileged() ? ", and only in launched programs" : ""),
            isPrivileged() ? "" : "sudo dwell record ..."};
}

} // namespace

StackSources::StackSources(const StackOptions& options, bool isLaunch, bool hasSwitches)
{
    if (options.sampler == StackOptions::Sampler::None) {
        samplesStatus = waitsStatus = {StacksSourceName, Availability::Missing, "left out by --no-stacks"};
        waitsStatus.name = WaitsSourceName;
        openAgent(options, isLaunch, false);
        return;
    }
    samplesStatus = perfStatus =
        options.sampler == StackOptions::Sampler::Timers
            ? SourceStatus{StacksSourceName, Availability::Missing, "--sampler leaves out perf events"}
            : perf.emplace().open(options.rate, hasSwitches);
    if (perfStatus.availability == Availability::Missing) {
        perf.reset();
        if (!isLaunch)
            samplesStatus.detail += ", and CPU timers work only in a program that Dwell launches";
    } else if (hasSwitches && !switchStacks.emplace().open()) {
        switchStacks.reset();
    }
    waitsStatus = statusOfWaits(switchStacks.has_value());
    openAgent(options, isLaunch, isLaunch && !perf);
}

void StackSources::openAgent(const StackOptions& options, bool isLaunch, bool wantsTimers)
{
    const int rate = options.rate.value_or(DefaultSampleRate);
    std::optional<std::string> obstacle = wantsTimers ? whyNoTimers() : std::nullopt;
    wrappersStatus = {WrappersSourceName, Availability::Available,
                      "waits for locks, and OpenMP's regions and idleness, through a library that is "
                      "preloaded into launched programs"};
    try {
        if (!isLaunch)
            throw Error{"they are watched only in a program that Dwell launches", ""};
        if (!options.mayPreload)
            throw Error{"--no-preload leaves out the library that does it", ""};
        agent.emplace(wantsTimers && !obstacle ? std::optional{Second / rate} : std::nullopt,
                      options.sampler != StackOptions::Sampler::None);
    } catch (const Error& error) {
        obstacle = wrappersStatus.detail = error.what();
        wrappersStatus.availability = Availability::Missing;
    }
    hasTimers = wantsTimers && !obstacle;
    if (hasTimers) {
        samplesStatus.availability = Availability::Limited;
        samplesStatus.detail = fmt::format(
            "CPU timers, {} times a second and only in launched programs, because {}",
            std::min<Nanos>(rate, (Second + schedulerTick() / 2) / schedulerTick()), perfStatus.detail);
    } else if (wantsTimers) {
        samplesStatus.detail += ", and CPU timers cannot be used, because " + *obstacle;
    }
}

SourceStatus refusedWaitsStatus()
{
    if (const int scope = ptraceScope(); scope > 0)
        return {WaitsSourceName, Availability::Missing,
                fmt::format("kernel.yama.ptrace_scope is {}, which keeps us from reading them", scope),
                scope < 3 ? "sudo sysctl kernel.yama.ptrace_scope=0" : ""};
    return {WaitsSourceName, Availability::Missing, "the kernel does not let us read the process's memory",
            isPrivileged() ? "" : "sudo dwell record ..."};
}

} // namespace dwell
