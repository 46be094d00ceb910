#include "app/gui/views/ControlBar.h"
#include "app/gui/views/PlotPanel.h"
#include "app/gui/views/SpanLink.h"
#include "app/gui/views/TablePanel.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Widgets.h"
#include "core/model/Imports.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabWidget>

namespace dwell {
namespace {

constexpr auto Example = "#include <dwell/dwell.h>\n"
                         "void decode(void) { DWELL_ZONE(\"decode\"); /* ... */ }\n"
                         "// cc program.c $(pkg-config --cflags --libs dwell)";

// The tabs of lists, in order.
enum List { Zones, ByParent, ByTag, Frames, Requests };

class LatencyView : public QStackedWidget {
public:
    explicit LatencyView(SessionModel& session);

private:
    void addList(std::string_view analysis, const QString& title);
    QWidget* makeCharts();
    QWidget* makeHistogram();
    QWidget* makeSlowest(std::string_view analysis, std::vector<std::string_view> hiddenColumns);
    QWidget* makeRequestPanels();
    TablePanel& list() const { return *static_cast<TablePanel*>(m_lists->currentWidget()); }
    List listOf(NameId name) const;
    bool isListed(std::optional<NameId> name) const;
    bool showsAnotherName() const;
    std::optional<NameId> shownName() const;
    std::optional<Selection> focusOnShownName(Selection selection) const;
    void followSnapshot();
    void followChoice();
    void turnToChosenName();
    void chooseBins(const Plot& plot, std::size_t first, std::size_t last);

    SessionModel& m_session;
    QTabWidget* m_lists = new QTabWidget;
    ControlBar* m_controls = new ControlBar{m_session};
    PlotPanel* m_histogram = nullptr;
    PlotPanel* m_tail = new PlotPanel{m_session, "tail", "Tail", tailPlot};
    PlotPanel* m_overTime = new PlotPanel{m_session, "durations", "Durations over time", durationsPlot};
    QStackedWidget* m_beside = new QStackedWidget;
    QLabel* m_hint = new ElidedLabel{"muted"};
    QPushButton* m_show = new QPushButton{"Show on the Timeline"};
    SpanLink m_link{m_session};
    bool m_isLookingForName = false;
};

LatencyView::LatencyView(SessionModel& session) : m_session{session}
{
    auto* absence = new Notice;
    absence->setText("This program has no zones, frames or requests, so there are no durations to show.\n"
                     "Timeline and Threads still work. To time a piece of code, mark it:");
    if (isImported(session.snapshot()->info()))
        absence->setText(
            "This trace has no zones or async spans, so there are no durations to show.\nPrograms mark them "
            "by writing \"B|pid|name\" and \"E\" to trace_marker, as atrace does.");
    else
        absence->addCode(Example);
    addWidget(absence);

    addList("zones", "Zones");
    addList("nested", "By parent");
    addList("tags", "By tag");
    addList("frames", "Frames");
    addList("requests", "Requests");
    setStyleRole(*m_lists, "inner");
    m_beside->addWidget(makeSlowest("slowest", {"name", "self_ns", "tid", "tag"}));
    m_beside->addWidget(makeRequestPanels());
    QSplitter* panels = split(Qt::Vertical, m_lists, split(Qt::Horizontal, makeCharts(), m_beside, 64), 46);
    auto* page = new QWidget;
    QBoxLayout* column = makeColumn(page);
    column->setContentsMargins(8, 0, 8, 8);
    column->addWidget(panels, 1);
    column->addWidget(m_controls);
    addWidget(page);

    connect(m_lists, &QTabWidget::currentChanged, this, &LatencyView::followChoice);
    connect(&session, &SessionModel::snapshotChanged, this, &LatencyView::followSnapshot);
    connect(&session, &SessionModel::selectionChanged, this, [this] {
        m_isLookingForName = true;
        turnToChosenName();
        followChoice();
    });
    followSnapshot();
}

void LatencyView::addList(std::string_view analysis, const QString& title)
{
    auto* panel = new TablePanel{m_session, analysis, title};
    const bool choosesTag = m_lists->count() == ByTag;
    const bool hasThreads = m_lists->count() != Requests;
    panel->setFocusOfSelection([choosesTag, hasThreads](Selection selection) {
        if (!hasThreads)
            selection.threads.clear();
        selection.zone.reset();
        selection.durations.reset();
        if (choosesTag)
            selection.tag.reset();
        return selection;
    });
    panel->setChoice(
        [this](const Row& row) {
            return row.evidence.zone == m_session.selection().zone &&
                   row.evidence.tag == m_session.selection().tag;
        },
        false);
    connect(panel, &TablePanel::rowsChosen, this, [this, choosesTag](const std::vector<Selection>& evidence) {
        Selection selection = m_session.selection();
        selection.zone = evidence.empty() ? std::nullopt : evidence.front().zone;
        selection.durations.reset();
        if (choosesTag)
            selection.tag = evidence.empty() ? std::nullopt : evidence.front().tag;
        m_session.select(std::move(selection));
    });
    connect(panel, &Panel::answered, this, [this] {
        turnToChosenName();
        followChoice();
    });
    m_lists->addTab(panel, title);
}

QWidget* LatencyView::makeCharts()
{
    for (PlotPanel* panel : {m_tail, m_overTime}) {
        panel->setFocusOfSelection([this](Selection selection) {
            selection.durations.reset();
            return focusOnShownName(std::move(selection));
        });
    }
    connect(&m_tail->plotWidget(), &PlotWidget::barsChosen, this, [this](std::size_t first) {
        chooseBins(m_tail->plotWidget().plot(), first, m_tail->plotWidget().plot().barCount() - 1);
    });
    m_overTime->selectRangeByDragging();
    return makeTabs({{"Histogram", makeHistogram()}, {"Tail", m_tail}, {"Over time", m_overTime}});
}

QWidget* LatencyView::makeHistogram()
{
    m_histogram = new PlotPanel{m_session, "histogram", "Histogram", histogramPlot};
    m_histogram->setFocusOfSelection([this](Selection selection) {
        selection.durations.reset();
        return focusOnShownName(std::move(selection));
    });
    connect(&m_histogram->plotWidget(), &PlotWidget::barsChosen, this,
            [this](std::size_t first, std::size_t last) {
                chooseBins(m_histogram->plotWidget().plot(), first, last);
            });
    connect(m_histogram, &Panel::answered, this, &LatencyView::followChoice);

    QComboBox* scale = makeDropDown("The scale of durations", {"Logarithmic", "Linear"});
    m_histogram->addControl(scale);
    connect(scale, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_histogram->setOptions(
            {index == 0 ? Binning::Logarithmic : Binning::Linear, m_histogram->options().role});
        m_tail->setOptions(m_histogram->options());
    });

