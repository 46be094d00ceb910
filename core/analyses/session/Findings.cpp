#include "core/analyses/Analyses.h"
#include "core/analyses/Caveats.h"
#include "core/analyses/RowView.h"
#include "core/analyses/Scope.h"
#include "core/analyses/blame/BlameTables.h"
#include "core/analyses/misses/MissTables.h"
#include "core/analyses/power/FrequencyTables.h"
#include "core/analyses/ranks/RankTables.h"
#include "core/analyses/stacks/ProfileNotes.h"
#include "core/model/Imports.h"

#include <fmt/core.h>

#include <csignal>

namespace dwell {
namespace {

void describeRun(Table& findings, const Snapshot& data, const Table& summary)
{
    const RowView row{summary, 0};
    const bool isWhole = row.evidence() == Selection{.deadline = row.evidence().deadline};
    if (isImported(data.info()) && data.info().range.length() <= 1) // samples without times
        return;
    std::string sentence = fmt::format("The {} {} {}",
                                       !isWhole                  ? "selection"
                                       : isImported(data.info()) ? "trace"
                                                                 : "recording",
                                       isWhole ? "covers" : "lies within", row.text("duration_ns"));
    if (row.has("avg_cores_used")) {
        sentence += fmt::format(" and used {} of CPU time: {:.2f} cores on average", row.text("cpu_ns"),
                                row.number("avg_cores_used"));
    }
    if (row.has("peak_cores_used") && row.has("cores"))
        sentence += fmt::format(" and {:.2f} in the busiest 100 ms, of the machine's {}",
                                row.number("peak_cores_used"), row.text("cores"));
    addFinding(findings, "summary", sentence + ".", row.evidence());
    if (const int status = data.info().exitCode.value_or(0); status != 0)
        addFinding(findings, "summary",
                   fmt::format("The program ended with status {}{}.", status,
                               status == 128 + SIGTERM
                                   ? ", that of SIGTERM, which is also how Dwell stops a program"
                                   : ""),
                   row.evidence());
}

void describeThreads(Table& findings, const Snapshot& data, const Table& threads)
{
    const auto nameOf = [&](const RowView& row) {
        return describeThread(data, row.evidence().threads.front());
    };
    if (const auto busiest = largest(threads, "running_ns")) {
        const std::string subject =
            threads.rows.size() == 1
                ? "The thread " + nameOf(*busiest)
                : fmt::format("The busiest of {}, {},", countOf(std::ssize(threads.rows), "thread"),
                              nameOf(*busiest));
        addFinding(findings, "threads",
                   fmt::format("{} ran for {}, which is {} of its time.", subject,
                               busiest->text("running_ns"), busiest->text("utilization_percent")),
                   busiest->evidence());
    }
    const double waited = sumOf(threads, "runnable_ns");
    if (waited >= double(Millisecond) && waited >= 0.1 * sumOf(threads, "running_ns")) {
        const RowView worst = *largest(threads, "runnable_ns");
        addFinding(
            findings, "threads",
            fmt::format("Threads were ready but had to wait for a CPU for {} in all; {} waited longest, {}.",
                        formatDuration(waited), nameOf(worst), worst.text("runnable_ns")),
            worst.evidence());
    }
}

void describeZones(Table& findings, const Table& zones)
{
    if (const auto top = largest(zones, "self_ns")) {
        addFinding(findings, "zones",
                   fmt::format("Most time in zones went to {}: {} of self time ({:.0f}%) in {}.",
                               top->text("name"), top->text("self_ns"),
                               100 * top->number("self_ns") / sumOf(zones, "self_ns"),
                               countOf(std::int64_t(top->number("count")), "call")),
                   top->evidence());
    }
    const auto tail = bestRow(zones, [](const RowView& row) {
        const bool hasTail = row.number("count") >= 20 && row.number("max_ns") >= 3 * row.number("p50_ns");
        return hasTail ? row.number("max_ns") - row.number("p50_ns") : 0;
    });
    if (tail) {
        addFinding(findings, "zones",
                   fmt::format("{} has the longest tail: usually {}, {} at p99 and {} at worst.",
                               tail->text("name"), tail->text("p50_ns"), tail->text("p99_ns"),
                               tail->text("max_ns")),
                   tail->evidence());
    }
    if (const auto open = largest(zones, "unfinished")) {
        addFinding(findings, "zones",
                   fmt::format("{} did not finish, among them {}.",
                               countOf(std::int64_t(sumOf(zones, "unfinished")), "zone"), open->text("name")),
                   open->evidence());
    }
}

void describeFrames(Table& findings, const Table& frames)
{
    if (const auto row = largest(frames, "count")) {
        addFinding(findings, "frames",
                   fmt::format("{} of {} took {} at the median, {} at p99 and {} at worst.",
                               countOf(std::int64_t(row->number("count")), "frame"), row->text("name"),
                               row->text("p50_ns"), row->text("p99_ns"), row->text("max_ns")),
                   row->evidence());
    }
}

void describeRequests(Table& findings, const Table& requests)
{
    const auto isWhole = [](const RowView& row) { return row.isEmpty("step"); };
    if (const auto row = bestRow(
            requests, [&](const RowView& each) { return isWhole(each) ? each.number("max_ns") : 0; })) {
        addFinding(findings, "requests",
                   fmt::format("{} to {} with index {} took {} at the median, {} at p99 and {} at worst.",
                               countOf(std::int64_t(row->number("count")), "request"), row->text("name"),
                               row->text("index"), row->text("p50_ns"), row->text("p99_ns"),
                               row->text("max_ns")),
                   row->evidence());
    }
    if (const auto row = bestRow(
            requests, [&](const RowView& each) { return isWhole(each) ? each.number("unmatched") : 0; })) {
        addFinding(findings, "requests",
                   fmt::format("{} to {} lacked a beginning or an end.",
                               countOf(std::int64_t(row->number("unmatched")), "request"), row->text("name")),
                   row->evidence());
    }
}

void describeMachine(Table& findings, const Table& cpus)
{
    const auto worst = largest(cpus, "steal_percent");
    if (worst && worst->number("steal_percent") >= 5) {
        addFinding(
            findings, "cpus",
            fmt::format(
                "The hypervisor took {} of CPU {} for other guests, which stretches every time measured.",
                worst->text("steal_percent"), worst->text("cpu")),
            worst->evidence());
    }
}

} // namespace

Table findingsTable(const Snapshot& session, const Selection& selection, std::stop_token stop)
{
    const Snapshot data = session.withMemo();
    Table findings;
    findings.columns = {{"topic", "Topic", Unit::None, true}, {"finding", "Finding"}};
    // A deadline is what the user cares about most, and outliers are only one finding among others.
    const bool hasDeadline = selection.deadline || !data.info().deadlines.empty();
    if (hasDeadline)
        addMissFindings(findings, data, selection, stop);
    describeRun(findings, data, summaryTable(data, selection, stop));
    addImbalanceFinding(findings, data, selection, stop);
    describeFrames(findings, framesTable(data, selection, stop));
    describeZones(findings, zonesTable(data, selection, stop));
    describeRequests(findings, requestsTable(data, selection, stop));
    if (!hasDeadline)
        addMissFindings(findings, data, selection, stop);
    addStackFindings(findings, data, selection, stop);
    addIdleFinding(findings, data, selection, stop);
    addLockFindings(findings, data, selection, stop);
    describeThreads(findings, data, threadsTable(data, selection, stop));
    describeMachine(findings, cpusTable(data, selection, stop));
    describeFrequency(findings, data, selection, stop);
    findings.notes = caveats(data, selection, Basis::Everything);
    std::ranges::copy(data.info().notes, std::back_inserter(findings.notes));
    return findings;
}

} // namespace dwell
