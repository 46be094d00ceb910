#include "core/analyses/Caveats.h"

#include "core/analyses/Scope.h"
#include "core/base/Lists.h"
#include "core/lanes/Omissions.h"
#include "core/model/Imports.h"
#include "core/model/Keys.h"
#include "core/operators/series/ControlHistory.h"

#include <fmt/format.h>

#include <set>

namespace dwell {
namespace {

bool concerns(const Gap& gap, const Selection& selection, Basis basis)
{
    return feeds(gap.source, basis) && selection.rangeOrAll().overlaps(gap.range) &&
           (!gap.thread || selection.includes(*gap.thread));
}

std::string eventOf(Basis basis)
{
    switch (basis) {
    case Basis::Instrumentation: return "probe event";
    case Basis::ThreadStates: return "scheduler event";
    case Basis::Stacks: return "sample";
    case Basis::Frequency: return "frequency event";
    case Basis::Everything: break;
    }
    return "event";
}

std::string_view explain(Basis basis, GapReason reason)
{
    const bool isProbe = basis == Basis::Instrumentation;
    switch (reason) {
    case GapReason::BufferFull:
        if (basis == Basis::Stacks)
            return "they came faster than the recorder could take them; a lower --rate helps";
        return isProbe ? "the program wrote faster than the recorder could store; a larger --buffer helps"
                       : "the kernel's buffer was full";
    case GapReason::OverLimit: return "the program passed a limit on nesting, threads or names";
    case GapReason::Damaged:
        if (basis == Basis::Stacks)
            return "the agent's memory was overwritten";
        return isProbe ? "the probe's memory was overwritten" : "events made no sense";
    case GapReason::NotANumber: return "a plot was given NaN or infinity";
    case GapReason::NotObserved: break;
    }
    if (isProbe)
        return "they came while nothing recorded them";
    return basis == Basis::Everything ? "the file lacks them" : "nothing was watching";
}

void addLosses(std::vector<std::string>& notes, const Snapshot& data, const Selection& selection, Basis basis)
{
    std::map<std::pair<Basis, GapReason>, std::int64_t> losses;
    for (const Gap& gap : data.catalog().gaps) {
        // A trace does not tell since when the threads that it finds running have run, and polling does not
        // tell how a thread ended, but neither has lost anything.
        const bool isEdge = (isImported(data.info()) || gap.source == Source::Proc) && gap.thread &&
                            gap.reason == GapReason::NotObserved;
        if (!isEdge && concerns(gap, selection, basis))
            losses[{basisOf(gap.source), gap.reason}] += gap.lostEvents;
    }
    for (const auto& [kind, count] : losses) {
        const auto [lost, reason] = kind;
        const std::string what = eventOf(lost);
        notes.push_back(fmt::format("{} {} lost: {}.",
                                    count > 0 ? countOf(count, what) : "Some " + what + "s",
                                    count == 1 ? "was" : "were", explain(lost, reason)));
    }
}

void addOmissions(std::vector<std::string>& notes, const Snapshot& data)
{
    std::int64_t total = 0;
    std::set<std::string_view> kinds;
    for (const auto& [lane, count] : data.omissions().counts()) {
        total += count;
        kinds.insert(titleOf(data.track(data.lane(lane).track).role));
    }
    if (total > 0)
        notes.push_back(
            fmt::format("Old detail was dropped, so this result skips or estimates up to {} ({}).",
                        countOf(total, "event"), fmt::join(kinds, ", ")));
}

bool concerns(const Pause& pause, Role role)
{
    if (pause.sampling != 0)
        return role == Role::Metrics;
    return pause.target.scope == ControlTarget::Everything ||
           (pause.target.scope == ControlTarget::Zone ? role == Role::Zones
                                                      : role == Role::Metrics || role == Role::Requests);
}

// Without a role, for all instrumentation.
void addPauses(std::vector<std::string>& notes, const Snapshot& data, const Selection& selection,
               std::optional<Role> role)
{
    std::map<std::pair<std::int64_t, ControlTarget>, std::vector<TimeRange>> ranges;
    for (const Pause& pause : pausesIn(data, selection.rangeOrAll())) {
        const std::string& name = pause.target.name;
        if ((!role || concerns(pause, *role)) &&
            (!selection.zone || name.empty() || name == data.name(*selection.zone)))
            ranges[{pause.sampling, pause.target}].push_back(pause.range);
    }
    // A group's nodes are switched together, and share a sentence.
    std::map<std::pair<std::int64_t, std::string>, std::vector<std::string>> sentences;
    for (const auto& [key, stretches] : ranges) {
        Nanos length = 0;
        for (const TimeRange stretch : stretches)
            length += stretch.length();
        sentences[{key.first, formatDuration(double(length))}].push_back(describe(key.second));
    }
    for (const auto& [key, targets] : sentences) {
        constexpr std::size_t MostNamed = 3;
        const auto& [sampling, length] = key;
        const std::string subject = listOf(targets, MostNamed);
        notes.push_back(
            sampling == 0
                ? fmt::format("Switched off, and so not counted, for {}: {}.", length, subject)
                : fmt::format("Queues were sampled, 1 call in {}, for {}: {}.", sampling, length, subject));
    }
}

} // namespace

std::string_view reasonFor(const Gap& gap)
{
    return explain(basisOf(gap.source), gap.reason);
}

std::int64_t lostEvents(const Snapshot& data, const Selection& selection)
{
    std::int64_t count = 0;
    for (const Gap& gap : data.catalog().gaps)
        count += concerns(gap, selection, Basis::Everything) ? gap.lostEvents : 0;
    return count;
}

std::vector<std::string> caveats(const Snapshot& data, const Selection& selection, Basis basis)
{
    std::vector<std::string> notes;
    const std::string end = formatDuration(double(data.range().length()));
    if (data.info().state == SessionState::Recording)
        notes.push_back(fmt::format("The recording is still running; this covers its first {}.", end));
    if (data.info().state == SessionState::Interrupted && isImported(data.info()))
        notes.push_back(
            fmt::format("The trace was cut short or damaged; what could be read covers {}.", end));
    else if (data.info().state == SessionState::Interrupted)
        notes.push_back(
            fmt::format("The recorder did not finish; the session ends at its last commit, after {}.", end));

    if (data.info().facts.contains(TickClockFact))
        notes.emplace_back(
            "The trace's clock counts ticks of unknown length, and each is shown as a nanosecond; "
            "for true times, trace with the clock 'local' or 'mono'.");

    addLosses(notes, data, selection, basis);
    addOmissions(notes, data);
    if (basis == Basis::Everything)
        addPauses(notes, data, selection, std::nullopt);
    return notes;
}

std::vector<std::string> liveCaveats(const Snapshot& data, TimeRange range)
{
    std::vector<std::string> notes;
    addLosses(notes, data, {.range = range}, Basis::Instrumentation);
    addPauses(notes, data, {.range = range}, std::nullopt);
    return notes;
}

void addNotes(Table& table, const Snapshot& data, const Selection& selection, Role role,
              std::string_view absence)
{
    const bool isInstrumentation = basisOf(role) == Basis::Instrumentation;
    std::vector<std::string> pauses;
    if (isInstrumentation)
        addPauses(pauses, data, selection, role);

    if (!pauses.empty())
        table.notes.insert(table.notes.end(), pauses.begin(), pauses.end());
    else if (table.rows.empty() && isInstrumentation && isImported(data.info()) &&
             data.tracksWith(role).empty())
        table.notes.push_back(
            fmt::format("The trace has no {}.", role == Role::Plot ? "counters" : keyOf(role)));
    else if (table.rows.empty() &&
             (selection == Selection{.deadline = selection.deadline} || data.tracksWith(role).empty()))
        table.notes.emplace_back(absence);
    else if (table.rows.empty())
        table.notes.push_back(
            fmt::format("Nothing matches the selection: {}.", describeScope(data, selection)));

    const Basis basis = !isInstrumentation && selection.picksSpans() ? Basis::Everything : basisOf(role);
    std::ranges::move(caveats(data, selection, basis), std::back_inserter(table.notes));
}

} // namespace dwell
