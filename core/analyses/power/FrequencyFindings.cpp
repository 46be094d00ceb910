#include "core/analyses/RowView.h"
#include "core/analyses/power/FrequencyNotes.h"
#include "core/analyses/power/FrequencyTables.h"

#include <fmt/core.h>

#include <cctype>
#include <cmath>

namespace dwell {
namespace {

// A measured frequency is never quite the same twice.
constexpr double SteadyWithin = 0.03;

std::string kilohertz(double khz)
{
    return formatQuantity(khz, Unit::Kilohertz);
}

// The mean distance from the average, as a part of it.
double unrestOf(const CpuResidency* residency)
{
    const double average = residency->total.average().value_or(0);
    double sum = 0;
    for (const auto& [khz, time] : residency->total.byLevel)
        sum += std::abs(khz - average) * double(time);
    return average > 0 ? sum / double(residency->total.known()) / average : 0;
}

bool hasMoved(const CpuResidency* residency)
{
    const std::map<double, Nanos>& times = residency->total.byLevel;
    const double tolerance = residency->method == FrequencyMethod::Polling ? SteadyWithin : 0;
    return times.rbegin()->first > times.begin()->first * (1 + tolerance);
}

std::string describeConstant(std::span<const CpuResidency* const> groups)
{
    constexpr std::size_t MostNamed = 4;
    std::map<std::string, CpuList> cpusAt;
    for (const CpuResidency* group : groups)
        std::ranges::copy(group->cpus, std::back_inserter(cpusAt[kilohertz(*group->total.average())]));
    if (cpusAt.size() > MostNamed)
        return "The frequency of each CPU was constant";
    std::string levels;
    for (auto& [level, cpus] : cpusAt) {
        std::ranges::sort(cpus);
        levels += fmt::format("{}{} on {}", levels.empty() ? "" : ", ", level, describeCpus(cpus));
    }
    return "The CPU frequency was constant: " + levels;
}

std::string describeMovement(std::span<const CpuResidency* const> moved)
{
    const CpuResidency& most = *std::ranges::max(moved, {}, unrestOf);
    const std::string others = moved.size() > 1 ? fmt::format(", and that of {} moved too",
                                                              countOf(std::ssize(moved) - 1, "other domain"))
                                                : "";
    return fmt::format(
        "The frequency of {} moved between {} and {} (average {}){}, so the same work can take "
        "different times",
        describeCpus(most.cpus), kilohertz(most.total.byLevel.begin()->first),
        kilohertz(most.total.byLevel.rbegin()->first), kilohertz(*most.total.average()), others);
}

std::optional<std::string> describeSpeed(const Snapshot& data, const Selection& range,
                                         const std::stop_token& stop)
{
    const FrequencyProfile profile = frequencyProfile(data, range, Depth::Totals, stop);
    std::vector<const CpuResidency*> groups = profile.groups();
    std::erase_if(groups, [](const CpuResidency* group) { return group->total.byLevel.empty(); });
    if (groups.empty()) {
        // Nobody expects a frequency of a trace that has nothing of the kernel's.
        const bool isExpected =
            !profile.cpus.empty() || !data.tracksWith(Role::IdleState).empty() ||
            std::ranges::count(data.info().sources, FrequencySourceName, &SourceStatus::name) > 0;
        if (!isExpected)
            return std::nullopt;
        return "The CPU frequency was not recorded, so it may or may not have been constant.";
    }
    std::vector<const CpuResidency*> moved;
    std::ranges::copy_if(groups, std::back_inserter(moved), hasMoved);
    const std::string sentence = moved.empty() ? describeConstant(groups) : describeMovement(moved);
    const bool isExact = std::ranges::all_of(
        groups, [](const CpuResidency* group) { return group->method == FrequencyMethod::Events; });
    return sentence + (isExact ? "." : ", as far as polling could tell.");
}

// Fans, backlights and link speeds are cooling devices too.
bool slowsProcessors(std::string name)
{
    std::ranges::transform(name, name.begin(),
                           [](unsigned char letter) { return char(std::tolower(letter)); });
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    return !has("fan") &&
           std::ranges::any_of(std::array{"cpu", "processor", "powerclamp", "idle-", "devfreq"}, has);
}

std::optional<std::string> describeCooling(const Table& thermal)
{
    const auto cooling = bestRow(thermal, [](const RowView& row) {
        return slowsProcessors(row.text("name")) ? row.number("cooling_ns") : 0;
    });
    if (!cooling)
        return std::nullopt;
    const auto hottest = largest(thermal, "max_celsius");
    return fmt::format(
        "The machine throttled: {} slowed it for {}{}.", cooling->text("name"), cooling->text("cooling_ns"),
        hottest ? fmt::format(", and {} reached {}", hottest->text("name"), hottest->text("max_celsius"))
                : "");
}

std::optional<std::string> describeCap(const Snapshot& data, TimeRange window)
{
    std::optional<std::string> sentence;
    Nanos longest = 0;
    for (const auto& [cpu, track] : tracksByCpu(data, Role::HighestFrequency)) {
        const LevelTimes times = residencyOf(data, track, window);
        // A selection may lie wholly within the time of a cap.
        const double usual = data.lane(data.lanesOf(track).front()).total.max;
        if (const Nanos capped = times.known() - times.at(usual); capped > longest) {
            longest = capped;
            sentence = fmt::format(
                "The domain of CPU {} was throttled for {}: its limit was {} at best and {} at worst.", cpu,
                formatDuration(double(capped)), kilohertz(usual), kilohertz(times.byLevel.begin()->first));
        }
    }
    return sentence;
}

std::optional<std::string> describeGovernorChange(const Table& governors)
{
    for (std::size_t index = 1; index < governors.rows.size(); ++index) {
        const RowView before{governors, index - 1};
        const RowView after{governors, index};
        if (before.text("cpus") == after.text("cpus"))
            return fmt::format("The governor of {} changed from {} to {} at {}.",
                               describeCpus(parseCpuList(after.text("cpus"))), before.text("governor"),
                               after.text("governor"), after.text("start_ns"));
    }
    return std::nullopt;
}

} // namespace

void describeFrequency(Table& findings, const Snapshot& data, const Selection& selection,
                       const std::stop_token& stop)
{
    const Selection range{.range = selection.range};
    const std::string label = hasSyntheticFrequencies(data.info()) ? "Synthetic, for the example: " : "";
    const auto add = [&](const char* topic, const std::optional<std::string>& sentence) {
        if (sentence)
            addFinding(findings, topic, label + *sentence, range);
    };
    add("frequency", describeSpeed(data, range, stop));
    add("thermal", describeCooling(thermalTable(data, range, stop)));
    add("limits", describeCap(data, windowOf(data, range)));
    add("governors", describeGovernorChange(governorsTable(data, range, stop)));
}

} // namespace dwell
