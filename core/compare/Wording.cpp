#include "core/compare/Wording.h"

#include "core/model/FunctionNames.h"

#include <fmt/core.h>

#include <cmath>

namespace dwell {
namespace {

// Whether the time of the whole and of the typical span are known to have stayed within the tolerance.
bool isAllTheSame(const Comparison& comparison)
{
    bool isAnySame = false;
    for (const DifferenceTable& table : comparison.tables) {
        const bool isMain = table.isOfSpans() || table.analysis == "summary" || comparison.tables.size() == 1;
        for (const Figure& figure : isMain ? figuresOf(table) : std::vector<Figure>{}) {
            const std::string& key = figure.measure().column.key;
            if (table.isOfSpans() ? key != "p50_ns" : figure.index != table.lead && key != "cpu_ns")
                continue;
            if (figure.difference().verdict != Verdict::Same)
                return false;
            isAnySame = true;
        }
    }
    return isAnySame;
}

// "Duration +30.0%, CPU time +28.5%."
std::string describeWhole(const Comparison& comparison)
{
    const DifferenceTable* summary = comparison.find("summary");
    std::string text;
    for (const Figure& figure : summary != nullptr ? figuresOf(*summary) : std::vector<Figure>{}) {
        const Estimate& estimate = figure.difference().estimate;
        if (figure.measure().polarity == Polarity::Neither || !estimate.change ||
            (figure.difference().isTainted && estimate.interval))
            continue;
        text += fmt::format("{}{} {}{}", text.empty() ? " " : ", ", figure.title(),
                            formatChange(*estimate.change),
                            estimate.interval ? " (" + formatInterval(*estimate.interval) + ")" : "");
    }
    return text.empty() ? text : text + ".";
}

} // namespace

std::string Figure::shownName() const
{
    if (!table->subject.ends_with("unction"))
        return row->name;
    constexpr std::string_view Nameless = "(anonymous namespace)::";
    const std::string name = shortNameOf(row->name);
    return name.starts_with(Nameless) ? name.substr(Nameless.size()) : name;
}

std::string Figure::title() const
{
    const Column& column = measure().column;
    const bool needsNoun = column.unit == Unit::Nanoseconds &&
                           (column.title == "Self" || column.title == "Total" || column.title == "Running");
    return column.title + (needsNoun ? " time" : "") + (row->name.empty() ? "" : " of " + shownName());
}

std::string Figure::sentence() const
{
    const auto& [base, candidate, change, interval, chance] = difference().estimate;
    const Unit unit = measure().column.unit;
    return fmt::format("{} went from {} to {}{}{}", title(), formatCell(toCell(base), unit),
                       formatCell(toCell(candidate), unit), change ? ", " + formatChange(*change) : "",
                       interval ? " (" + formatInterval(*interval) + ")" : "");
}

std::string Figure::remark() const
{
    const Difference& figure = difference();
    if (row->onlyIn)
        return fmt::format("only in {}", SideWords[*row->onlyIn]);
    if (figure.hasChanged && figure.verdict == Verdict::Unknown)
        return figure.amount() > 0 ? "higher" : "lower";
    if (!figure.estimate.chance)
        return "";
    return std::string{figure.verdict == Verdict::Unknown ? "cannot tell" : wordFor(figure.verdict)};
}

std::string Figure::explanation() const
{
    const Difference& figure = difference();
    const std::optional<Interval>& interval = figure.estimate.interval;
    if (row->onlyIn)
        return "There is nothing to set against it. It may be new, renamed or inlined.";
    if (figure.isTainted)
        return fmt::format("This total gets no verdict: {}.", WhyTainted);
    if (!figure.estimate.chance)
        return {};
    if (figure.verdict == Verdict::Same)
        return "The whole interval lies within the tolerance.";
    if (figure.hasChanged)
        return figure.verdict == Verdict::Unknown
                   ? "It changed beyond noise, which in itself is neither good nor bad."
                   : "It changed beyond noise, and by more than the tolerance.";
    return interval && interval->low * interval->high > 0
               ? "Among this many figures, such a change may be chance, or too small to matter. More runs "
                 "would tell."
               : "The runs vary too much to tell. More runs would narrow the interval.";
}

std::optional<double> Figure::amount() const
{
    const Estimate& estimate = difference().estimate;
    // What a side never did took it no time, but has no median there.
    const bool isKnown = row->onlyIn ? measure().merging == Merging::Sum && measure().isOnBothSides &&
                                           (estimate.base || estimate.candidate)
                                     : estimate.base && estimate.candidate;
    return isKnown ? std::optional{difference().amount()} : std::nullopt;
}

std::string formatChange(double percent)
{
    if (std::abs(percent) < 0.05)
        return "0.0%";
    return std::abs(percent) < 999.5 ? fmt::format("{:+.1f}%", percent)
                                     : formatAmount(std::round(percent), Unit::Count) + "%";
}

std::string formatInterval(Interval interval)
{
    return formatChange(interval.low) + " to " + formatChange(interval.high);
}

std::string formatAmount(double amount, Unit unit)
{
    if (unit == Unit::Percent)
        return fmt::format("{:+.1f} points", amount);
    return (amount > 0 ? "+" : amount < 0 ? "-" : "") + formatQuantity(std::abs(amount), unit);
}

Headline headlineOf(const Comparison& comparison)
{
    const std::string failure =
        comparison.hasNewFailure ? " The candidate failed with an exit code that the base did not have." : "";
    const std::string rest = describeWhole(comparison) + failure;
    if (!comparison.hasRepeats())
        return {Verdict::Unknown, "No verdict",
                "One run cannot tell a change from noise; repeat both sides to get one." + rest};

    std::map<Verdict, std::int64_t> counts;
    for (const DifferenceTable& table : comparison.tables) {
        for (const DifferenceRow& row : table.rows) {
            for (const Difference& figure : row.figures)
                ++counts[figure.verdict];
        }
    }
    const std::int64_t worse = counts[Verdict::Worse];
    const std::int64_t better = counts[Verdict::Better];
    const std::string tally =
        fmt::format("{} {} and {} {}, beyond noise and by more than {:g}%.",
                    countOf(worse > 0 ? worse : better, "figure is", "figures are"),
                    worse > 0 ? "worse" : "better", worse > 0 && better > 0 ? formatCount(better) : "none",
                    worse > 0 ? "better" : "worse", comparison.tolerancePercent);
    if (worse > 0)
        return {Verdict::Worse, better > 0 ? "Worse in places, better in others" : "Worse", tally + rest};
    if (comparison.hasNewFailure)
        return {Verdict::Unknown, "Cannot tell", rest.substr(1)};
    if (better > 0)
        return {Verdict::Better, "Better", tally + rest};
    if (isAllTheSame(comparison))
        return {Verdict::Same, "No meaningful change",
                fmt::format("The main figures stayed within {:g}%.", comparison.tolerancePercent) + rest};
    return {
        Verdict::Unknown, "Cannot tell",
        fmt::format("Nothing changed beyond noise, but the runs vary too much to rule out a change of {:g}%; "
                    "more runs would help.",
                    comparison.tolerancePercent) +
            rest};
}

std::vector<std::string> notesOf(const Comparison& comparison)
{
    std::vector<std::string> notes = comparison.notes;
    for (const DifferenceTable& table : comparison.tables) {
        if (table.rows.empty() || comparison.tables.size() == 1 || !highlightsOf(table).empty())
            std::ranges::copy_if(table.notes, std::back_inserter(notes), [&](const std::string& note) {
                return std::ranges::count(notes, note) == 0;
            });
    }
    if (!comparison.hasRepeats())
        return notes;
    if (!comparison.areInterleaved)
        notes.emplace_back(
            "One side was recorded after the other, so a drift of the machine would look like a "
            "change. Interleaved runs rule that out.");
    notes.push_back(fmt::format(
        "Intervals are at 95%, across runs. 'Better' and 'worse' also allow for the number of figures, so "
        "an interval clear of zero may still be 'unknown'. 'Same' means an interval within ±{:g}%.",
        comparison.tolerancePercent));
    return notes;
}

std::string headingOf(const std::vector<Figure>& section)
{
    const DifferenceTable& table = *section.front().table;
    std::size_t shown = 1;
    for (std::size_t index = 1; index < section.size(); ++index)
        shown += section[index].row != section[index - 1].row ? 1 : 0;
    return titleOfAnalysis(table.analysis) +
           (shown < table.rows.size() ? fmt::format(", {} of {}", shown, formatCount(std::ssize(table.rows)))
                                      : "");
}

std::string titleOfAnalysis(std::string_view analysis)
{
    std::string title{analysis == "cpus" ? "CPUs" : analysis};
    std::ranges::replace(title, '_', ' ');
    title.front() = char(std::toupper(title.front()));
    return title;
}

} // namespace dwell
