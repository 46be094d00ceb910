#include "core/analyses/ranks/RankTables.h"

#include "core/analyses/Caveats.h"
#include "core/analyses/RowView.h"
#include "core/base/Error.h"
#include "core/base/Parallel.h"
#include "core/model/FunctionNames.h"
#include "core/model/Parts.h"
#include "core/operators/spans/SpanStatistics.h"
#include "core/operators/stacks/CallTree.h"
#include "core/operators/threads/ThreadTimes.h"

#include <fmt/core.h>

#include <mutex>

namespace dwell {
namespace {

struct Rank {
    const Part& part;
    Selection selection; // with its threads alone
    Nanos duration = 0;
    std::optional<ThreadTimes> times; // of them all
};

// Those that have a selected thread.
std::vector<Rank> ranksIn(const Snapshot& data, const Selection& selection, const std::vector<Part>& parts,
                          const std::stop_token& stop)
{
    std::vector<std::vector<ThreadId>> threads(parts.size());
    for (std::size_t index = 0; const Thread& thread : data.catalog().threads) {
        if (const auto id = ThreadId(index++); selection.includes(id))
            threads[partOf(parts, thread.process)].push_back(id);
    }
    std::vector<std::optional<ThreadTimes>> sums(parts.size());
    for (const ThreadTimes& times : threadTimes(data, selection, stop)) {
        if (!times.isKnown || (times.unknown == times.total && times.total > 0))
            continue;
        auto& sum = sums[partOf(parts, data.thread(times.thread).process)];
        sum = sum.value_or(ThreadTimes{});
        sum->running += times.running;
        sum->runnable += times.runnable;
    }
    std::vector<Rank> ranks;
    for (std::size_t place = 0; place < parts.size(); ++place) {
        if (threads[place].empty())
            continue;
        const Nanos duration = parts[place].range.clippedTo(selection.rangeOrAll()).length();
        ranks.push_back({parts[place], selection, duration, sums[place]});
        ranks.back().selection.threads = std::move(threads[place]);
    }
    return ranks;
}

Cell rankCell(std::optional<int> number)
{
    return number ? Cell{std::int64_t{*number}} : Cell{};
}

Cell rankCell(const std::string& text)
{
    return text.empty() ? Cell{} : Cell{text};
}

// How one figure is spread over the ranks. Those that never add to it had none of it.
struct Spread {
    double sum = 0;
    Nanos least = Forever;
    Nanos most = -1;
    std::size_t busiest = 0;
    std::size_t count = 0;

    void add(std::size_t rank, Nanos time)
    {
        sum += double(time);
        least = std::min(least, time);
        if (time > most || (time == most && rank < busiest))
            std::tie(most, busiest) = std::pair{time, rank};
        ++count;
    }
};

class ImbalanceRows {
public:
    ImbalanceRows(Table& table, const std::vector<Rank>& ranks) : m_table{table}, m_ranks{ranks} {}

    // `rankCount` is how many are known to have had this much, or none.
    Selection& add(const char* kind, Cell name, const Spread& spread, std::size_t rankCount,
                   const std::string& module = {})
    {
        const double mean = spread.sum / double(rankCount);
        const Rank& busiest = m_ranks[spread.busiest];
        m_table.rows.push_back(
            {{kind, std::move(name), std::int64_t(rankCount), spread.count < rankCount ? 0 : spread.least,
              mean, spread.most, double(spread.most) - mean,
              mean > 0 ? Cell{100 * (double(spread.most) / mean - 1)} : Cell{}, rankCell(busiest.part.rank),
              describe(busiest.part), rankCell(module)},
             busiest.selection});
        return m_table.rows.back().evidence;
    }

    void addWholes()
    {
        Spread durations;
        Spread running;
        for (std::size_t place = 0; place < m_ranks.size(); ++place) {
            durations.add(place, m_ranks[place].duration);
            if (m_ranks[place].times)
                running.add(place, m_ranks[place].times->running);
        }
        add("duration", {}, durations, durations.count);
        if (running.count > 0)
            add("cpu", {}, running, running.count);
    }

