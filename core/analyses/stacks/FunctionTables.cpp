#include "core/analyses/stacks/FunctionTables.h"

#include "core/analyses/stacks/Profile.h"
#include "core/base/Error.h"
#include "core/model/FunctionNames.h"

#include <fmt/core.h>

#include <ranges>

namespace dwell {
namespace {

Cell textOrUnknown(std::string text)
{
    return text.empty() ? Cell{} : Cell{std::move(text)};
}

Table costTable(std::vector<Column> keys)
{
    keys.insert(keys.end(), {{"self_samples", "Self samples", Unit::Count},
                             {"total_samples", "Total samples", Unit::Count},
                             {"self_ns", "Self", Unit::Nanoseconds},
                             {"total_ns", "Total", Unit::Nanoseconds},
                             {"self_percent", "Self %", Unit::Percent},
                             {"total_percent", "Total %", Unit::Percent}});
    return {std::move(keys)};
}

void addCostRow(Table& table, const Profile& profile, std::vector<Cell> keys, const SelfAndTotal& cost,
                std::optional<FunctionId> function = {})
{
    keys.reserve(table.columns.size());
    keys.insert(keys.end(),
                {cost.self.samples, cost.total.samples, profile.timeOf(cost.self), profile.timeOf(cost.total),
                 profile.percentOf(cost.self), profile.percentOf(cost.total)});
    table.rows.push_back({std::move(keys), profile.selection});
    table.rows.back().evidence.function = function;
}

std::vector<Column> functionColumns()
{
    return {{"function", "Function", Unit::None, true}, {"module", "Module", Unit::None, true}};
}

std::vector<Cell> functionCells(const Profile& profile, FunctionId function)
{
    return {profile.table()[function].name, textOrUnknown(moduleNameOf(profile.table(), function))};
}

// The places of those that have a cost, with the highest first.
std::vector<std::size_t> ranked(const std::vector<SelfAndTotal>& sums, Cost SelfAndTotal::* by)
{
    std::vector<std::size_t> order;
    for (std::size_t index = 0; index < sums.size(); ++index) {
        if (!sums[index].total.isZero())
            order.push_back(index);
    }
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t index) { return sums[index].*by; });
    return order;
}

std::string explainMissingSubject(const Profile& profile, std::optional<FunctionId> selected)
{
    return selected && indexOf(*selected) < profile.functions.size()
               ? fmt::format("No selected stack holds {}.", shortNameOf(profile.table()[*selected].name))
               : "There is no function to show.";
}

enum class Relation { Caller, Callee };

Table neighboursOf(const Profile& profile, std::optional<FunctionId> selected, Relation relation,
                   const std::stop_token& stop)
{
    Table table{functionColumns()};
    table.columns.insert(table.columns.end(), {{"total_samples", "Samples", Unit::Count},
                                               {"total_ns", "Time", Unit::Nanoseconds},
                                               {"share_percent", "Share", Unit::Percent}});
    const std::optional<FunctionId> subject = subjectOf(profile, selected);
    if (!subject) {
        table.notes.push_back(explainMissingSubject(profile, selected));
        return table;
    }
    const auto neighbourIn = [&](const CallNode& node) {
        Label own = node.label;
        Label other = profile.tree[node.parent].label;
        if (relation == Relation::Callee)
            std::swap(own, other);
        return own == Label::of(*subject) && other.kind == Label::Code ? std::optional{other.id}
                                                                       : std::nullopt;
    };
    const std::vector<SelfAndTotal> sums =
        sumByKey(profile.tree, profile.functions.size(), neighbourIn, stop);
    const double whole = std::max(double(profile.functions[indexOf(*subject)].total.weight), 1.0);
    for (const std::size_t index : ranked(sums, &SelfAndTotal::total)) {
        const Cost cost = sums[index].total;
        Row& row = table.rows.emplace_back(Row{functionCells(profile, FunctionId(index)), profile.selection});
        row.cells.insert(row.cells.end(),
                         {cost.samples, profile.timeOf(cost), 100 * double(cost.weight) / whole});
        row.evidence.function = FunctionId(index);
    }
    if (table.rows.empty())
        table.notes.emplace_back(relation == Relation::Caller ? "No stack shows a caller."
                                                              : "No stack shows a callee.");
    return table;
}

