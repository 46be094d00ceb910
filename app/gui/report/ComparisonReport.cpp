#include "app/gui/base/Strings.h"
#include "app/gui/charts/PlotChart.h"
#include "app/gui/compare/ComparePlots.h"
#include "app/gui/compare/DifferenceTree.h"
#include "app/gui/compare/RunDots.h"
#include "app/gui/report/NamedCharts.h"
#include "app/gui/report/Report.h"
#include "app/gui/stacks/FlameChart.h"
#include "app/gui/stacks/FlamePainter.h"

namespace dwell {
namespace {

constexpr QSize HalfWidthChart{560, 300};

void addIfDrawn(Report& report, Plot plot, std::optional<QSize> size = {})
{
    if (!plot.isEmpty())
        report.blocks.emplace_back(makePlotChart(std::move(plot), size));
}

void addDifferenceFlame(Report& report, const Sides& sides, CostKind kind, const std::stop_token& stop)
{
    const auto tree = std::make_shared<DifferenceTree>(sides, kind, false, stop);
    if (!tree->profile->isEmpty())
        report.blocks.emplace_back(makeFlameChart(Flame{tree}, DifferenceFlameScope));
}

void addChartsOf(Report& report, const std::vector<Figure>& section, const Sides& sides,
                 const Comparison& comparison, const std::stop_token& stop)
{
    const std::string& analysis = section.front().table->analysis;
    const bool isOfSpans = section.front().table->isOfSpans();
    if (comparison.hasRepeats() && (isOfSpans || analysis == "functions" || analysis == "summary")) {
        for (const Figure& figure : std::span{section}.first(std::min<std::size_t>(section.size(), 2)))
            report.blocks.emplace_back(std::make_shared<RunDots>(figure, comparison.tolerancePercent));
    }
    if (isOfSpans) {
        const PairedDurations durations = durationsOfBoth(sides, spanNameOf(section.front()), stop);
        addIfDrawn(report, overlaidHistograms(durations), HalfWidthChart);
        addIfDrawn(report, overlaidTails(durations), HalfWidthChart);
    }
    if (analysis == "functions" || analysis == "zones")
        addDifferenceFlame(report, sides, analysis == "zones" ? CostKind::Zones : CostKind::Cpu, stop);
    if (analysis == "threads")
        addIfDrawn(report, pairedThreads(comparison, "utilization_percent"));
}

} // namespace

Report reportOfComparison(const Sides& sides, const Comparison& comparison, Extent extent,
                          const std::stop_token& stop)
{
    using Paragraph = Report::Paragraph;
    const Headline headline = headlineOf(comparison);
    Report report{"Comparison: " + toQString(headline.title).toLower(),
                  {Paragraph{toQString(headline.detail)}}};
    for (const SideIndex side : {BaseSide, CandidateSide})
        report.blocks.emplace_back(
            Paragraph{SideTitles[side] + (": " + toLine(comparison.descriptions[side])), Paragraph::Point});
    if (!comparison.circumstances.rows.empty())
        report.blocks.emplace_back(comparison.circumstances);
    for (const std::string& note : notesOf(comparison))
        report.blocks.emplace_back(Paragraph{toLine(note), Paragraph::Note});

    for (const std::vector<Figure>& section : sectionsOf(comparison, extent)) {
        report.blocks.emplace_back(Report::Heading{toQString(headingOf(section))});
        report.blocks.emplace_back(readableTableOf(section));
        addChartsOf(report, section, sides, comparison, stop);
    }
    if (Plot residency = pairedResidency(comparison, "total_percent"); !residency.isEmpty()) {
        report.blocks.emplace_back(Report::Heading{"CPU frequency"});
        addIfDrawn(report, std::move(residency));
    }
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        const RunOfSide& run = sides[side].runs.front();
        report.blocks.emplace_back(
            Report::Heading{SideTitles[side] + QString{sides[side].runs.size() > 1 ? ", first run" : ""}});
        report.blocks.emplace_back(makeChart("timeline", run.data, run.selection, {}));
    }
    return report;
}

} // namespace dwell
