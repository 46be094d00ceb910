#include "core/analyses/power/FrequencyNotes.h"

#include "core/analyses/Caveats.h"
#include "core/analyses/Scope.h"
#include "core/operators/EachSpan.h"
#include "core/operators/threads/ThreadTimes.h"

#include <fmt/format.h>

#include <set>

namespace dwell {
namespace {

constexpr auto PolledStatesNote =
    "Thread states were only polled, which does not tell when or on which CPU a thread ran, so the frequency "
    "that it ran at is unknown. 'dwell doctor' says how to get switch records.";

bool hasPolledThreads(const Snapshot& data, const Selection& selection)
{
    for (std::size_t index = 0; index < data.catalog().threads.size(); ++index) {
        if (selection.includes(ThreadId(index)) && hasPolledStates(data, ThreadId(index)))
            return true;
    }
    return false;
}

bool anyCpuHas(const FrequencyProfile& profile, FrequencyMethod method)
{
    return std::ranges::count(profile.cpus, method, &CpuResidency::method) > 0;
}

void addActivityNotes(std::vector<std::string>& notes, const FrequencyProfile& profile)
{
    CpuList partlyUnknown;
    Nanos longestUnknown = 0;
    ActivityMethod best = ActivityMethod::None;
    for (const CpuResidency& cpu : profile.cpus) {
        best = std::min(best, cpu.activity);
        longestUnknown = std::max(longestUnknown, cpu.activityUnknown);
        if (cpu.activityUnknown > 0)
            partlyUnknown.push_back(cpu.cpus.front());
    }
    if (best == ActivityMethod::None)
        notes.emplace_back("Active time is unavailable: the session has no cpu_idle events.");
    if (best == ActivityMethod::Load)
        notes.emplace_back(
            "Active time is estimated from each CPU's load over 100 ms, and a domain's from its "
            "busiest CPU. Recording as root measures it.");
    if (!partlyUnknown.empty())
        notes.push_back(
            fmt::format("Until the first idle event it is unknown whether a CPU was active, and that "
                        "time does not count as active: up to {} on {}.",
                        formatDuration(double(longestUnknown)), describeCpus(partlyUnknown)));
}

} // namespace

std::string describeCpus(std::span<const int> cpus)
{
    return (cpus.size() == 1 ? "CPU " : "CPUs ") + formatCpuRanges(cpus);
}

std::string describeMethod(const Snapshot& data, FrequencyMethod method)
{
    if (hasSyntheticFrequencies(data.info()))
        return "synthetic data";
    switch (method) {
    case FrequencyMethod::Events: return "kernel events";
    case FrequencyMethod::Statistics: return "time_in_state (estimate)";
    case FrequencyMethod::Polling: break;
    }
    return "polling (estimate)";
}

std::string describeMethods(const Snapshot& data, const FrequencyProfile& profile)
{
    std::set<std::string> methods;
    for (const CpuResidency& cpu : profile.cpus)
        methods.insert(describeMethod(data, cpu.method));
    return fmt::format("{}", fmt::join(methods, " and "));
}

std::string describeGovernors(const Snapshot& data, const std::map<int, TrackId>& governors,
                              std::span<const int> cpus, TimeRange window)
{
    std::map<std::string, Nanos> times;
    if (const std::optional<TrackId> track = firstTrackOf(governors, cpus)) {
        forEachSpan(data, *track, window, [&](const Event& span) {
            times[data.name(span.name)] += span.range().clippedTo(window).length();
        });
    }
    std::vector<std::string> names;
    names.reserve(times.size());
    for (const auto& [name, time] : times)
        names.push_back(name);
    std::ranges::stable_sort(names, std::greater{}, [&](const std::string& name) { return times[name]; });
    return fmt::format("{}", fmt::join(names, ", "));
}

std::string explainNoFrequency(const Snapshot& data)
{
    const std::vector<SourceStatus>& sources = data.info().sources;
    const auto source = std::ranges::find(sources, FrequencySourceName, &SourceStatus::name);
    if (source != sources.end() && source->availability == Availability::Missing)
        return fmt::format("This machine does not report CPU frequency: {}.", source->detail);
    return "The CPU frequency was not recorded. A trace needs cpu_frequency events, or markers where the "
           "frequency never changes.";
}

std::string explainNoResidency(const Snapshot& data, const Selection& selection)
{
    if (picksRunning(selection) || data.tracksWith(Role::Frequency).empty())
        return explainNoRunning(data, selection);
    return fmt::format("No frequency is known in the selection: {}.", describeScope(data, selection));
}

std::string explainNoRunning(const Snapshot& data, const Selection& selection)
{
    if (data.tracksWith(Role::Frequency).empty())
        return explainNoFrequency(data);
    if (hasPolledThreads(data, selection))
        return PolledStatesNote;
    return fmt::format("No thread is known to have run at a known frequency in the selection: {}.",
                       describeScope(data, selection));
}

std::vector<std::string> profileNotes(const Snapshot& data, const Selection& selection,
                                      const FrequencyProfile& profile, Depth depth)
{
    std::vector<std::string> notes;
    if (profile.cpus.empty())
        return notes;
    if (anyCpuHas(profile, FrequencyMethod::Statistics))
        notes.emplace_back(
            "Times are estimates from the kernel's time_in_state, which counts in steps of 10 ms. "
            "Transitions are those that polling saw, and there may have been more.");
    if (anyCpuHas(profile, FrequencyMethod::Polling))
        notes.emplace_back(PolledFrequencyNote);
    if (picksRunning(selection)) {
        notes.emplace_back(
            "Only the time in which the selected threads or spans ran is counted, and a domain has "
            "the sum of its CPUs.");
        if (hasPolledThreads(data, selection))
            notes.emplace_back(PolledStatesNote);
    } else if (depth == Depth::WithActivity) {
        addActivityNotes(notes, profile);
    }
    for (const CpuResidency& domain : profile.domains) {
        if (!domain.isCoherent)
            notes.push_back(fmt::format("{} did not go through the same frequencies, so they may not be one "
                                        "domain. Its frequency is that of the first; see each CPU's own.",
                                        describeCpus(domain.cpus)));
    }
    return notes;
}

void addMachineNotes(Table& table, const Snapshot& data, const Selection& selection, std::string absence)
{
    if (table.rows.empty())
        table.notes = {std::move(absence)};
    else if (hasSyntheticFrequencies(data.info()))
        table.notes.insert(table.notes.begin(), SyntheticNote);
    std::ranges::move(caveats(data, selection, Basis::Frequency), std::back_inserter(table.notes));
}

} // namespace dwell