Table modulesOf(const Profile& profile, std::optional<FunctionId>, const std::stop_token& stop)
{
    const StackTable& stacks = profile.table();
    const auto moduleOf = [&](const CallNode& node) {
        const std::optional<FunctionId> function = node.label.function();
        return function && function != FunctionId::Truncated
                   ? std::optional{std::uint32_t(stacks[*function].module)}
                   : std::nullopt;
    };
    const std::vector<SelfAndTotal> sums = sumByKey(profile.tree, stacks.modules.size(), moduleOf, stop);
    Table table = costTable({{"module", "Module", Unit::None, true}});
    table.columns.insert(table.columns.end(),
                         {{"path", "Path"}, {"build_id", "Build id", Unit::None, false, false}});
    for (const std::size_t index : ranked(sums, &SelfAndTotal::self)) {
        const Module& module = stacks.modules[index];
        addCostRow(table, profile, {textOrUnknown(baseNameOf(module.path))}, sums[index]);
        std::vector<Cell>& cells = table.rows.back().cells;
        cells.insert(cells.end(), {textOrUnknown(module.path), textOrUnknown(module.buildId)});
    }
    return table;
}

Table stacksOf(const Profile& profile, std::optional<FunctionId>, const std::stop_token& stop)
{
    Table table{{{"samples", "Samples", Unit::Count},
                 {"total_ns", "Time", Unit::Nanoseconds},
                 {"total_percent", "Share", Unit::Percent},
                 {"stack", "Stack", Unit::None, true}}};
    std::vector<const CallNode*> ends;
    for (const CallNode& node : profile.tree.nodes) {
        if (node.label.kind == Label::Code && !node.self.isZero())
            ends.push_back(&node);
    }
    std::ranges::stable_sort(ends, std::greater{}, &CallNode::self);
    std::vector<FunctionId> path;
    for (const CallNode* end : ends) {
        throwIfStopped(stop);
        path.clear();
        for (const CallNode* node = end; !node->label.isGroup(); node = &profile.tree[node->parent])
            path.push_back(*node->label.function());
        std::string text;
        for (const FunctionId function : path | std::views::reverse)
            text.append(text.empty() ? "" : ";").append(profile.table()[function].name);
        table.rows.push_back(
            {{end->self.samples, profile.timeOf(end->self), profile.percentOf(end->self), std::move(text)},
             profile.selection});
        table.rows.back().evidence.function = path.front();
    }
    // The order of a tree's nodes depends on how the workers shared the samples.
    for (std::size_t first = 0, last = 0; first < ends.size(); first = last) {
        while (last < ends.size() && ends[last]->self == ends[first]->self)
            ++last;
        std::ranges::sort(std::span{table.rows}.subspan(first, last - first), {},
                          [](const Row& row) -> const Cell& { return row.cells.back(); });
    }
    return table;
}

// `subject` starts the note that says which function the table is about.
Table analyse(ProfileTable* read, CostKind kind, const Snapshot& data, const Selection& selection,
              const std::stop_token& stop, std::string_view subject = {})
{
    const ProfilePtr shared = sharedProfileOf(data, selection, kind, Grouping::Together, stop);
    const Profile& profile = *shared;
    Table table = read(profile, selection.function, stop);
    if (profile.isEmpty())
        table.notes.clear();
    if (const auto function = subject.empty() ? std::nullopt : subjectOf(profile, selection.function))
        table.notes.insert(
            table.notes.begin(),
            fmt::format("{} {}{}.", subject, profile.table()[*function].name,
                        selection.function ? "" : ", the hottest function; --function chooses another"));
    table.notes.insert(table.notes.end(), profile.notes.begin(), profile.notes.end());
    return table;
}

} // namespace

