#include "app/gui/stacks/ProfileTree.h"

#include "app/gui/base/Strings.h"
#include "core/model/FunctionNames.h"

#include <fmt/core.h>

#include <ranges>

namespace dwell {

ProfileTree::ProfileTree(ProfilePtr shown, bool isInverted, bool showsAll)
    : profile{std::move(shown)},
      isInFull{showsAll},
      branches{profile->tree, profile->table(), {isInverted, !showsAll}}
{
}

std::optional<std::int64_t> ProfileTree::countOf(const Branch& branch) const
{
    if (profile->kind != CostKind::Zones)
        return branch.label.kind == Label::Unsampled ? std::nullopt : std::optional{branch.total.samples};
    if (branch.label.isGroup())
        return std::nullopt;
    return (branches.options().isInverted ? branch.total : branch.self).samples;
}

std::vector<Column> ProfileTree::columns() const
{
    const bool isOfZones = profile->kind == CostKind::Zones;
    const bool isInverted = branches.options().isInverted;
    return {isOfZones ? Column{"zone", "Zone"} : Column{"function", "Function"},
            {"module", "Module", Unit::None, false, false},
            {"total_percent", "Share", Unit::Percent},
            {"total_ns", isInverted ? "Time" : "Total", Unit::Nanoseconds, false, profile->isTime()},
            {"self_ns", "Self", Unit::Nanoseconds, false, profile->isTime() && !isInverted},
            isOfZones ? Column{"count", "Calls", Unit::Count}
                      : Column{"total_samples", "Samples", Unit::Count},
            {"depth", "Depth", Unit::None, false, false}};
}

std::vector<Cell> ProfileTree::cellsOf(const Branch& branch) const
{
    const std::optional<FunctionId> function = branch.label.function();
    const std::string module = function ? moduleNameOf(profile->table(), *function) : "";
    // Shares are of the samples, so what includes unsampled time has none.
    const bool hasShare =
        branch.label.kind != Label::Unsampled && (!branch.label.isGroup() || profile->unsampled() == 0);
    return {profile->nameOf(branch.label),
            module.empty() ? Cell{} : Cell{module},
            hasShare ? Cell{profile->percentOf(branch.total)} : Cell{},
            profile->timeOf(branch.total),
            branches.options().isInverted ? Cell{} : profile->timeOf(branch.self),
            toCell(countOf(branch)),
            std::int64_t{branch.depth}};
}

Table ProfileTree::tableOf(std::vector<BranchId> ids) const
{
    // Siblings are numbered in their order.
    std::ranges::sort(ids);
    std::map<BranchId, std::vector<BranchId>> children;
    for (const BranchId id : ids | std::views::reverse) {
        if (id != BranchId::Root)
            children[branches[id].parent].push_back(id);
    }
    Table table{columns(), {}, profile->notes};
    for (std::vector open{BranchId::Root}; !open.empty();) {
        const BranchId id = open.back();
        open.pop_back();
        table.rows.push_back({cellsOf(branches[id]), {}, branches[id].depth});
        std::ranges::copy(children[id], std::back_inserter(open));
    }
    return table;
}

QString ProfileTree::toolTipOf(BranchId id) const
{
    constexpr int LongestName = 700;
    const Branch branch = branches[id];
    const Label label = branch.label;
    QString rows;
    const auto add = [&](const char* title, const std::string& text) {
        rows += QString{"<tr style='white-space: pre'><td>%1  </td><td>%2</td></tr>"}.arg(
            title, toLine(text).toHtmlEscaped());
    };
    const auto addCost = [&](const char* title, Cost cost, std::optional<std::int64_t> count) {
        const bool isOfAll = label.isGroup() || label.kind == Label::Unsampled;
        const double percent =
            isOfAll ? 100 * double(cost.weight) / std::max(double(profile->tree.total().weight), 1.0)
                    : profile->percentOf(cost);
        const char* noun = profile->kind == CostKind::Zones     ? "call"
                           : profile->kind == CostKind::Waiting ? "wait"
                                                                : "sample";
        add(title, fmt::format("{}{}, {}{}{}", profile->costs.isEstimate ? "about " : "",
                               profile->formatWeight(cost), formatQuantity(percent, Unit::Percent),
                               profile->unsampled() == 0 ? ""
                               : isOfAll                 ? " of all"
                                                         : " of sampled time",
                               count ? ", " + dwell::countOf(*count, noun) : ""));
    };
    addCost("Total", branch.total, countOf(branch));
    if (!branches.options().isInverted && !label.isGroup() && label.kind != Label::Unsampled)
        addCost("Self", branch.self,
                label.kind == Label::Zone ? std::nullopt : std::optional{branch.self.samples});
    if (const std::optional<FunctionId> function = label.function()) {
        if (const Cost everywhere = profile->functions[label.id].total; everywhere != branch.total)
            addCost("In all stacks", everywhere, everywhere.samples);
        if (const std::string module = moduleNameOf(profile->table(), *function); !module.empty())
            add("Module", module + (branch.isInlined ? ", inlined" : ""));
    }
    if (label == Label::of(FunctionId::Truncated))
        add("Meaning", "the outer callers of these stacks could not be found");
    if (label.kind == Label::Unsampled)
        add("Meaning", "CPU time that no sample covers");

    const QString name = toLine(profile->nameOf(label));
    return "<qt><b>" + toRichText(name.size() > LongestName ? name.left(LongestName) + "…" : name) +
           "</b><table>" + rows + "</table></qt>";
}

QString ProfileTree::title() const
{
    const QString kind = profile->kind == CostKind::Zones            ? "Time in zones"
                         : profile->kind == CostKind::Waiting        ? "Waiting time"
                         : profile->kind == CostKind::IdlenessCaused ? "Idleness caused"
                         : profile->kind == CostKind::WaitingCaused  ? "Lock waiting caused"
                         : profile->isTime()                         ? "CPU time"
                                             : "Weight in " + toLine(profile->counted);
    return kind + (profile->costs.isEstimate ? ", estimated" : "") +
           (branches.options().isInverted ? ", inverted" : "");
}

std::string ProfileTree::figureOf(const Branch& branch) const
{
    // Shares are of the samples, and would contradict the widths where much has none.
    const bool isMostlySampled = profile->unsampled() * 20 <= profile->tree.total().weight;
    return branch.label.isGroup() || !isMostlySampled
               ? profile->formatWeight(branch.total)
               : formatQuantity(profile->percentOf(branch.total), Unit::Percent);
}

} // namespace dwell
