#include "core/analyses/stacks/ProfileNotes.h"

#include "core/analyses/Caveats.h"
#include "core/analyses/RowView.h"
#include "core/analyses/Scope.h"
#include "core/base/Lists.h"
#include "core/base/Text.h"
#include "core/model/FunctionNames.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace dwell {
namespace {

constexpr std::int64_t FewSamples = 100;

std::string formatPercent(double percent)
{
    return formatQuantity(percent, Unit::Percent);
}

bool mentions(std::string text, std::string_view word)
{
    std::ranges::transform(text, text.begin(),
                           [](unsigned char letter) { return char(std::tolower(letter)); });
    return text.find(word) != std::string::npos;
}

std::string explainAbsence(const Snapshot& data, CostKind kind)
{
    if (kind == CostKind::Zones)
        return "This program has no zones. Mark a scope with DWELL_ZONE(\"name\") to time it.";
    const bool isCpu = kind == CostKind::Cpu;
    const std::string text = isCpu ? "This session has no samples of call stacks"
                                   : "This session has no stacks of waiting threads";
    for (const SourceStatus& source : data.info().sources) {
        const bool isOfWaits = mentions(source.name, "wait") || mentions(source.name, "blocked");
        if (!mentions(source.name, "stack") || isOfWaits == isCpu)
            continue;
        if (source.availability == Availability::Missing)
            return fmt::format("{}: {}.{}", text, source.detail,
                               source.remedy.empty() ? "" : " Fix: " + source.remedy);
        if (data.info().state == SessionState::Recording)
            return text + " yet.";
        return text + (isCpu ? ": the program hardly ran, or ended before the first one. Record a longer run."
                             : ": none was seen to wait.");
    }
    return text + ". 'dwell record' collects them unless it is given --no-stacks.";
}

std::string_view likelyReason(const Snapshot& data, const Profile& profile)
{
    const Nanos period = profile.isEmpty() ? Millisecond : profile.measured.weight / profile.measured.samples;
    Nanos ofTails = 0;
    Nanos ofUnseen = 0;
    for (const Coverage& each : profile.costs.coverage) {
        // Whatever a thread does after its last sample is missing.
        const Nanos tail = std::min(each.unsampled.value_or(0), period);
        ofTails += tail;
        ofUnseen +=
            each.sampled.isZero() && each.unsampled.value_or(0) / 20 > period ? *each.unsampled - tail : 0;
    }
    if (ofTails > profile.unsampled() / 2)
        return "threads that ran for little more than one sampling period, or less";
    if (std::ranges::any_of(data.catalog().gaps, [&](const Gap& gap) {
            return basisOf(gap.source) == Basis::Stacks && profile.selection.rangeOrAll().overlaps(gap.range);
        }))
        return "the samples that were lost";
    const bool usesPerf = std::ranges::count(data.catalog().tracks, Source::Sampler, &Track::source) > 0;
    if (usesPerf && std::ranges::count(profile.table().modules, ModuleKind::Kernel, &Module::kind) == 0)
        return "time in the kernel, which only root may sample";
    return ofUnseen > profile.unsampled() / 2
               ? "threads that could not be sampled"
               : "processes starting and ending, and threads shorter than a sampling period";
}

// Empty unless it is at least this share of the CPU time.
std::string describeUnsampled(const Snapshot& data, const Profile& profile, double leastPercent)
{
    const double percent =
        100 * double(profile.unsampled()) / std::max(double(profile.tree.total().weight), 1.0);
    if (percent < leastPercent)
        return {};
    return fmt::format(
        "No sample covers {} of CPU time ({}), so no function is charged with it: probably {}.",
        formatDuration(double(profile.unsampled())), formatPercent(percent), likelyReason(data, profile));
}

std::string describeUnknownCoverage(const Profile& profile)
{
    const auto count =
        std::ranges::count(profile.costs.coverage, std::optional<Nanos>{}, &Coverage::unsampled);
    return count == 0
               ? ""
               : fmt::format("Whether samples cover all the CPU time of {} is unknown, as the states are.",
                             countOf(count, "thread"));
}

std::string describeMissingNames(const Profile& profile)
{
    constexpr std::size_t MostNamed = 4;
    std::map<std::string, Cost> byModule;
    Cost all;
    for (std::size_t index = 0; index < profile.functions.size(); ++index) {
        const Cost self = profile.functions[index].self;
        if (self.isZero() || profile.table().functions[index].hasName)
            continue;
        const std::string module = moduleNameOf(profile.table(), FunctionId(index));
        byModule[module.empty() ? "unknown code" : module] += self;
        all += self;
    }
    if (profile.percentOf(all) < 0.5)
        return {};
    std::vector<std::pair<std::string, Cost>> modules{byModule.begin(), byModule.end()};
    std::ranges::stable_sort(modules, std::greater{}, &std::pair<std::string, Cost>::second);
    std::vector<std::string> parts;
    parts.reserve(modules.size());
    for (const auto& [name, cost] : modules)
        parts.push_back(modules.size() == 1
                            ? name
                            : fmt::format("{} ({})", name, formatPercent(profile.percentOf(cost))));
    return fmt::format("Names are missing for {} of the samples, in {}; debug files would supply them.",
                       formatPercent(profile.percentOf(all)), listOf(parts, MostNamed));
}

std::string describeTruncation(const Profile& profile)
{
    const Cost cut = profile.functions[indexOf(FunctionId::Truncated)].total;
    return profile.percentOf(cut) < 0.05
               ? ""
               : fmt::format("{} ({}) could not be followed to the outermost caller, so callers' "
                             "totals are too low by up to that; see [truncated].",
                             countOf(cut.samples, "stack"), formatPercent(profile.percentOf(cut)));
}

std::string describeScarcity(const Profile& profile)
{
    const std::int64_t count = profile.measured.samples;
    if (profile.kind != CostKind::Cpu || count == 0 || count >= FewSamples)
        return {};
    // The 95% interval of a share of one half.
    return fmt::format(
        "With only {}, shares may be off by {:.0f} percentage points; record for longer, or select more.",
        countOf(count, "sample"), 98 / std::sqrt(double(count)));
}

std::string describeWeights(const Snapshot& data, const Profile& profile)
{
    if (profile.costs.isEstimate)
        return "Waiting threads were polled, so their times are estimates and brief waits are missing.";
    if (profile.kind != CostKind::Cpu)
        return {};
    std::set<std::string> others;
    for (const TrackId track : data.tracksWith(Role::Samples)) {
        if (data.track(track).name != profile.costs.counted)
            others.insert(data.name(data.track(track).name));
    }
    std::string text =
        profile.isTime() ? "" : fmt::format("The weights count {}, so times are unknown.", profile.counted);
    if (!others.empty())
        text +=
            fmt::format("{}Samples of {} are left out.", text.empty() ? "" : " ", fmt::join(others, ", "));
    return text;
}

std::string describeUnfinished(const Snapshot& data, const Profile& profile)
{
    const auto count = std::ranges::count_if(data.catalog().openSpans, [&](const OpenSpan& span) {
        const Track& track = data.track(span.track);
        return profile.kind == CostKind::Zones && track.role == Role::Zones && track.thread &&
               profile.selection.includes(*track.thread) &&
               profile.selection.rangeOrAll().overlaps(span.event.range());
    });
    return count == 0 ? ""
                      : fmt::format("The self time of {} is left out.", countOf(count, "unfinished zone"));
}

} // namespace

