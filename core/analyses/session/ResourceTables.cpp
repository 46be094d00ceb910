#include "core/analyses/Analyses.h"
#include "core/analyses/Caveats.h"
#include "core/base/Error.h"
#include "core/lanes/LaneQueries.h"
#include "core/operators/Rate.h"
#include "core/operators/threads/CpuRuns.h"
#include "core/operators/threads/ThreadTimes.h"

#include <cmath>

namespace dwell {
namespace {

// The level that holds at the range's start counts too.
Cell peakLevel(const Snapshot& data, TrackId track, TimeRange range)
{
    const LaneId lane = data.lanesOf(track).front();
    const Summary inside = totalIn(data, lane, range);
    std::optional<double> peak = inside.count > 0 ? std::optional{inside.max} : std::nullopt;
    if (const std::int64_t next = firstStartingFrom(data, lane, range.begin + 1); next > 0)
        peak = std::max(peak.value_or(0), toLevel(eventAt(data, lane, next - 1).value));
    return peak ? Cell{std::int64_t{std::llround(*peak)}} : Cell{};
}

Cell figureOf(const Snapshot& data, ProcessId process, Role role, TimeRange range)
{
    std::optional<std::int64_t> sum;
    for (const TrackId track : data.tracksOf(process)) {
        if (data.track(track).role != role)
            continue;
        if (data.track(track).shape == Shape::Levels)
            return peakLevel(data, track, range);
        sum = sum.value_or(0) + std::llround(amountIn(data, track, range));
    }
    return toCell(sum);
}

} // namespace

Table processesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    static constexpr std::pair<const char*, Role> Figures[] = {
        {"cpu_ns", Role::ProcessCpu},
        {"peak_memory_bytes", Role::Memory},
        {"minor_faults", Role::MinorFaults},
        {"major_faults", Role::MajorFaults},
        {"read_bytes", Role::ReadBytes},
        {"written_bytes", Role::WrittenBytes},
        {"voluntary_switches", Role::VoluntarySwitches},
        {"involuntary_switches", Role::InvoluntarySwitches}};
    Table table;
    table.columns = {
        {"pid", "PID"}, {"name", "Process", Unit::None, true}, {"threads", "Threads", Unit::Count}};
    for (const auto& [key, role] : Figures)
        table.columns.push_back(
            {key, role == Role::Memory ? "Peak memory" : std::string{titleOf(role)}, unitOf(role)});
    table.columns.push_back({"command", "Command"});

    const TimeRange range = selection.rangeOrAll();
    std::map<ProcessId, std::vector<ThreadId>> threads;
    for (std::size_t index = 0; index < data.catalog().threads.size(); ++index) {
        if (range.overlaps(data.lifetime(ThreadId(index))))
            threads[data.thread(ThreadId(index)).process].push_back(ThreadId(index));
    }
    for (const auto& [id, own] : threads) {
        throwIfStopped(stop);
        if (std::ranges::none_of(own, [&](ThreadId thread) { return selection.includes(thread); }))
            continue;
        const Process& process = data.process(id);
        const auto ifKnown = [](const std::string& text) { return text.empty() ? Cell{} : Cell{text}; };
        Row row{{std::int64_t{process.pid}, ifKnown(process.name), std::int64_t{std::ssize(own)}},
                {.range = selection.range, .threads = own}};
        for (const auto& [key, role] : Figures)
            row.cells.push_back(figureOf(data, id, role, range));
        row.cells.push_back(ifKnown(process.command));
        // Switch records also see what a process did after it was last polled.
        Nanos inThreads = 0;
        for (const ThreadId thread : own)
            inThreads += threadTimesIn(data, thread, range).running;
        if (Cell& cpu = row.cells[table.columnOf("cpu_ns")]; double(inThreads) > numberIn(cpu).value_or(0))
            cpu = inThreads;
        table.rows.push_back(std::move(row));
    }
    const std::size_t cpu = table.columnOf("cpu_ns");
    std::ranges::stable_sort(table.rows, std::greater{},
                             [cpu](const Row& row) { return numberIn(row.cells[cpu]); });
    addNotes(table, data, selection, Role::ProcessCpu, "This session has no processes.");
    return table;
}

Table cpusTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table;
    table.columns = {{"cpu", "CPU", Unit::None, true},
                     {"load_percent", "Load", Unit::Percent},
                     {"steal_percent", "Steal", Unit::Percent}};
    const TimeRange range = data.range().clippedTo(selection.rangeOrAll());
    const bool isTooShort = cpuRunTracks(data).empty() && range.length() < 100 * Millisecond;
    if (isTooShort)
        table.notes.emplace_back("The kernel counts a CPU's time in steps of 10 ms, so its load over less "
                                 "than 100 ms is unknown.");
    std::map<int, Row> rows;
    for (const Role role : {Role::CpuBusy, Role::CpuSteal}) {
        for (const TrackId track : data.tracksWith(role)) {
            throwIfStopped(stop);
            const int cpu = data.track(track).cpu.value_or(-1);
            Row& row = rows.try_emplace(cpu, Row{{std::int64_t{cpu}, {}, {}}, selection}).first->second;
            if (!isTooShort && !range.isEmpty())
                row.cells[role == Role::CpuBusy ? 1 : 2] =
                    100 * amountIn(data, track, range) / double(range.length());
        }
    }
    for (auto& [cpu, row] : rows)
        table.rows.push_back(std::move(row));
    addNotes(table, data, selection, Role::CpuBusy, "This session has no figures for the machine's CPUs.");
    return table;
}

} // namespace dwell
