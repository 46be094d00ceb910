#include "core/analyses/Caveats.h"

#include "core/analyses/Scope.h"

#include <fmt/core.h>

namespace dwell {
namespace {

bool concerns(const Gap& gap, const Selection& selection, Basis basis)
{
    return (basis == Basis::Everything ||
            (basis == Basis::Instrumentation) == (gap.source == Source::Probe)) &&
           selection.rangeOrAll().overlaps(gap.range) && (!gap.thread || selection.includes(*gap.thread));
}

std::string_view explain(bool isProbe, GapReason reason)
{
    switch (reason) {
    case GapReason::BufferFull:
        return isProbe ? "the program wrote faster than the recorder could store; a larger --buffer helps"
                       : "the kernel's buffer was full";
    case GapReason::OverLimit: return "the program passed a limit on nesting, threads or names";
    case GapReason::Damaged: return isProbe ? "the probe's memory was overwritten" : "events made no sense";
    case GapReason::NotANumber: return "a plot was given NaN or infinity";
    case GapReason::NotObserved: break;
    }
    return "nothing was watching";
}

} // namespace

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
    if (data.info().state == SessionState::Interrupted)
        notes.push_back(
            fmt::format("The recorder did not finish; the session ends at its last commit, after {}.", end));

    std::map<std::pair<bool, GapReason>, std::int64_t> losses;
    for (const Gap& gap : data.catalog().gaps) {
        if (concerns(gap, selection, basis))
            losses[{gap.source == Source::Probe, gap.reason}] += gap.lostEvents;
    }
    for (const auto& [kind, count] : losses) {
        const auto [isProbe, reason] = kind;
        const std::string what = isProbe ? "probe event" : "scheduler event";
        notes.push_back(fmt::format("{} {} lost: {}.",
                                    count > 0 ? countOf(count, what) : "Some " + what + "s",
                                    count == 1 ? "was" : "were", explain(isProbe, reason)));
    }
    return notes;
}

void addNotes(Table& table, const Snapshot& data, const Selection& selection, Role role,
              std::string_view absence)
{
    if (table.rows.empty() && (selection == Selection{} || data.tracksWith(role).empty()))
        table.notes.emplace_back(absence);
    else if (table.rows.empty())
        table.notes.push_back(
            fmt::format("Nothing matches the selection: {}.", describeScope(data, selection)));

    const bool isInstrumentation = role == Role::Zones || role == Role::Frames || role == Role::Plot ||
                                   role == Role::Messages || role == Role::Metrics || role == Role::Requests;
    const Basis basis = isInstrumentation        ? Basis::Instrumentation
                        : selection.picksSpans() ? Basis::Everything
                                                 : Basis::ThreadStates;
    std::ranges::move(caveats(data, selection, basis), std::back_inserter(table.notes));
}

} // namespace dwell