std::vector<std::string> notesOn(const Snapshot& data, const Profile& profile)
{
    const Role role = profile.kind == CostKind::Cpu       ? Role::Samples
                      : profile.kind == CostKind::Waiting ? Role::Waits
                                                          : Role::Zones;
    Table general{.rows = std::vector<Row>(profile.isEmpty() ? 0 : 1)};
    addNotes(general, data, profile.selection, role, explainAbsence(data, profile.kind));
    std::vector<std::string> notes = std::move(general.notes);
    notes.push_back(describeUnsampled(data, profile, 1));
    if (!profile.isEmpty())
        notes.insert(notes.end(), {describeWeights(data, profile), describeScarcity(profile),
                                   describeMissingNames(profile), describeTruncation(profile),
                                   describeUnknownCoverage(profile), describeUnfinished(data, profile)});
    std::erase(notes, "");
    return notes;
}

void addStackFindings(Table& findings, const Snapshot& data, const Selection& selection,
                      const std::stop_token& stop)
{
    constexpr std::size_t MostNamed = 3;
    constexpr double LeastPercent = 5;
    constexpr std::int64_t FewestSamples = 5;
    const ProfilePtr shared = sharedProfileOf(data, selection, CostKind::Cpu, Grouping::Together, stop);
    const Profile& profile = *shared;
    const std::vector<FunctionId> hottest = profile.hottest();
    std::set<std::string> named;
    for (std::size_t rank = 0; rank < std::min(hottest.size(), MostNamed); ++rank) {
        const Function& function = profile.table()[hottest[rank]];
        const Cost self = profile.functions[indexOf(hottest[rank])].self;
        if (rank > 0 && (profile.percentOf(self) < LeastPercent || self.samples < FewestSamples))
            break;
        const std::string module = function.hasName ? moduleNameOf(profile.table(), hottest[rank]) : "";
        std::string name = toPrintable(shortNameOf(function.name) + (module.empty() ? "" : " in " + module));
        if (!named.insert(name).second)
            name.insert(0, "another form of ");
        const std::string share = formatPercent(profile.percentOf(self));
        Selection evidence = selection;
        evidence.function = hottest[rank];
        addFinding(findings, "functions",
                   rank == 0 ? fmt::format("The hottest function is {}: {} without its callees, {} of {}{}.",
                                           name, profile.formatWeight(self), share,
                                           profile.measured.samples < FewSamples ? "only " : "",
                                           countOf(profile.measured.samples, "sample"))
                             : fmt::format("{} is {}: {} ({}).", rank == 1 ? "Second" : "Third", name,
                                           profile.formatWeight(self), share),
                   std::move(evidence));
    }
    if (std::string sentence = describeUnsampled(data, profile, LeastPercent);
        !sentence.empty() && profile.unsampled() >= 10 * Millisecond)
        addFinding(findings, "functions", std::move(sentence), selection);
}

} // namespace dwell