    QBoxLayout* footer = makeRow();
    footer->addWidget(m_hint, 1);
    footer->addWidget(m_show);
    static_cast<QBoxLayout*>(m_histogram->layout())->addLayout(footer);
    QSizePolicy steady = m_show->sizePolicy();
    steady.setRetainSizeWhenHidden(true);
    m_show->setSizePolicy(steady);
    connect(m_show, &QPushButton::clicked, &m_session, &SessionModel::showSelection);
    return m_histogram;
}

QWidget* LatencyView::makeRequestPanels()
{
    auto* steps = new PlotPanel{m_session, "steps", "Steps", stepsPlot};
    steps->setFocusOfSelection(
        [this](Selection selection) { return focusOnShownName(std::move(selection)); });
    return makeTabs({{"Steps", steps}, {"Slowest", makeSlowest("slowest_requests", {"name"})}});
}

QWidget* LatencyView::makeSlowest(std::string_view analysis, std::vector<std::string_view> hiddenColumns)
{
    auto* slowest = new TablePanel{m_session, analysis, "Slowest"};
    slowest->hideColumns(std::move(hiddenColumns));
    slowest->setFocusOfSelection(
        [this](Selection selection) { return focusOnShownName(std::move(selection)); });
    slowest->setRowAction([this, slowest](const Row& row) {
        // Another span of this name may start with it, inside it or in another process.
        const auto duration = std::get<std::int64_t>(row.cells[slowest->table().columnOf("duration_ns")]);
        Selection exact = row.evidence;
        exact.durations = {duration, duration + 1};
        m_link.show(exact);
    });
    return slowest;
}

List LatencyView::listOf(NameId name) const
{
    const Snapshot& snapshot = *m_session.snapshot();
    const auto isNamed = [&](TrackId track) { return snapshot.track(track).name == name; };
    const auto isNameOf = [&](Role role) { return std::ranges::any_of(snapshot.tracksWith(role), isNamed); };
    return isNameOf(Role::Frames) ? Frames : isNameOf(Role::Requests) ? Requests : Zones;
}

bool LatencyView::isListed(std::optional<NameId> name) const
{
    return std::ranges::any_of(list().table().rows,
                               [&](const Row& row) { return row.evidence.zone == name; });
}

// Whether the selected name is of another kind than the list, like a zone beside the requests.
bool LatencyView::showsAnotherName() const
{
    const std::optional<NameId> name = m_session.selection().zone;
    const int shown = m_lists->currentIndex();
    return name && !isListed(name) && listOf(*name) != (shown < Frames ? int{Zones} : shown);
}

// The selected name, or else the one with the most time in the list.
std::optional<NameId> LatencyView::shownName() const
{
    if ((m_session.selection().zone && !showsAnotherName()) || list().table().rows.empty())
        return m_session.selection().zone;
    return list().table().rows.front().evidence.zone;
}

std::optional<Selection> LatencyView::focusOnShownName(Selection selection) const
{
    selection.zone = shownName();
    if (showsAnotherName())
        selection.durations.reset();
    const bool hasListAnswered = !list().table().columns.empty();
    return selection.zone || hasListAnswered ? std::optional{selection} : std::nullopt;
}

void LatencyView::followSnapshot()
{
    const auto has = [this](Role role) { return !m_session.snapshot()->tracksWith(role).empty(); };
    const bool hasSpans = std::ranges::any_of(SpanRoles, has);
    if (currentIndex() == 0)
        m_lists->setCurrentIndex(has(Role::Zones) || !hasSpans ? Zones
                                 : has(Role::Frames)           ? Frames
                                                               : Requests);
    setCurrentIndex(hasSpans ? 1 : 0);
}

// A name that was chosen elsewhere may belong to another list.
void LatencyView::turnToChosenName()
{
    if (!m_isLookingForName || !list().isCurrent())
        return;
    m_isLookingForName = false;
    if (const std::optional<NameId> name = m_session.selection().zone; name && !isListed(name))
        m_lists->setCurrentIndex(listOf(*name));
}

void LatencyView::followChoice()
{
    const int shown = m_lists->currentIndex();
    const Role role = shown == Frames ? Role::Frames : shown == Requests ? Role::Requests : Role::Zones;
    m_histogram->setOptions({m_histogram->options().binning, isListed(shownName()) && role != Role::Zones
                                                                 ? std::optional{role}
                                                                 : std::nullopt});
    m_tail->setOptions(m_histogram->options());
    for (PlotPanel* panel : {m_histogram, m_tail, m_overTime})
        panel->refresh();
    m_beside->setCurrentIndex(role == Role::Requests ? 1 : 0);
    for (auto* panel : m_beside->findChildren<dwell::Panel*>())
        panel->refresh();

    const std::optional<NameId> name =
        role == Role::Frames || showsAnotherName() ? std::nullopt : m_session.selection().zone;
    m_controls->setTarget(name
                              ? ControlTarget{role == Role::Zones ? ControlTarget::Zone : ControlTarget::Node,
                                              m_session.snapshot()->name(*name)}
                              : ControlTarget{});

    const std::optional<TimeRange> durations =
        showsAnotherName() ? std::nullopt : m_session.selection().durations;
    const Plot& plot = m_histogram->plotWidget().plot();
    m_histogram->plotWidget().setMarked(durations);
    m_tail->plotWidget().setMarked(durations);
    m_show->setVisible(durations && !plot.isEmpty());
    m_hint->setText(plot.isEmpty()      ? ""
                    : durations         ? "The marked durations are selected in every view."
                    : shown == ByParent ? "Under every parent. Drag over the tail to select the slow ones."
                    : shown == Requests ? "Whole requests. Drag over the tail to select the slow ones."
                                        : "Drag over the tail to select the slow ones.");
}

void LatencyView::chooseBins(const Plot& plot, std::size_t first, std::size_t last)
{
    Selection selection = m_session.selection();
    selection.zone = plot.table.rows[first].evidence.zone;
    // A tail has no upper end: slower ones may yet be recorded.
    selection.durations = {plot.edges[first], last + 1 == plot.barCount() ? Forever : plot.edges[last + 1]};
    m_session.select(std::move(selection));
}

} // namespace

QWidget* makeLatencyView(SessionModel& session)
{
    return new LatencyView{session};
}

} // namespace dwell