std::optional<FunctionId> subjectOf(const Profile& profile, std::optional<FunctionId> selected)
{
    const std::vector<SelfAndTotal>& all = profile.functions;
    const std::size_t index =
        selected ? indexOf(*selected)
                 : std::size_t(std::ranges::max_element(all, {}, &SelfAndTotal::self) - all.begin());
    return index < all.size() && !all[index].total.isZero() ? std::optional{FunctionId(index)} : std::nullopt;
}

Table functionsOf(const Profile& profile, std::optional<FunctionId>, const std::stop_token&)
{
    Table table = costTable(functionColumns());
    for (const FunctionId function : profile.hottest())
        addCostRow(table, profile, functionCells(profile, function), profile.functions[indexOf(function)],
                   function);
    return table;
}

Table callersOf(const Profile& profile, std::optional<FunctionId> function, const std::stop_token& stop)
{
    return neighboursOf(profile, function, Relation::Caller, stop);
}

Table calleesOf(const Profile& profile, std::optional<FunctionId> function, const std::stop_token& stop)
{
    return neighboursOf(profile, function, Relation::Callee, stop);
}

Table linesOf(const Profile& profile, std::optional<FunctionId> function, const std::stop_token& stop)
{
    Table table = costTable({{"file", "File", Unit::None, true}, {"line", "Line", Unit::None, true}});
    const std::optional<FunctionId> subject = subjectOf(profile, function);
    if (!subject) {
        table.notes.push_back(explainMissingSubject(profile, function));
        return table;
    }
    // All other functions share the key 0.
    std::map<std::pair<FileId, int>, std::uint32_t> keys;
    const auto keyOf = [&](const Frame& frame) {
        return frame.function == *subject
                   ? keys.try_emplace({frame.file, frame.line}, keys.size() + 1).first->second
                   : 0;
    };
    const CallTree tree = foldStacks(profile.costs, stop, keyOf);
    const std::vector<SelfAndTotal> sums = sumByCode(tree, keys.size() + 1, stop);
    for (const auto& [place, key] : keys) {
        const auto [file, line] = place;
        addCostRow(table, profile,
                   {textOrUnknown(profile.table()[file]), line > 0 ? Cell{std::int64_t{line}} : Cell{}},
                   sums[key], subject);
    }
    if (std::ranges::none_of(keys, [](const auto& entry) { return entry.first.second > 0; }))
        table.notes.emplace_back(
            "Its source lines are unknown. Build it with -g, or supply its debug files.");
    return table;
}

Table functionsTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return analyse(functionsOf, CostKind::Cpu, data, selection, stop);
}

Table waitsTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return analyse(functionsOf, CostKind::Waiting, data, selection, stop);
}

Table modulesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return analyse(modulesOf, CostKind::Cpu, data, selection, stop);
}

Table stacksTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return analyse(stacksOf, CostKind::Cpu, data, selection, stop);
}

Table callersTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return analyse(callersOf, CostKind::Cpu, data, selection, stop, "These call");
}

Table calleesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return analyse(calleesOf, CostKind::Cpu, data, selection, stop, "These are called by");
}

Table linesTable(const Snapshot& data, const Selection& selection, std::stop_token stop)
{
    return analyse(linesOf, CostKind::Cpu, data, selection, stop, "These are the lines of");
}

Table withShortNames(Table table)
{
    const auto column =
        std::size_t(std::ranges::find(table.columns, "function", &Column::key) - table.columns.begin());
    for (Row& row : table.rows) {
        if (auto* name = column < row.cells.size() ? std::get_if<std::string>(&row.cells[column]) : nullptr)
            *name = shortNameOf(*name);
    }
    return table;
}

} // namespace dwell
