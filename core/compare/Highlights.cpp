#include "core/compare/Wording.h"

namespace dwell {
namespace {

bool isFlagged(const Difference& figure)
{
    return figure.verdict == Verdict::Better || figure.verdict == Verdict::Worse;
}

bool isZeroOnBothSides(const Difference& figure)
{
    return figure.estimate.base == 0 && figure.estimate.candidate == 0;
}

// The measures to show of one row: its lead, and enough of the others to explain a verdict.
std::vector<std::size_t> shownMeasuresOf(const DifferenceTable& table, const DifferenceRow& row,
                                         bool isInFull)
{
    std::vector<std::size_t> shown{table.lead};
    for (std::size_t index = 0; index < table.measures.size(); ++index) {
        const Difference& figure = row.figures[index];
        const std::string& key = table.measures[index].column.key;
        const bool isUsual = key == "p50_ns" || key == "p99_ns" || key == "late" || key == "cpu_ns";
        const bool isWanted = isInFull || isFlagged(figure) || (key == "late" && figure.amount() != 0);
        if (index != table.lead && isUsual && isWanted && (figure.estimate.base || figure.estimate.candidate))
            shown.push_back(index);
    }
    const auto flagged = std::ranges::find_if(row.figures, isFlagged);
    if (flagged != row.figures.end() &&
        std::ranges::none_of(shown, [&](std::size_t index) { return isFlagged(row.figures[index]); }))
        shown.push_back(std::size_t(flagged - row.figures.begin()));
    const Difference& lead = row.figures[table.lead];
    const bool isUnchanged = std::abs(lead.amount()) < 1e-9 * std::abs(lead.estimate.base.value_or(0));
    if (shown.size() > 1 && (isZeroOnBothSides(lead) || (isUnchanged && !isInFull)))
        shown.erase(shown.begin());
    return shown;
}

} // namespace

std::vector<Figure> figuresOf(const DifferenceTable& table, std::optional<std::size_t> measure)
{
    std::vector<Figure> figures;
    for (const DifferenceRow& row : table.rows) {
        for (std::size_t index = 0; index < table.measures.size(); ++index) {
            const Estimate& estimate = row.figures[index].estimate;
            if (measure.value_or(index) == index && (estimate.base || estimate.candidate))
                figures.push_back({&table, &row, index});
        }
    }
    return figures;
}

std::vector<Figure> highlightsOf(const DifferenceTable& table)
{
    constexpr std::size_t MostRows = 12;
    const bool isMain = table.isOfSpans() || table.analysis == "functions" || table.analysis == "summary" ||
                        table.analysis == "threads" || table.analysis == "frequency";
    const std::size_t largestCount = isMain ? 5 : 0;
    std::vector<Figure> figures;
    std::size_t shownCount = 0;
    for (std::size_t rank = 0; rank < table.rows.size() && shownCount < MostRows; ++rank) {
        const DifferenceRow& row = table.rows[rank];
        const Difference& lead = row.figures[table.lead];
        const bool isOfCode = table.analysis == "functions";
        const bool isSlight = isOfCode && std::abs(lead.amount()) * 100 <
                                              std::abs(table.rows.front().figures[table.lead].amount());
        const bool isMinor = rank >= largestCount || ((rank >= 3 || isSlight) && row.sureAmount == 0);
        // A mere caller only repeats what its callees say.
        const bool isCaller = isOfCode && isZeroOnBothSides(lead);
        if (isCaller || (isMinor && std::ranges::none_of(row.figures, isFlagged)))
            continue;
        ++shownCount;
        for (const std::size_t index : shownMeasuresOf(table, row, rank == 0))
            figures.push_back({&table, &row, index});
    }
    return figures;
}

std::vector<Figure> highlightsOf(const Comparison& comparison)
{
    std::vector<std::vector<Figure>> groups;
    groups.reserve(comparison.tables.size());
    for (const DifferenceTable& table : comparison.tables)
        groups.push_back(highlightsOf(table));
    // Zones come first, unless what changed lies outside them.
    const auto largestIn = [&](std::string_view analysis) {
        const DifferenceTable* table = comparison.find(analysis);
        const bool isTime = table != nullptr && !table->rows.empty() &&
                            table->measures[table->lead].column.unit == Unit::Nanoseconds;
        return isTime ? table->rows.front().sureAmount : 0;
    };
    if (comparison.find("zones") != nullptr && largestIn("functions") > 2 * largestIn("zones"))
        std::swap(groups[0], groups[1]);
    std::vector<Figure> figures;
    for (const std::vector<Figure>& group : groups)
        figures.insert(figures.end(), group.begin(), group.end());
    return figures;
}

std::vector<std::vector<Figure>> sectionsOf(const Comparison& comparison, Extent extent)
{
    std::vector<std::vector<Figure>> sections;
    if (extent == Extent::Everything) {
        for (const DifferenceTable& table : comparison.tables) {
            if (!table.rows.empty())
                sections.push_back(figuresOf(table));
        }
        return sections;
    }
    for (const Figure& figure : highlightsOf(comparison)) {
        if (sections.empty() || sections.back().back().table != figure.table)
            sections.emplace_back();
        sections.back().push_back(figure);
    }
    return sections;
}

} // namespace dwell
