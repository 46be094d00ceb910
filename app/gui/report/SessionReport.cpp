#include "app/gui/base/Strings.h"
#include "app/gui/charts/PlotChart.h"
#include "app/gui/frequency/FrequencyPlots.h"
#include "app/gui/report/NamedCharts.h"
#include "app/gui/report/Report.h"
#include "core/analyses/Scope.h"
#include "core/analyses/stacks/FunctionTables.h"

#include <set>

namespace dwell {
namespace {

constexpr std::size_t MostRowsOfATable = 20;
constexpr std::size_t MostHistograms = 3;

// A table of one row reads better as a list.
Table asList(const Table& table)
{
    Table list{{{"figure", "Figure"}, {"value", "Value", Unit::Count}}};
    for (std::size_t place = 0; const Column& column : table.columns)
        list.rows.push_back({{column.title, formatCell(table.rows.front().cells[place++], column.unit)}});
    return list;
}

class SessionReporter {
public:
    SessionReporter(const SnapshotPtr& data, const Selection& selection, const std::stop_token& stop)
        : m_data{data}, m_selection{selection}, m_stop{stop}
    {
    }

    Report make(const std::string& name) &&;

private:
    void addNotes(const Table& table);
    void addPlot(PlotFunction* function, const Selection& selection);
    void addChartsOf(std::string_view analysis, const Table& table);
    void addSection(const Analysis& analysis);

    const SnapshotPtr& m_data;
    const Selection& m_selection;
    const std::stop_token& m_stop;
    Report m_report;
    std::set<std::string> m_said;
};

void SessionReporter::addNotes(const Table& table)
{
    for (const std::string& note : table.notes) {
        if (m_said.insert(note).second)
            m_report.blocks.emplace_back(Report::Paragraph{toLine(note), Report::Paragraph::Note});
    }
}

void SessionReporter::addPlot(PlotFunction* function, const Selection& selection)
{
    if (Plot plot = computePlot(function, m_data->afresh(), selection, {}, m_stop); !plot.isEmpty()) {
        const bool isFlat = plot.parts.empty() && plot.categories.isEmpty();
        m_report.blocks.emplace_back(
            makePlotChart(std::move(plot), isFlat ? std::optional{QSize{1100, 250}} : std::nullopt));
    }
}

void SessionReporter::addChartsOf(std::string_view analysis, const Table& table)
{
    static const std::multimap<std::string_view, PlotFunction*> plots{{"summary", cpuPlot},
                                                                      {"threads", threadsPlot},
                                                                      {"workers", workersPlot},
                                                                      {"metrics", ratePlot},
                                                                      {"frequency", frequencyPlot},
                                                                      {"residency", residencyPlot},
                                                                      {"transitions", transitionsPlot},
                                                                      {"idle_states", idleStatesPlot},
                                                                      {"clocks", clocksPlot}};
    for (auto [plot, end] = plots.equal_range(analysis); plot != end; ++plot)
        addPlot(plot->second, m_selection);
    if (analysis == "functions")
        m_report.blocks.emplace_back(makeChart("flame", m_data, m_selection, {}));
    if (analysis != "zones" && analysis != "frames" && analysis != "requests")
        return;
    std::set<std::optional<NameId>> names;
    for (const Row& row : table.rows) {
        Selection named = m_selection;
        named.zone = row.evidence.zone;
        if (names.size() < MostHistograms && names.insert(named.zone).second)
            addPlot(histogramPlot, named);
    }
}

void SessionReporter::addSection(const Analysis& analysis)
{
    Table table = analysis.run(m_data->afresh(), m_selection, m_stop);
    if (table.rows.empty())
        return;
    const std::size_t count = table.rows.size();
    const bool isList = count == 1 && std::ranges::none_of(table.columns, &Column::isKey) &&
                        !listsEvents(analysis.name, table);
    table.rows.resize(std::min(count, MostRowsOfATable));
    m_report.blocks.emplace_back(Report::Heading{
        toQString(titleOfAnalysis(analysis.name) + (count > MostRowsOfATable
                                                        ? ", the first " + std::to_string(MostRowsOfATable) +
                                                              " of " + formatCount(std::int64_t(count))
                                                        : ""))});
    m_report.blocks.emplace_back(isList ? asList(table) : withShortNames(table));
    addNotes(table);
    addChartsOf(analysis.name, table);
}

Report SessionReporter::make(const std::string& name) &&
{
    const std::string& command = m_data->info().command;
    m_report.title = toLine(command.empty() ? name : command).left(200);
    m_report.blocks.emplace_back(Report::Paragraph{toLine(name + ", " + describeScope(*m_data, m_selection)),
                                                   Report::Paragraph::Note});
    const Table findings = findingsTable(m_data->afresh(), m_selection, m_stop);
    for (std::size_t row = 0; row < findings.rows.size(); ++row)
        m_report.blocks.emplace_back(Report::Paragraph{
            toQString(formatCell(findings.cell(row, "finding"), Unit::None)), Report::Paragraph::Point});
    addNotes(findings);
    m_report.blocks.emplace_back(makeChart("timeline", m_data, m_selection, {}));
    for (const Analysis& analysis : analyses()) {
        if (analysis.name != "findings" && !isBreakdown(analysis.name) &&
            !analysis.name.ends_with("_changes"))
            addSection(analysis);
    }
    return std::move(m_report);
}

} // namespace

Report reportOfSession(const SnapshotPtr& data, const Selection& selection, const std::string& name,
                       const std::stop_token& stop)
{
    const SnapshotPtr shared = std::make_shared<Snapshot>(data->withMemo());
    return SessionReporter{shared, selection, stop}.make(name);
}

} // namespace dwell
