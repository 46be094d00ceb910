#include "core/analyses/misses/MissTables.h"

#include "core/analyses/Caveats.h"
#include "core/analyses/RowView.h"
#include "core/analyses/Scope.h"
#include "core/analyses/misses/MissWords.h"
#include "core/base/Text.h"
#include "core/operators/spans/Lateness.h"

#include <fmt/core.h>

#include <set>

namespace dwell {
namespace {

// Findings must come quickly, and the worst are enough to rank causes.
constexpr std::size_t MostMissesInFindings = 20'000;
constexpr std::size_t MostOutliersInFindings = 1000;
constexpr std::size_t MostCausesInFindings = 3;

Cell textCell(std::string text)
{
    return text.empty() ? Cell{} : Cell{std::move(text)};
}

// Picks that one span.
Selection evidenceFor(const Snapshot& data, const Miss& miss)
{
    const Event& event = miss.late.span.event;
    Selection evidence{.range = miss.window(), .zone = event.name};
    if (const std::optional<ThreadId> thread = data.track(data.lane(miss.late.span.lane).track).thread)
        evidence.threads = {*thread};
    evidence.durations = {event.duration(), event.duration() + 1};
    return evidence;
}

// The incidents with one cause and culprit.
struct CommonCause {
    const Miss* worst = nullptr; // of the misses that began them
    std::int64_t incidents = 0;
    std::int64_t misses = 0;
    std::int64_t knockOns = 0;
    Nanos lateness = 0;
};

std::vector<CommonCause> rankCauses(const Snapshot& data, const Misses& found)
{
    std::vector<CommonCause> causes;
    std::map<std::pair<Cause, std::string>, std::size_t> places;
    std::vector<std::size_t> placeOfIncident(found.incidentCount);
    for (const Miss& miss : found.misses) {
        if (&miss == &found.misses[miss.root]) {
            const std::string culprit = culpritOf(data, miss, Naming::Lasting);
            const auto [entry, isNew] = places.try_emplace(
                {miss.cause, culprit.empty() ? storyOf(data, miss) : culprit}, causes.size());
            CommonCause& cause = isNew ? causes.emplace_back(CommonCause{&miss}) : causes[entry->second];
            placeOfIncident[miss.incident] = entry->second;
            ++cause.incidents;
            if (miss.late.lateness() > cause.worst->late.lateness())
                cause.worst = &miss;
        }
        CommonCause& cause = causes[placeOfIncident[miss.incident]];
        ++cause.misses;
        cause.knockOns += miss.cause == Cause::KnockOn ? 1 : 0;
        cause.lateness += miss.late.lateness();
    }
    std::ranges::stable_sort(causes, std::greater{},
                             [](const CommonCause& each) { return std::pair{each.misses, each.lateness}; });
    return causes;
}

// The spans that have a deadline, by name.
struct Tally {
    NameId name = NameId::None;
    std::int64_t count = 0;
    Nanos longest = 0;
    Deadline deadline;
    Role role = Role::Zones;
};

std::vector<Tally> talliesOf(const Snapshot& data, const Misses& found, const std::stop_token& stop)
{
    std::set<NameId> late;
    for (const Miss& miss : found.misses)
        late.insert(miss.late.span.event.name);
    std::vector<Tally> tallies;
    for (const Role role : SpanRoles) {
        for (const SpanStatistics& spans : statisticsOf(data, found.selection, role, stop)) {
            const Deadline* deadline = deadlineOf(data, found.selection, spans.name);
            if (deadline != nullptr && !spans.distribution.isEmpty() &&
                (late.empty() || late.contains(spans.name)))
                tallies.push_back(
                    {spans.name, spans.distribution.count(), spans.distribution.max(), *deadline, role});
        }
    }
    return tallies;
}

std::string describeTallies(const Snapshot& data, std::span<const Tally> tallies)
{
    std::int64_t count = 0;
    for (const Tally& each : tallies)
        count += each.count;
    if (tallies.size() > 1)
        return countOf(count, "span") + " with a deadline";
    const Role role = tallies.front().role;
    return countOf(count,
                   toPrintable(data.name(tallies.front().name)) + (role == Role::Zones    ? " zone"
                                                                   : role == Role::Frames ? " frame"
                                                                                          : " request"));
}

std::string describePunctuality(const Snapshot& data, std::span<const Tally> tallies)
{
    if (tallies.empty())
        return "No finished zone, frame or request here has a deadline.";
    const Tally& closest = *std::ranges::max_element(
        tallies, {}, [](const Tally& each) { return double(each.longest) / double(each.deadline.limit); });
    return fmt::format("None of {} was late. The longest{} took {}, with a deadline of {}.",
                       describeTallies(data, tallies),
                       tallies.size() == 1 ? "" : " " + toPrintable(data.name(closest.name)),
                       formatDuration(double(closest.longest)), describe(closest.deadline));
}

std::string describeAbsence(const Snapshot& data, const Misses& found, const std::stop_token& stop)
{
    if (std::ranges::all_of(SpanRoles, [&](Role role) { return data.tracksWith(role).empty(); }))
        return "This program has no zones, frames or requests, so nothing can be late. Mark its work with "
               "DWELL_ZONE(\"name\").";
    if (found.areOutliers)
        return found.selection.deadline ? "No deadline is set, and no span lies beyond the p99 of its name."
                                        : "No deadline is set, and nothing here repeats often enough to have "
                                          "outliers. Set one in the window's Deadline field, or with "
                                          "--deadline or DWELL_DEADLINE.";
    return found.unexplained > 0 ? "The late spans here were dropped."
                                 : describePunctuality(data, talliesOf(data, found, stop));
}

void addNotesOn(Table& table, const Snapshot& data, const Selection& selection, const Misses& found,
                const std::stop_token& stop)
{
    if (table.rows.empty())
        table.notes.push_back(describeAbsence(data, found, stop));
    std::ranges::move(notesOn(data, selection, found), std::back_inserter(table.notes));
}

} // namespace

std::vector<std::string> notesOn(const Snapshot& data, const Selection& selection, const Misses& found)
{
    std::vector<std::string> notes;
    if (found.areOutliers && !found.misses.empty())
        notes.push_back(fmt::format("No deadline is set, so these are the spans of {} beyond its p99 of {}.",
                                    toPrintable(data.name(*found.selection.zone)),
                                    formatDuration(double(found.selection.deadline->limit))));
    if (found.unexplained > 0)
        notes.push_back(fmt::format("{} more {} late, but {}.", formatCount(found.unexplained),
                                    found.unexplained == 1 ? "was" : "were",
                                    data.catalog().dropped.empty() ? "only the worst are explained"
                                                                   : "their detail was dropped"));
    if (found.lacksTypical || (found.unexplained > 0 && !data.catalog().dropped.empty()))
        notes.emplace_back("Old detail was dropped, so typical spans come from what was kept.");
    if (std::ranges::any_of(found.misses, [](const Miss& miss) { return !miss.typical; }))
        notes.emplace_back("Where no span was on time, the cause is what took longest, and not what grew.");
    std::set<Doubt> doubts;
    for (const Miss& miss : found.misses)
        doubts.insert(miss.doubt == Doubt::MaybeQueued ? Doubt::NoWaker : miss.doubt);
    for (const Doubt doubt : doubts) {
        if (std::string remedy = remedyFor(data, doubt); !remedy.empty())
            notes.push_back(std::move(remedy));
    }
    std::ranges::move(caveats(data, selection, Basis::Everything), std::back_inserter(notes));
    return notes;
}

Table missesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    const auto forScripts = [](const char* key, const char* title, Unit unit) {
        return Column{key, title, unit, false, false};
    };
    Table table{{{"name", "Span"},
                 {"incident", "Incident"},
                 {"start_ns", "Start", Unit::Nanoseconds},
                 {"duration_ns", "Duration", Unit::Nanoseconds},
                 {"running_ns", "Running", Unit::Nanoseconds},
                 {"runnable_ns", "Runnable", Unit::Nanoseconds},
                 {"blocked_ns", "Blocked", Unit::Nanoseconds},
                 {"unknown_ns", "Unknown", Unit::Nanoseconds},
                 {"cause", "Cause"},
                 {"culprit", "Culprit"},
                 {"place", "Where"},
                 {"evidence", "Evidence"},
                 forScripts("tid", "TID", Unit::None),
                 forScripts("late_ns", "Late by", Unit::Nanoseconds),
                 forScripts("delay_ns", "Started late by", Unit::Nanoseconds),
                 forScripts("extra_ns", "Added by the cause", Unit::Nanoseconds),
                 forScripts("samples", "Samples", Unit::Count),
                 forScripts("typical_ns", "Typical duration", Unit::Nanoseconds),
                 forScripts("typical_running_ns", "Typically running", Unit::Nanoseconds),
                 forScripts("typical_runnable_ns", "Typically runnable", Unit::Nanoseconds),
                 forScripts("typical_blocked_ns", "Typically blocked", Unit::Nanoseconds),
                 forScripts("typical_unknown_ns", "Typically unknown", Unit::Nanoseconds)}};
    const Misses found = explainMisses(data, selection, MostLateSpans, stop);
    const Nanos origin = data.range().begin;
    for (const Miss& miss : found.misses) {
        const Miss& root = found.misses[miss.root];
        const Miss& blamed = miss.cause == Cause::KnockOn ? root : miss;
        const StateSplit& split = miss.split;
        Row row{{data.name(miss.late.span.event.name), std::int64_t(miss.incident + 1),
                 miss.late.release - origin, split.total(), split.running, split.runnable, split.blocked,
                 split.unknown, wordFor(miss.cause), textCell(culpritOf(data, blamed, Naming::Exact)),
                 textCell(placeOf(data, miss)), textCell(evidenceOf(miss)),
                 miss.own.thread ? Cell{std::int64_t{data.thread(*miss.own.thread).tid}} : Cell{},
                 miss.late.lateness(), miss.late.span.event.start - miss.late.release, miss.extra,
                 miss.own.samples + miss.other.samples},
                evidenceFor(data, miss),
                &miss == &root ? 0 : 1};
        if (const std::optional<StateSplit>& usual = miss.typical)
            row.cells.insert(row.cells.end(), {usual->total(), usual->running, usual->runnable,
                                               usual->blocked, usual->unknown});
        row.cells.resize(table.columns.size());
        table.rows.push_back(std::move(row));
    }
    std::ranges::stable_sort(table.rows, {},
                             [](const Row& row) { return std::get<std::int64_t>(row.cells[1]); });
    if (std::ranges::all_of(
            found.misses,
            [&](const Miss& miss) { return miss.typical && miss.typical == found.misses.front().typical; }) &&
        !found.misses.empty()) {
        const StateSplit& usual = *found.misses.front().typical;
        const auto text = [](Nanos time) { return formatDuration(double(time)); };
        table.notes.push_back(
            fmt::format("A typical span takes {}: {} running, {} runnable, {} blocked and {} unknown.",
                        text(usual.total()), text(usual.running), text(usual.runnable), text(usual.blocked),
                        text(usual.unknown)));
    }
    addNotesOn(table, data, selection, found, stop);
    return table;
}

