#include "core/merge/MergedInfo.h"

#include "core/base/Lists.h"
#include "core/model/Annotations.h"
#include "core/model/Blame.h"
#include "core/model/Frequencies.h"
#include "core/model/Imports.h"

#include <array>
#include <set>

namespace dwell {
namespace {

void addOnce(std::vector<std::string>& texts, const std::string& text)
{
    if (std::ranges::find(texts, text) == texts.end())
        texts.push_back(text);
}

// Those that only people read are listed where they differ. Of the others the first counts.
void mergeFacts(SessionInfo& merged, const std::vector<MergeInput>& inputs)
{
    constexpr std::size_t MostListed = 8;
    constexpr std::array<std::string_view, 11> Listed{
        "hostname", "kernel",         "architecture", "cpu_model",     "cpu_mhz", "usable_cores",
        "governor", "cpufreq_driver", "level",        "dwell_version", TraceFact};
    std::map<std::string, std::vector<std::string>> lists;
    for (const MergeInput& input : inputs) {
        for (const auto& [key, value] : input.info.facts) {
            if (std::ranges::count(Listed, key) > 0)
                addOnce(lists[key], value);
            else if (!isFactOfPart(key) && !key.starts_with(LockFactPrefix) && !isAnnotation(key))
                merged.facts.try_emplace(key, value);
        }
        for (const auto& [time, text] : notesOf(input.info))
            setNote(merged, time + input.shift, text);
    }
    for (const auto& [key, values] : lists)
        merged.facts[key] = listOf(values, MostListed);
    if (!std::ranges::all_of(inputs, isImported, &MergeInput::info))
        merged.facts.erase(TraceFormatFact);
}

void mergeMachines(SessionInfo& merged, const std::vector<MergeInput>& inputs)
{
    FrequencyDomains all{.origin = DomainOrigin::Given};
    std::set<std::size_t> machines;
    merged.cores = 0;
    for (const MergeInput& input : inputs) {
        if (!machines.insert(input.machine).second)
            continue;
        merged.cores = merged.cores && input.info.cores ? std::optional{*merged.cores + *input.info.cores}
                                                        : std::nullopt;
        FrequencyDomains own = domainsOf(input.info);
        if (own.domains.empty() || !keepsCpus(input))
            continue;
        all.origin = std::max(all.origin, own.origin);
        for (CpuList& domain : own.domains) {
            for (int& cpu : domain)
                cpu += input.firstCpu;
            all.domains.push_back(std::move(domain));
        }
    }
    std::ranges::sort(all.domains);
    storeDomains(merged, all);
}

// A source is as good as it was at its worst.
void mergeSources(SessionInfo& merged, const SessionInfo& info)
{
    for (const SourceStatus& source : info.sources) {
        const auto known = std::ranges::find(merged.sources, source.name, &SourceStatus::name);
        if (known == merged.sources.end())
            merged.sources.push_back(source);
        else if (source.availability > known->availability)
            *known = source;
    }
}

} // namespace

bool keepsCpus(const MergeInput& input)
{
    return input.firstCpu + input.cpuCount <= MostCpus;
}

SessionInfo mergeInfo(const std::vector<MergeInput>& inputs)
{
    constexpr std::size_t MostCommands = 3;
    constexpr std::size_t MostNotes = 100;
    SessionInfo merged{.range = inputs.front().range(), .state = SessionState::Complete};
    std::vector<std::string> commands;
    for (const MergeInput& input : inputs) {
        const SessionInfo& info = input.info;
        merged.range = {std::min(merged.range.begin, input.range().begin),
                        std::max(merged.range.end, input.range().end)};
        if (info.state != SessionState::Complete)
            merged.state = SessionState::Interrupted;
        if (merged.exitCode.value_or(0) == 0 && info.exitCode)
            merged.exitCode = info.exitCode;
        if (info.recorderCpu)
            merged.recorderCpu = merged.recorderCpu.value_or(0) + *info.recorderCpu;
        if (!info.command.empty())
            addOnce(commands, info.command);
        mergeSources(merged, info);
        for (const std::string& note : info.notes) {
            if (merged.notes.size() < MostNotes && (!isMerged(info) || &note != info.notes.data()))
                addOnce(merged.notes, note);
        }
    }
    // Success is not known unless it is known of all.
    if (merged.exitCode == 0 &&
        !std::ranges::all_of(inputs, [](const MergeInput& input) { return input.info.exitCode.has_value(); }))
        merged.exitCode.reset();
    const auto dated =
        std::ranges::find_if(inputs, [](const MergeInput& input) { return input.info.wallClockStart > 0; });
    if (dated != inputs.end())
        merged.wallClockStart = dated->info.wallClockStart - (dated->range().begin - merged.range.begin);
    merged.command = listOf(commands, MostCommands);
    mergeFacts(merged, inputs);
    mergeMachines(merged, inputs);
    return merged;
}

} // namespace dwell
