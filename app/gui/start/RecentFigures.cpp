#include "app/gui/start/RecentFigures.h"

#include "core/analyses/Analyses.h"
#include "core/analyses/RowView.h"
#include "core/base/Error.h"
#include "storage/compare/RunFolders.h"

namespace dwell {

RecentFigures recentFiguresOf(const std::string& path, const std::stop_token& stop)
{
    const Side side = openSide({path});
    RecentFigures figures{buildOf(*side.runs.front().data)};
    std::vector<double> tails;
    std::vector<double> durations;
    for (const RunOfSide& run : side.runs) {
        durations.push_back(double(run.data->range().length()));
        std::optional<double> tail;
        bool hasDeadline = false;
        for (AnalysisFunction* analysis : {zonesTable, framesTable, requestsTable}) {
            const Table table = analysis(run.data->afresh(), {}, stop);
            for (std::size_t index = 0; index < table.rows.size(); ++index) {
                const RowView row{table, index};
                if (row.has("late"))
                    figures.misses = figures.misses.value_or(0) + std::int64_t(row.number("late"));
                const bool isBetter = tails.empty() ? !tail || (row.has("late") && !hasDeadline)
                                                    : !tail && row.text("name") == figures.span;
                if (!isBetter || !row.has("p99_ns"))
                    continue;
                figures.span = row.text("name");
                tail = row.number("p99_ns");
                hasDeadline = row.has("late");
            }
        }
        if (tail)
            tails.push_back(*tail);
    }
    figures.p99 = estimateChange(tails, {}).base;
    figures.duration = estimateChange(durations, {}).base;
    return figures;
}

BySide<SidePaths> sidesAmong(const SidePaths& ticked, const std::string& baseline)
{
    struct Group {
        std::string key;
        Nanos start = 0;
        SidePaths paths;
    };
    const bool hasOtherBaseline = !baseline.empty() && std::ranges::count(ticked, baseline) == 0;
    std::vector<Group> groups;
    for (const std::string& path : ticked) {
        const Side side = openSide({path});
        const Snapshot& data = *side.runs.front().data;
        const bool standsAlone = side.runs.size() > 1 || ticked.size() == 2;
        const std::string key = standsAlone ? path : data.info().command + '\n' + buildOf(data);
        auto group = std::ranges::find(groups, key, &Group::key);
        if (group == groups.end())
            group = groups.insert(groups.end(), {key, data.info().wallClockStart});
        group->paths.push_back(path);
    }
    if (groups.size() == 1 && hasOtherBaseline)
        return {SidePaths{baseline}, groups.front().paths};
    if (groups.size() != 2)
        throw Error{groups.size() == 1 ? "these are all of one command and build, so they make only one side"
                                       : "these are of " + countOf(std::ssize(groups), "command or build",
                                                                   "commands or builds"),
                    "tick those of two, star a baseline, or choose each side under Compare"};
    // Recent ones come first, which decides between traces, since they have no date.
    const auto rankOf = [&](const Group& group) {
        return std::pair{std::ranges::count(group.paths, baseline) == 0, group.start};
    };
    const std::size_t base = rankOf(groups[0]) < rankOf(groups[1]) ? 0 : 1;
    return {groups[base].paths, groups[1 - base].paths};
}

} // namespace dwell
