#include "core/operators/blame/Pool.h"

#include "core/model/FunctionNames.h"
#include "core/operators/Rate.h"
#include "core/operators/threads/ThreadTimes.h"

#include <set>

namespace dwell {
namespace {

// A thread that runs for less of its life than this is taken for a housekeeper.
constexpr double LeastShare = 0.01;

Nanos runningTimeOf(const Snapshot& data, ThreadId thread)
{
    double sum = 0;
    for (const TrackId id : data.tracksOf(thread)) {
        if (data.track(id).role == Role::Running)
            sum += amountIn(data, id, data.range());
    }
    return Nanos(sum);
}

// Empty for all.
std::set<ProcessId> processesOfInterest(const Snapshot& data)
{
    std::set<ProcessId> processes;
    std::map<ProcessId, Nanos> imported;
    for (const Track& track : data.catalog().tracks) {
        if (track.role == Role::Idle && track.process)
            processes.insert(*track.process);
        if (track.role == Role::Running && track.source == Source::Import && track.thread)
            imported[data.thread(*track.thread).process] += runningTimeOf(data, *track.thread);
    }
    if (processes.empty() && !imported.empty())
        processes.insert(
            std::ranges::max_element(imported, {}, [](auto entry) { return entry.second; })->first);
    return processes;
}

enum class Code { Program, System, Waiting };

Code classify(const StackTable& table, const Site& site)
{
    const std::string& function = table[site.frames.front().function].name;
    const Module& module = table[site.module];
    const std::string file = baseNameOf(module.path);
    // LLVM's runtime waits in many loops with no `pause`, and calls the program through this one function.
    const bool isOpenMp =
        (file.starts_with("libomp") || file.starts_with("libiomp")) && function != "__kmp_invoke_microtask";
    if (site.isSpinning || isOpenMp || function.ends_with("sched_yield") ||
        function.ends_with("pthread_spin_lock"))
        return Code::Waiting;
    const bool isSystem =
        module.kind == ModuleKind::Kernel || file == "[vdso]" || file.starts_with("libc.so");
    return isSystem ? Code::System : Code::Program;
}

} // namespace

IdleSource idleSourceOf(const Snapshot& data, ThreadId thread)
{
    IdleSource best = hasPolledStates(data, thread) ? IdleSource::PolledStates : IdleSource::States;
    for (const TrackId id : data.tracksOf(thread)) {
        if (const Track& track = data.track(id); track.role == Role::Idle)
            best = std::max(best, track.source == Source::Wrappers ? IdleSource::OpenMp : IdleSource::Marks);
    }
    return best;
}

Pool poolOf(const Snapshot& data, const Selection& selection)
{
    const std::set<ProcessId> processes =
        selection.threads.empty() ? processesOfInterest(data) : std::set<ProcessId>{};
    Pool pool;
    for (std::size_t index = 0; index < data.catalog().threads.size(); ++index) {
        const auto thread = ThreadId(index);
        if (!selection.includes(thread) ||
            (!processes.empty() && !processes.contains(data.thread(thread).process)))
            continue;
        const bool isWorker =
            !selection.threads.empty() || idleSourceOf(data, thread) >= IdleSource::OpenMp ||
            double(runningTimeOf(data, thread)) > LeastShare * double(data.lifetime(thread).length());
        (isWorker ? pool.threads : pool.housekeepers).push_back(thread);
    }
    return pool;
}

std::vector<bool> spinningStacks(const StackTable& table)
{
    std::vector<Code> sites;
    sites.reserve(table.sites.size());
    for (const Site& site : table.sites)
        sites.push_back(classify(table, site));
    // A loop that waits may ask the system for the time, or be interrupted.
    std::vector<bool> stacks(table.nodes.size());
    for (std::size_t index = 1; index < stacks.size(); ++index) {
        const auto [caller, site] = table.nodes[index];
        stacks[index] = sites[indexOf(site)] == Code::Waiting ||
                        (sites[indexOf(site)] == Code::System && stacks[indexOf(caller)]);
    }
    return stacks;
}

} // namespace dwell
