#include "app/gui/views/ControlBar.h"
#include "app/gui/views/MetricTreePanel.h"
#include "app/gui/views/PlotPanel.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Widgets.h"
#include "core/model/Imports.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QSplitter>
#include <QStackedWidget>

namespace dwell {
namespace {

constexpr auto MetricExample = "DWELL_THROUGHPUT(\"disk\", \"write\", volume, bytes);\n"
                               "DWELL_REQUEST_BEGIN(\"read\", volume, id);\n"
                               "DWELL_REQUEST_END(\"read\", volume, id);   /* on any thread */";

// The node in the tree is not part of the session's selection, where it would empty every other view.
class MetricsView : public QStackedWidget {
public:
    explicit MetricsView(SessionModel& session);

private:
    PlotPanel* addPlot(std::string_view name, const QString& title, PlotFunction* function);
    void followSnapshot();
    void followTree();

    SessionModel& m_session;
    MetricTreePanel* m_tree = new MetricTreePanel{m_session};
    ControlBar* m_controls = new ControlBar{m_session};
    std::optional<NameId> m_node;
    PlotPanel* m_rate = addPlot("rate", "Over time", ratePlot);
    PlotPanel* m_buckets = addPlot("buckets", "Buckets", bucketsPlot);
    PlotPanel* m_steps = addPlot("request-steps", "Steps", stepsPlot);
    PlotPanel* m_durations = addPlot("durations", "Durations", histogramPlot);
};

MetricsView::MetricsView(SessionModel& session) : m_session{session}
{
    auto* absence = new Notice;
    absence->setText("This program has no metrics, requests or zones.\nTo count its work, or follow it "
                     "across threads, mark it:");
    if (isImported(session.snapshot()->info()))
        absence->setText("This trace has no async spans or zones to count.");
    else
        absence->addCode(MetricExample);
    addWidget(absence);

    QComboBox* measure = makeDropDown("What the bars measure", {"Values", "Calls"});
    m_rate->addControl(measure);
    m_rate->selectRangeByDragging();
    connect(measure, &QComboBox::currentIndexChanged, this,
            [this](int index) { m_rate->setOptions({.showsCalls = index == 1}); });

    QSplitter* plots = split(Qt::Horizontal, m_rate, m_buckets, 55);
    plots->addWidget(m_steps);
    plots->addWidget(m_durations);
    plots->setSizes({5500, 4500, 4500, 5500});
    auto* page = new QWidget;
    QBoxLayout* column = makeColumn(page);
    column->setContentsMargins(8, 8, 8, 8);
    column->addWidget(split(Qt::Vertical, m_tree, plots, 58), 1);
    column->addWidget(m_controls);
    addWidget(page);

    connect(m_tree, &MetricTreePanel::currentChanged, this, &MetricsView::followTree);
    connect(&session, &SessionModel::snapshotChanged, this, &MetricsView::followSnapshot);
    followSnapshot();
    followTree();
}

PlotPanel* MetricsView::addPlot(std::string_view name, const QString& title, PlotFunction* function)
{
    auto* panel = new PlotPanel{m_session, name, title, function};
    panel->setFocusOfSelection([this](const Selection& selection) {
        return m_node ? std::optional{Selection{selection.range, selection.threads, m_node}} : std::nullopt;
    });
    return panel;
}

void MetricsView::followSnapshot()
{
    const Snapshot& snapshot = *m_session.snapshot();
    const auto has = [&](Role role) { return !snapshot.tracksWith(role).empty(); };
    setCurrentIndex(
        has(Role::Metrics) || has(Role::Requests) || has(Role::Zones) || !snapshot.info().nodes.empty() ? 1
                                                                                                        : 0);
}

void MetricsView::followTree()
{
    // The shelves "Metrics", "Requests" and "Zones" are no groups of the program's.
    const TreeLine* line = m_tree->currentLine();
    m_controls->setTarget(line != nullptr && line->targets.size() == 1 ? line->targets.front()
                                                                       : ControlTarget{});

    const TreeLine* node = m_tree->currentNode();
    m_node = node != nullptr ? m_session.snapshot()->findName(node->targets.front().name) : std::nullopt;
    const bool isRequest = node != nullptr && node->table == &PeriodFigures::requests;
    const bool isZone = node != nullptr && node->table == &PeriodFigures::zones;
    const bool isMetric = node != nullptr && !isRequest && !isZone;
    m_durations->setOptions({.role = isRequest ? Role::Requests : Role::Zones});
    for (const auto& [panel, isShown] : {std::pair{m_rate, isMetric},
                                         {m_buckets, isMetric && m_tree->hasBuckets(*node)},
                                         {m_steps, isRequest},
                                         {m_durations, isRequest || isZone}}) {
        panel->setVisible(isShown);
        panel->refresh();
    }
}

} // namespace

QWidget* makeMetricsView(SessionModel& session)
{
    return new MetricsView{session};
}

} // namespace dwell