    void addZones(const Snapshot& data, const std::stop_token& stop)
    {
        std::vector<Spread> zones(data.catalog().names.size());
        for (std::size_t place = 0; place < m_ranks.size(); ++place) {
            for (const SpanStatistics& each :
                 spanStatistics(data, m_ranks[place].selection, Role::Zones, stop))
                zones[indexOf(each.name) < zones.size() ? indexOf(each.name) : 0].add(place, each.totalTime);
        }
        for (std::size_t id = 0; const Spread& spread : zones) {
            if (const auto name = NameId(id++); spread.count > 0)
                add("zone", data.name(name), spread, m_ranks.size()).zone = name;
        }
    }

    void addFunctions(const Snapshot& data, const std::stop_token& stop)
    {
        if (countedBySamples(data) != NameId::None)
            return;
        const auto table = data.stacks();
        std::vector<Spread> functions(table->functions.size());
        std::size_t sampledCount = 0;
        std::mutex mutex;
        parallelFor(m_ranks.size(), [&](std::size_t place, std::size_t) {
            const StackCosts costs = cpuCosts(data, m_ranks[place].selection, Grouping::Together, stop);
            const std::vector<SelfAndTotal> sums = sumByCode(foldStacks(costs, stop), functions.size(), stop);
            const std::lock_guard lock{mutex};
            sampledCount += costs.stacks.empty() ? 0 : 1;
            for (std::size_t id = 0; id < sums.size(); ++id) {
                if (sums[id].total.weight > 0)
                    functions[id].add(place, sums[id].total.weight);
            }
        });
        for (std::size_t id = 0; const Spread& spread : functions) {
            if (const auto function = FunctionId(id++); spread.count > 0 && !isStartUp(*table, function))
                add("function", (*table)[function].name, spread, sampledCount, moduleNameOf(*table, function))
                    .function = function;
        }
    }

private:
    Table& m_table;
    const std::vector<Rank>& m_ranks;
};

} // namespace

Table ranksTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table;
    table.columns = {{"rank", "Rank", Unit::None, true},
                     {"host", "Host", Unit::None, true},
                     {"start_ns", "Start", Unit::Nanoseconds},
                     {"duration_ns", "Duration", Unit::Nanoseconds},
                     {"cpu_ns", "CPU time", Unit::Nanoseconds},
                     {"runnable_ns", "Runnable", Unit::Nanoseconds},
                     {"imbalance_percent", "CPU above the mean", Unit::Percent},
                     {"threads", "Threads", Unit::Count},
                     {"exit_code", "Exit code"},
                     {"clock_shift_ns", "Clock shift", Unit::Nanoseconds, false, false},
                     {"uncertainty_ns", "Clock uncertainty", Unit::Nanoseconds},
                     {"first_cpu", "First CPU"},
                     {"session", "Session"}};
    const std::vector<Part> parts = partsOf(data.info());
    const std::vector<Rank> ranks = ranksIn(data, selection, parts, stop);
    Spread running;
    for (const Rank& rank : ranks) {
        if (rank.times)
            running.add(0, rank.times->running);
    }
    for (const auto& [part, evidence, duration, times] : ranks) {
        const bool hasMean = times && running.sum > 0;
        table.rows.push_back(
            {{rankCell(part.rank), rankCell(part.host), part.range.begin - data.range().begin, duration,
              times ? Cell{times->running} : Cell{}, times ? Cell{times->runnable} : Cell{},
              hasMean ? Cell{100 * (double(times->running) * double(running.count) / running.sum - 1)}
                      : Cell{},
              std::int64_t(evidence.threads.size()), rankCell(part.exitCode), part.shift,
              toCell(uncertaintyBetween(parts.front(), part)), std::int64_t{part.firstCpu},
              rankCell(part.session)},
             evidence});
    }
    if (isMerged(data.info()) && !data.info().notes.empty())
        table.notes.push_back(data.info().notes.front());
    addNotes(table, data, selection, Role::Running, "This session has no threads.");
    return table;
}

