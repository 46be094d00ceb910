#include "app/gui/base/Strings.h"
#include "app/gui/summary/FindingsPanel.h"
#include "app/gui/views/PlotPanel.h"
#include "app/gui/views/TablePanel.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Widgets.h"
#include "core/analyses/probe/PointTables.h"
#include "core/model/Parts.h"

#include <QBoxLayout>
#include <QEvent>
#include <QTabWidget>

namespace dwell {
namespace {

class FiguresPanel : public AnalysisPanel {
public:
    explicit FiguresPanel(SessionModel& session) : AnalysisPanel{session, "summary", "Key figures"}
    {
        auto* content = new QWidget;
        auto* grid = new QGridLayout{content};
        grid->setContentsMargins({});
        grid->setHorizontalSpacing(16);
        grid->setVerticalSpacing(0);
        constexpr int PerLine = 3;
        for (int index = 0; index < int(Figures.size()); ++index) {
            m_values[index] = makeLabel({}, "title");
            m_values[index]->setObjectName(Figures[index].first);
            const int line = index / PerLine * 3;
            grid->addWidget(m_values[index], line, index % PerLine);
            grid->addWidget(makeLabel(Figures[index].second, "muted"), line + 1, index % PerLine);
            grid->setRowMinimumHeight(line + 2, 10);
        }
        grid->setRowStretch(grid->rowCount(), 1);
        setContent(content);
    }

private:
    static constexpr auto Figures = std::to_array<std::pair<const char*, const char*>>({
        {"duration_ns", "Duration"},
        {"avg_cpu_percent", "Mean of all cores"},
        {"cores", "Cores"},
        {"cpu_ns", "CPU time"},
        {"peak_cpu_percent", "Peak of all cores"},
        {"exit_code", "Exit code"},
    });

    Table shownTable() const override { return m_table; }

    void present(Table table) override
    {
        m_table = std::move(table);
        for (QLabel* label : m_values) {
            const std::size_t column = m_table.columnOf(label->objectName().toStdString());
            label->setText(
                toQString(formatCell(m_table.rows.front().cells[column], m_table.columns[column].unit)));
            label->setToolTip(toQString(m_table.columns[column].title));
        }
        showContent();
    }

    Table m_table;
    std::array<QLabel*, Figures.size()> m_values{};
};

QTabWidget* makeDetails(SessionModel& session)
{
    QTabWidget* tabs = makeTabs({});
    tabs->setMinimumHeight(150);
    const auto add = [&](std::string_view analysis, const QString& title) {
        auto* panel = new TablePanel{session, analysis, title};
        tabs->addTab(panel, title);
        return panel;
    };
    if (isMerged(session.snapshot()->info())) {
        add("imbalance", "Imbalance");
        add("ranks", "Ranks");
    }
    add("processes", "Processes")->setFocusOfSelection([](const Selection& selection) {
        return Selection{selection.range, selection.threads};
    });
    add("cpus", "CPUs")->setFocusOfSelection([](const Selection& selection) {
        return Selection{selection.range};
    });
    add("plots", "Plots");
    TablePanel* messages = add("messages", "Messages");
    messages->setAnalysis(firstMessagesTable);
    messages->setRowAction([&session](const Row& row) { session.showRange(*row.evidence.range); });
    const auto wholeRecording = [](const Selection&) { return Selection{}; };
    add("facts", "Machine")->setFocusOfSelection(wholeRecording);
    add("sources", "Sources")->setFocusOfSelection(wholeRecording);
    return tabs;
}

} // namespace

QWidget* makeSummaryView(SessionModel& session)
{
    auto* cpu = new PlotPanel{session, "cpu", "CPU over time", cpuPlot};
    cpu->selectRangeByDragging();
    cpu->setMinimumHeight(184);
    auto* figures = new FiguresPanel{session};
    figures->setMinimumWidth(340);

    QTabWidget* details = makeDetails(session);
    QBoxLayout* top = makeRow();
    top->addWidget(makeFindingsPanel(session, *details), 1);
    top->addWidget(figures);

    auto* content = new QWidget;
    QBoxLayout* column = makeColumn(content, 0);
    column->setContentsMargins(8, 8, 8, 8);
    column->addLayout(top);
    column->addSpacing(8);

    for (QWidget* part : std::array<QWidget*, 2>{cpu, details}) {
        part->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Ignored);
        column->addWidget(part, 1);
    }
    return makeScrolling(content);
}

} // namespace dwell