Table causesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table{{{"cause", "Cause", Unit::None, true},
                 {"culprit", "Culprit", Unit::None, true},
                 {"misses", "Misses", Unit::Count},
                 {"incidents", "Incidents", Unit::Count},
                 {"late_ns", "Late by, in all", Unit::Nanoseconds},
                 {"max_late_ns", "At worst", Unit::Nanoseconds},
                 {"functions", "Running at the worst", Unit::None, false, false}}};
    const Misses found = explainMisses(data, selection, MostLateSpans, stop);
    for (const CommonCause& each : rankCauses(data, found)) {
        const std::string culprit = culpritOf(data, *each.worst, Naming::Lasting);
        const std::string place = placeOf(data, *each.worst);
        table.rows.push_back(
            {{wordFor(each.worst->cause),
              each.worst->cause == Cause::Unknown && !place.empty() ? "(" + place + ")" : textCell(culprit),
              each.misses, each.incidents, each.lateness, each.worst->late.lateness(),
              textCell(culpritsFunctionsOf(data, *each.worst))},
             evidenceFor(data, *each.worst)});
    }
    addNotesOn(table, data, selection, found, stop);
    return table;
}

void addMissFindings(Table& findings, const Snapshot& data, const Selection& selection,
                     const std::stop_token& stop)
{
    const bool hasDeadline = shortestLate(data, selection) != Forever;
    const Misses found =
        explainMisses(data, selection, hasDeadline ? MostMissesInFindings : MostOutliersInFindings, stop);
    const std::int64_t count = std::ssize(found.misses) + found.unexplained;
    if (count == 0 && !hasDeadline)
        return;
    const std::vector<Tally> tallies = talliesOf(data, found, stop);
    if (count == 0 || tallies.empty())
        return addFinding(findings, "misses", describePunctuality(data, tallies), selection);
    // Every distribution has a last percent, which is no news unless it is far out.
    if (!hasDeadline && tallies.front().longest < 2 * tallies.front().deadline.limit)
        return;

    const std::string limit =
        hasDeadline ? tallies.size() == 1 ? " for a deadline of " + describe(tallies.front().deadline) : ""
                    : " the p99 of " + describe(tallies.front().deadline);
    addFinding(findings, "misses",
               fmt::format("{} of {} {}{}{}.", formatCount(count), describeTallies(data, tallies),
                           !hasDeadline ? "took longer than"
                           : count == 1 ? "was late"
                                        : "were late",
                           limit,
                           found.unexplained == 0
                               ? ", in " + countOf(std::int64_t(found.incidentCount), "incident")
                           : found.misses.empty()
                               ? ""
                               : "; " + formatCount(std::ssize(found.misses)) + " of them are explained"),
               selection);
    const std::vector<CommonCause> causes = rankCauses(data, found);
    for (const CommonCause& each :
         std::span{causes}.first(std::min(causes.size(), hasDeadline ? MostCausesInFindings : 1))) {
        addFinding(findings, "causes",
                   fmt::format("{} of them {}{}.", formatCount(each.misses - each.knockOns),
                               storyOf(data, *each.worst),
                               each.knockOns > 0
                                   ? fmt::format(", which made {} more late", formatCount(each.knockOns))
                                   : ""),
                   evidenceFor(data, *each.worst));
    }
}

} // namespace dwell
