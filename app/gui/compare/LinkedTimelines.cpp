#include "app/gui/compare/LinkedTimelines.h"

#include "app/gui/base/Strings.h"
#include "app/gui/compare/ComparePlots.h"
#include "app/gui/recording/SessionFiles.h"
#include "app/gui/timeline/Controls.h"
#include "app/gui/timeline/Legend.h"
#include "app/gui/timeline/TimelineChart.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/widgets/Widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QSplitter>

namespace dwell {

using timeline::Canvas;
using timeline::Navigator;

namespace {

enum AnchorKind { AtStart, AtSelection, AtMarker, AtFirstSpan };

TimeRange shifted(TimeRange range, Nanos by)
{
    return {range.begin + by, range.end + by};
}

} // namespace

LinkedTimelines::LinkedTimelines(CompareModel& model)
    : m_model{model},
      m_column{makeColumn(this, 2)},
      m_anchor{makeDropDown("Align at")},
      m_hint{new ElidedLabel{"muted"}},
      m_scrollsTogether{new QCheckBox{"Scroll together"}},
      m_sideBySide{new QCheckBox{"Side by side"}}
{
    m_anchor->setObjectName("alignment");
    m_anchor->addItems({"the start", "the start of each selection", "marker A"});
    m_anchor->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_anchor->setMinimumContentsLength(22);
    m_hint->setObjectName("alignment-hint");
    m_hint->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QBoxLayout* header = makeRow();
    header->addWidget(makeLabel("Align at"));
    header->addWidget(m_anchor);
    header->addWidget(m_hint, 1);
    header->addWidget(m_scrollsTogether);
    header->addWidget(m_sideBySide);
    m_column->addLayout(header);
    m_scrollsTogether->setChecked(true);

    connect(m_anchor, &QComboBox::activated, this, &LinkedTimelines::findAnchors);
    connect(m_sideBySide, &QCheckBox::toggled, this, &LinkedTimelines::arrange);
    connect(&m_search, &JobBase::failed, m_hint, &QLabel::setText);
    connect(&model, &CompareModel::compared, this, &LinkedTimelines::listAnchors);
    connect(&model, &CompareModel::sidesChanged, this, [this] {
        dropCanvases();
        addCanvases();
    });
}

LinkedTimelines::~LinkedTimelines()
{
    dropCanvases();
}

void LinkedTimelines::showEvent(QShowEvent*)
{
    addCanvases();
}

void LinkedTimelines::dropCanvases()
{
    m_search.cancel();
    // A widget still gets events while it is being destroyed.
    qDeleteAll(findChildren<timeline::Controls*>());
    m_canvases = {};
    delete std::exchange(m_both, nullptr);
}

void LinkedTimelines::addCanvases()
{
    if (m_both || !isVisible() || !m_model.modelOf(BaseSide) || !m_model.modelOf(CandidateSide))
        return;
    m_both = new QWidget;
    QBoxLayout* column = makeColumn(m_both, 0);
    QWidget* base = makeSide(BaseSide);
    QSplitter* splitter = split(Qt::Vertical, base, makeSide(CandidateSide), 50);
    splitter->setHandleWidth(3);
    column->addWidget(splitter, 1);
    column->addWidget(new timeline::Legend{*m_canvases[CandidateSide], *m_model.modelOf(CandidateSide)});
    m_column->addWidget(m_both, 1);
    arrange();
    align({}, {});
    m_canvases[BaseSide]->navigate(&Navigator::showAll);
    findAnchors();
}

void LinkedTimelines::arrange()
{
    if (!m_both)
        return;
    const bool isBeside = m_sideBySide->isChecked();
    m_both->findChild<QSplitter*>()->setOrientation(isBeside ? Qt::Horizontal : Qt::Vertical);
    for (Canvas* canvas : m_canvases) {
        canvas->setNamesWidth(timeline::DefaultNamesWidth * (isBeside ? 3 : 4) / 4);
        // There is room for few rows, and those of the threads say the most.
        const std::vector<timeline::Section>& sections = canvas->rows().sections;
        const auto thread = std::ranges::find(sections, timeline::SectionId::Thread,
                                              [](const auto& each) { return each.id.kind; });
        if (thread != sections.end() && !isBeside)
            canvas->verticalScrollBar()->setValue(thread->top);
    }
}

QWidget* LinkedTimelines::makeSide(SideIndex side)
{
    SessionModel& session = *m_model.modelOf(side);
    Canvas* canvas = m_canvases[side] = new Canvas{session};
    canvas->setObjectName(QString{SideWords[side]} + "-timeline");
    auto* exports = new ExportMenu{*canvas, QString{SideTitles[side]} + " timeline",
                                   [canvas] { return std::make_unique<timeline::TimelineChart>(*canvas); }};
    connect(new timeline::Controls{*canvas, session}, &timeline::Controls::menuOpening, exports,
            [exports](QMenu* menu) { menu->addActions(exports->actions()); });
    connect(canvas, &Canvas::failed, m_hint, &QLabel::setText);
    connect(canvas, &Canvas::viewChanged, this, [this, side] { follow(side); });
    connect(canvas->verticalScrollBar(), &QScrollBar::valueChanged, this,
            [this, side, before = 0](int value) mutable {
                const int moved = value - std::exchange(before, value);
                if (m_scrollsTogether->isChecked() && m_canvases[side] && m_canvases[side]->underMouse()) {
                    QScrollBar& other = *m_canvases[1 - side]->verticalScrollBar();
                    other.setValue(other.value() + moved);
                }
            });
    connect(&session, &SessionModel::edited, canvas, [this] {
        if (m_anchor->currentIndex() == AtMarker)
            findAnchors();
    });
    connect(&session, &SessionModel::selectionChanged, canvas, [this] {
        if (m_anchor->currentIndex() == AtSelection)
            findAnchors();
    });

    // It stands in the corner that the axis leaves free.
    QComboBox* runs = makeDropDown("The run to show");
    runs->setParent(canvas);
    const std::span<const RunOfSide> all = m_model.runsOf(side);
    for (std::size_t run = 0; run < all.size(); ++run) {
        runs->addItem(SideTitles[side] + (all.size() > 1 ? QString{", run %1"}.arg(run + 1) : ""));
        runs->setItemData(int(run), toRichText(toLine(all[run].path)), Qt::ToolTipRole);
    }
    runs->setCurrentIndex(int(m_model.shownRunOf(side)));
    runs->setObjectName(QString{SideWords[side]} + "-run");
    runs->setFocusPolicy(Qt::TabFocus);
    runs->move(2, 1);
    connect(
        runs, &QComboBox::activated, this, [this, side](int run) { m_model.showRun(side, std::size_t(run)); },
        Qt::QueuedConnection);
    return canvas;
}

void LinkedTimelines::listAnchors()
{
    const QVariant chosen = m_anchor->currentData();
    while (m_anchor->count() > AtFirstSpan)
        m_anchor->removeItem(AtFirstSpan);
    for (const auto& [role, name] : spanNamesOf(m_model.result()->comparison))
        m_anchor->addItem("the first " + toLine(name), QByteArray::fromStdString(name));
    if (chosen.isValid()) {
        m_anchor->setCurrentIndex(std::max(m_anchor->findData(chosen), 0));
        findAnchors();
    }
}

void LinkedTimelines::findAnchors()
{
    m_search.cancel();
    if (!m_both)
        return;
    const int kind = m_anchor->currentIndex();
    Anchors anchors;
    BySide<RunOfSide> shown;
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        const SessionModel& session = *m_model.modelOf(side);
        const Selection& selection = session.selection();
        shown[side] = {{}, session.snapshot(), {.range = selection.range, .threads = selection.threads}};
        anchors[side] = kind == AtMarker ? m_canvases[side]->markers().front()
                        : kind == AtSelection
                            ? session.snapshot()->range().clippedTo(selection.rangeOrAll()).begin
                            : session.snapshot()->range().begin;
    }
    if (kind < AtFirstSpan)
        return align(anchors, "Point at the same moment in each timeline and press 1 to place its marker A.");
    m_search.restart(
        [shown, name = m_anchor->currentData().toByteArray().toStdString()](std::stop_token stop) {
            Anchors found;
            for (const SideIndex side : {BaseSide, CandidateSide}) {
                Selection selection = shown[side].selection;
                selection.zone = shown[side].data->findName(name);
                if (const auto first =
                        selection.zone ? findSpan(*shown[side].data, selection, {}, Direction::Forward, stop)
                                       : std::nullopt)
                    found[side] = first->event.start;
            }
            return found;
        },
        [this](const Anchors& found) {
            align(found, "One side has none in its selection, so they are aligned at the start.");
        });
}