Table imbalanceTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table;
    table.columns = {{"kind", "Of", Unit::None, true},
                     {"name", "Name", Unit::None, true},
                     {"ranks", "Ranks", Unit::Count},
                     {"min_ns", "Least", Unit::Nanoseconds},
                     {"mean_ns", "Mean", Unit::Nanoseconds},
                     {"max_ns", "Most", Unit::Nanoseconds},
                     {"excess_ns", "Most less mean", Unit::Nanoseconds},
                     {"imbalance_percent", "Imbalance", Unit::Percent},
                     {"max_rank", "Rank", Unit::None, false, false},
                     {"max_in", "Most in"},
                     {"module", "Module", Unit::None, true}};
    const std::vector<Part> parts = partsOf(data.info());
    const std::vector<Rank> ranks = ranksIn(data, selection, parts, stop);
    if (ranks.size() < 2) {
        table.notes.emplace_back(
            parts.size() < 2 ? "Imbalance needs several ranks; join their sessions with 'dwell merge'."
                             : "The selection holds fewer than two ranks.");
        return table;
    }
    ImbalanceRows rows{table, ranks};
    const auto sortFrom = [&table](std::size_t first) {
        std::ranges::stable_sort(
            std::span{table.rows}.subspan(first), std::greater{},
            [column = table.columnOf("excess_ns")](const Row& row) { return numberIn(row.cells[column]); });
        return table.rows.size();
    };
    rows.addWholes();
    const std::size_t firstZone = table.rows.size();
    rows.addZones(data, stop);
    const std::size_t firstFunction = sortFrom(firstZone);
    rows.addFunctions(data, stop);
    sortFrom(firstFunction);
    table.notes = caveats(data, selection, Basis::Everything);
    return table;
}

void addRankColumns(Table& table, const Snapshot& data, std::span<const ThreadId> threads)
{
    if (!isMerged(data.info()))
        return;
    const std::vector<Part> parts = partsOf(data.info());
    table.columns.insert(table.columns.end(), {{"rank", "Rank", Unit::None, true}, {"host", "Host"}});
    for (std::size_t row = 0; row < threads.size(); ++row) {
        const Part& part = parts[partOf(parts, data.thread(threads[row]).process)];
        table.rows[row].cells.insert(table.rows[row].cells.end(), {rankCell(part.rank), rankCell(part.host)});
    }
}

void addImbalanceFinding(Table& findings, const Snapshot& data, const Selection& selection,
                         const std::stop_token& stop)
{
    if (!isMerged(data.info()))
        return;
    // Zones come first, then functions. Ranks that wait often spin, which evens out their CPU time.
    const Table table = imbalanceTable(data, selection, stop);
    for (const char* kind : {"zone", "function", "cpu"}) {
        const auto found =
            std::ranges::find(table.rows, Cell{kind}, [](const Row& row) { return row.cells.front(); });
        if (found == table.rows.end())
            continue;
        const RowView row{table, std::size_t(found - table.rows.begin())};
        if (!row.has("imbalance_percent"))
            continue;
        const std::string subject =
            found->cells[1] == Cell{}
                ? "on the CPU"
                : fmt::format("in the {} {}", kind,
                              row.evidence().zone ? row.text("name") : shortNameOf(row.text("name")));
        return addFinding(
            findings, "imbalance",
            fmt::format("Of {} ranks, {} spent the most time {}: {}, which is {} above the mean.",
                        row.text("ranks"), row.text("max_in"), subject, row.text("max_ns"),
                        row.text("imbalance_percent")),
            selection);
    }
}

} // namespace dwell
