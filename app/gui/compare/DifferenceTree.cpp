#include "app/gui/compare/DifferenceTree.h"

#include "app/gui/base/Strings.h"
#include "core/compare/ProfileDifference.h"
#include "core/compare/Wording.h"

namespace dwell {
namespace {

std::int64_t gainIn(Cost cost)
{
    const auto [base, candidate] = weightsIn(cost);
    return candidate - base;
}

// From -1 for the largest loss to 1 for the largest gain.
// Blue for time saved, since pale red and pale green look alike to many.
QColor colorOfGain(const Theme& theme, double share)
{
    return mix(theme.grid, share > 0 ? theme.late : theme.accent, 0.62 * std::min(std::abs(share), 1.0));
}

} // namespace

DifferenceTree::DifferenceTree(const Sides& sides, CostKind kind, bool isInverted,
                               const std::stop_token& stop)
    : ProfileTree{std::make_shared<const Profile>(profileOfBoth(sides, kind, stop)), isInverted, false}
{
    // The noise between identical programs must not get the full colour.
    m_scale = std::max<std::int64_t>(profile->tree.total().weight / 40, 1);
    for (const CallNode& node : profile->tree)
        m_scale = std::max(m_scale, std::abs(gainIn(node.total)));
}

std::vector<Column> DifferenceTree::columns() const
{
    const std::string suffix = profile->isTime() ? "_ns" : "";
    const Unit unit = profile->isTime() ? Unit::Nanoseconds : Unit::Count;
    return {{"name", "Name"},
            {"base" + suffix, "Base", unit},
            {"candidate" + suffix, "Candidate", unit},
            {"difference" + suffix, "Difference", unit},
            {"depth", "Depth", Unit::None, false, false}};
}

std::vector<Cell> DifferenceTree::cellsOf(const Branch& branch) const
{
    const auto [base, candidate] = weightsIn(branch.total);
    return {profile->nameOf(branch.label), base, candidate, candidate - base, std::int64_t{branch.depth}};
}

std::string DifferenceTree::formatGain(std::int64_t gain) const
{
    return (gain > 0 ? "+" : gain < 0 ? "-" : "") + profile->formatWeight({std::abs(gain)});
}

QString DifferenceTree::toolTipOf(BranchId id) const
{
    const Branch branch = branches[id];
    const auto lineOf = [this](const char* title, Cost cost) {
        const auto [base, candidate] = weightsIn(cost);
        const std::string change =
            base > 0 ? ", " + formatChange(100 * double(candidate - base) / double(base)) : "";
        return '\n' + toLine(title + (": " + profile->formatWeight({base})) + " → " +
                             profile->formatWeight({candidate}) + " (" + formatGain(candidate - base) +
                             change + ")");
    };
    const bool hasSelf = !branches.options().isInverted && branch.hasChildren() && !branch.self.isZero();
    return toRichText(toLine(profile->nameOf(branch.label)).left(700) + lineOf("Total", branch.total) +
                      (hasSelf ? lineOf("Self", branch.self) : QString{}));
}

QString DifferenceTree::title() const
{
    const QString plain = ProfileTree::title();
    return "Difference in " + (plain.startsWith("CPU") ? plain : plain.front().toLower() + plain.mid(1));
}

std::string DifferenceTree::figureOf(const Branch& branch) const
{
    return formatGain(gainIn(branch.total));
}

std::optional<QColor> DifferenceTree::fillOf(const Theme& theme, const Branch& branch) const
{
    return colorOfGain(theme, double(gainIn(branch.total)) / double(m_scale));
}

std::vector<std::pair<std::string, QColor>> DifferenceTree::legendOf(const Theme& theme) const
{
    std::vector<std::pair<std::string, QColor>> entries;
    for (const std::int64_t gain : {-m_scale, -m_scale / 3, std::int64_t{0}, m_scale / 3, m_scale})
        entries.emplace_back(gain == 0 ? "No change" : formatGain(gain),
                             colorOfGain(theme, double(gain) / double(m_scale)));
    return entries;
}

CostKind defaultCostKind(const Sides& sides)
{
    return std::max(defaultCostKind(*sides[BaseSide].runs.front().data),
                    defaultCostKind(*sides[CandidateSide].runs.front().data));
}

} // namespace dwell