void LinkedTimelines::align(const Anchors& anchors, const QString& lack)
{
    const bool hasBoth = anchors[BaseSide] && anchors[CandidateSide];
    for (const SideIndex side : {BaseSide, CandidateSide})
        m_anchors[side] = hasBoth ? *anchors[side] : m_model.modelOf(side)->snapshot()->range().begin;
    m_hint->setText(hasBoth ? "They zoom and pan together. Drag in either to select what that side compares."
                            : lack);
    // The one that is being worked in stays still.
    const SideIndex leader = m_canvases[CandidateSide]->hasFocus() ? CandidateSide : BaseSide;
    follow(leader);
}

// Each may go wherever either session has something to show, or the shorter one would hold the other back.
void LinkedTimelines::follow(SideIndex leader)
{
    if (m_isFollowing || !m_both || !m_canvases[CandidateSide])
        return;
    const QScopedValueRollback following{m_isFollowing, true};
    TimeRange bounds{Forever, -Forever};
    for (const SideIndex side : {BaseSide, CandidateSide}) {
        const TimeRange own = shifted(m_model.modelOf(side)->snapshot()->range(), -m_anchors[side]);
        bounds = {std::min(bounds.begin, own.begin), std::max(bounds.end, own.end)};
    }
    if (const TimeRange wanted = shifted(bounds, m_anchors[leader]);
        m_canvases[leader]->navigator().bounds() != wanted) {
        m_canvases[leader]->navigate([&](Navigator& navigator) {
            const bool showedAll = navigator.view() == navigator.bounds();
            navigator.setBounds(wanted, false);
            navigator.show(showedAll ? wanted : navigator.view());
        });
    }
    const auto other = SideIndex(1 - leader);
    m_canvases[other]->navigate([&](Navigator& navigator) {
        navigator.setBounds(shifted(bounds, m_anchors[other]), false);
        navigator.show(shifted(m_canvases[leader]->navigator().view(), m_anchors[other] - m_anchors[leader]));
    });
}

} // namespace dwell
