#include "core/analyses/power/FrequencyTables.h"

#include "core/analyses/power/FrequencyNotes.h"
#include "core/analyses/power/MachineCells.h"
#include "core/operators/series/RunningFrequency.h"

#include <mutex>

namespace dwell {
namespace {

// A chart says in its scope that the domains are guessed, and may end up where the remedy means nothing.
std::vector<std::string> notesOfTable(const Snapshot& data, const Selection& selection,
                                      const FrequencyProfile& profile)
{
    std::vector<std::string> notes = profileNotes(data, selection, profile, Depth::WithActivity);
    if (!profile.domains.empty() && domainsOf(data.info()).origin == DomainOrigin::Guessed)
        notes.emplace_back(
            "The domains are a guess, from which CPUs went through the same frequencies. Correct "
            "them in the Frequency view, or with 'dwell import --domain'.");
    return notes;
}

std::vector<Column> scopeColumnsAnd(std::initializer_list<Column> others)
{
    std::vector<Column> columns{{"scope", "Scope", Unit::None, true}, {"cpus", "CPUs", Unit::None, true}};
    columns.insert(columns.end(), others);
    return columns;
}

// Calls visit(scope, residency), for domains first.
template <typename Visit>
void forEachScope(const FrequencyProfile& profile, Visit visit)
{
    for (const CpuResidency& domain : profile.domains)
        visit("domain", domain);
    for (const CpuResidency& cpu : profile.cpus)
        visit("cpu", cpu);
}

Table residencyInBins(const Snapshot& data, const Selection& selection, std::optional<std::size_t> mostBins,
                      const std::stop_token& stop)
{
    Table table;
    table.columns = scopeColumnsAnd({{"khz", "Frequency", Unit::Kilohertz, true},
                                     {"total_ns", "Total", Unit::Nanoseconds},
                                     {"active_ns", "Active", Unit::Nanoseconds},
                                     {"total_percent", "Of total", Unit::Percent},
                                     {"active_percent", "Of active", Unit::Percent}});
    if (mostBins)
        table.columns.push_back({"width_khz", "Bin width", Unit::Kilohertz});
    const FrequencyProfile profile = frequencyProfile(data, selection, Depth::WithActivity, stop);
    forEachScope(profile, [&](const char* scope, const CpuResidency& exact) {
        const double width = mostBins ? binWidthFor(exact, *mostBins) : 0;
        const CpuResidency residency = binned(exact, width);
        const Nanos allTotal = residency.total.known();
        const Nanos allActive = residency.active.known();
        for (const auto& [khz, total] : residency.total.byLevel) {
            const std::optional<Nanos> active = residency.activeAt(khz);
            Row row{{scope, formatCpuList(residency.cpus), std::int64_t(khz), total, toCell(active),
                     percentCell(total, allTotal), active ? percentCell(*active, allActive) : Cell{}},
                    selection};
            if (mostBins)
                row.cells.emplace_back(std::int64_t(width));
            table.rows.push_back(std::move(row));
        }
    });
    table.notes = notesOfTable(data, selection, profile);
    addMachineNotes(table, data, selection, explainNoResidency(data, selection));
    return table;
}

} // namespace

Table residencyTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return residencyInBins(data, selection, std::nullopt, stop);
}

Table residencyBinsTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return residencyInBins(data, selection, MostFrequencyBins, stop);
}

Table frequencyTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table;
    table.columns = scopeColumnsAnd({{"avg_khz", "Average", Unit::Kilohertz},
                                     {"active_avg_khz", "While active", Unit::Kilohertz},
                                     {"min_khz", "Lowest", Unit::Kilohertz},
                                     {"max_khz", "Highest", Unit::Kilohertz},
                                     {"active_ns", "Active", Unit::Nanoseconds},
                                     {"unknown_ns", "Unknown", Unit::Nanoseconds},
                                     {"idle_unknown_ns", "Idle unknown", Unit::Nanoseconds},
                                     {"transitions", "Transitions", Unit::Count},
                                     {"coherent", "Coherent"},
                                     {"governor", "Governor"},
                                     {"source", "Source"}});
    const FrequencyProfile profile = frequencyProfile(data, selection, Depth::WithActivity, stop);
    const std::map<int, TrackId> governors = tracksByCpu(data, Role::Governor);
    std::map<int, std::string> governorOf;
    forEachScope(profile, [&](std::string_view scope, const CpuResidency& each) {
        // Domains come first, and their CPUs share what they have.
        if (!governorOf.contains(each.cpus.front())) {
            const std::string names = describeGovernors(data, governors, each.cpus, profile.window);
            for (const int cpu : each.cpus)
                governorOf[cpu] = names;
        }
        if (picksRunning(selection) && each.total == LevelTimes{})
            return;
        const std::string& governor = governorOf[each.cpus.front()];
        table.rows.push_back(
            {{std::string{scope}, formatCpuList(each.cpus), toCell(each.total.average()),
              toCell(each.active.known() > 0 ? each.active.average() : std::nullopt), lowestCell(each.total),
              highestCell(each.total),
              each.activity == ActivityMethod::None ? Cell{} : Cell{each.active.known()}, each.total.unknown,
              each.activity == ActivityMethod::IdleEvents ? Cell{each.activityUnknown} : Cell{},
              each.transitionCount(), scope == "domain" ? Cell{each.isCoherent} : Cell{},
              governor.empty() ? Cell{} : Cell{governor}, describeMethod(data, each.method)},
             selection});
    });
    table.notes = notesOfTable(data, selection, profile);
    addMachineNotes(table, data, selection, explainNoResidency(data, selection));
    return table;
}

Table threadFrequencyTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    std::map<ThreadId, LevelTimes> byThread;
    std::mutex results;
    const auto addThread = [&](ThreadId thread, const std::map<int, LevelTimes>& byCpu) {
        const std::scoped_lock lock{results};
        for (const auto& [cpu, times] : byCpu)
            byThread[thread].add(times);
    };
    if (!data.tracksWith(Role::Frequency).empty())
        forEachRunningFrequency(data, selection, stop, addThread);

    Table table;
    table.columns = {{"name", "Thread", Unit::None, true},         {"tid", "TID"},
                     {"running_ns", "Running", Unit::Nanoseconds}, {"avg_khz", "Average", Unit::Kilohertz},
                     {"min_khz", "Lowest", Unit::Kilohertz},       {"max_khz", "Highest", Unit::Kilohertz},
                     {"unknown_ns", "Unknown", Unit::Nanoseconds}};
    Selection evidence = selection;
    for (const auto& [id, times] : byThread) {
        evidence.threads = {id};
        table.rows.push_back(
            {{data.thread(id).name(), std::int64_t{data.thread(id).tid}, times.known() + times.unknown,
              toCell(times.average()), lowestCell(times), highestCell(times), times.unknown},
             evidence});
    }
    const std::size_t running = table.columnOf("running_ns");
    std::ranges::stable_sort(table.rows, std::greater{},
                             [running](const Row& row) { return numberIn(row.cells[running]); });

    const Selection range{.range = selection.range};
    if (std::ranges::any_of(frequencyProfile(data, range, Depth::Totals, stop).cpus,
                            [](const CpuResidency& cpu) { return cpu.method != FrequencyMethod::Events; }))
        table.notes.emplace_back(PolledFrequencyNote);
    addMachineNotes(table, data, selection, explainNoRunning(data, selection));
    return table;
}

Table transitionsTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    Table table;
    table.columns = {{"cpu", "CPU", Unit::None, true},
                     {"khz", "To", Unit::Kilohertz, true},
                     {"count", "Count", Unit::Count},
                     {"per_second", "Rate", Unit::PerSecond},
                     {"percent", "Share", Unit::Percent}};
    const Selection range{.range = selection.range};
    const FrequencyProfile profile = frequencyProfile(data, range, Depth::Totals, stop);
    const Nanos length = profile.window.length();
    bool isKnown = false;
    bool isPolled = false;
    for (const CpuResidency& cpu : profile.cpus) {
        const std::int64_t all = cpu.transitionCount();
        for (const auto& [khz, count] : cpu.transitions)
            table.rows.push_back(
                {{std::int64_t{cpu.cpus.front()}, std::int64_t(khz), count,
                  length > 0 ? Cell{double(count) * double(Second) / double(length)} : Cell{},
                  percentCell(count, all)},
                 range});
        isKnown = isKnown || cpu.total.known() > 0;
        isPolled = isPolled || cpu.method != FrequencyMethod::Events;
    }
    if (isPolled)
        table.notes.emplace_back(PolledFrequencyNote);
    addMachineNotes(table, data, range,
                    !isKnown   ? explainNoResidency(data, range)
                    : isPolled ? "Polling saw no change of frequency."
                               : "The frequency was constant: there were no transitions.");
    return table;
}

} // namespace dwell
