#include "app/gui/compare/CompareView.h"

#include "app/gui/base/Strings.h"
#include "app/gui/compare/ComparePanels.h"
#include "app/gui/compare/DifferencesView.h"
#include "app/gui/compare/LinkedTimelines.h"
#include "app/gui/compare/RepeatDialog.h"
#include "app/gui/compare/RunDots.h"
#include "app/gui/compare/SideButton.h"
#include "app/gui/recording/OpenSession.h"
#include "app/gui/recording/SessionFiles.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Appearance.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"
#include "core/base/Error.h"

#include <QBoxLayout>
#include <QDoubleSpinBox>
#include <QEvent>
#include <QTabWidget>
#include <QToolButton>

namespace dwell {
namespace {

// "Governor: powersave → performance", with long values cut down to where they differ.
QString briefOf(const Row& circumstance)
{
    constexpr qsizetype Longest = 44;
    BySide<QString> values{toQString(formatCell(circumstance.cells[1], Unit::None)),
                           toQString(formatCell(circumstance.cells[2], Unit::None))};
    const auto alike =
        std::ranges::mismatch(values[BaseSide], values[CandidateSide]).in1 - values[BaseSide].begin();
    const bool isLong = std::max(values[BaseSide].size(), values[CandidateSide].size()) > Longest;
    for (QString& value : values) {
        if (isLong && alike > Longest / 2)
            value = "…" + value.mid(alike - Longest / 3);
        if (value.size() > Longest)
            value = value.left(Longest) + "…";
    }
    return toQString(formatCell(circumstance.cells[0], Unit::None)) + ": " + values[BaseSide] + " → " +
           values[CandidateSide];
}

} // namespace

QWidget* makeCompareView(SessionModel& session)
{
    return new CompareView{session};
}

CompareView::CompareView(SessionModel& session) : m_model{session}, m_notice{new Notice}
{
    QBoxLayout* column = makeColumn(this, 6);
    column->setContentsMargins(8, 6, 8, 8);
    column->addLayout(makeHeader());
    column->addWidget(makeVerdictCard());
    m_tabs = makeTabs({{"Differences", makeDifferencesView(m_model)},
                       {"Durations", makeDurationsComparison(m_model)},
                       {"Flame graph", makeFlameComparison(m_model)},
                       {"Utilization", makeThreadsComparison(m_model)},
                       {"Residency", makeResidencyComparison(m_model)},
                       {"Timelines", new LinkedTimelines{m_model}}});
    column->addWidget(m_tabs, 1);
    column->addWidget(m_notice, 1);
    connect(&m_model, &CompareModel::stateChanged, this, &CompareView::showState);
    connect(m_tabs, &QTabWidget::currentChanged, this, &CompareView::showState);
    showState();
}

CompareView::~CompareView()
{
    // They refer to the model, which would otherwise go first.
    m_tabs->disconnect(this);
    delete m_tabs;
}

void CompareView::attach(const OpenSession& session)
{
    m_session = &session;
    const auto takePath = [this] {
        m_model.setOwnPath(m_session->path());
        for (const SideControls& controls : m_controls)
            controls.button->setOwnPath(m_session->path());
    };
    connect(&session, &OpenSession::saved, this, takePath);
    takePath();
}

void CompareView::setReportMenu(QMenu* menu)
{
    m_report->setMenu(menu);
}

void CompareView::showEvent(QShowEvent*)
{
    const std::string baseline = starredBaseline();
    if (m_model.pathsOf(BaseSide).empty() && !baseline.empty() && !isBaseline(m_model.ownPath()))
        m_model.choose(BaseSide, {baseline});
    m_model.setWatched(true);
    showState();
}

void CompareView::changeEvent(QEvent* event)
{
    // Not at once: the application is in the middle of restyling its widgets.
    if (event->type() == QEvent::PaletteChange)
        QMetaObject::invokeMethod(this, &CompareView::showState, Qt::QueuedConnection);
}

void CompareView::hideEvent(QHideEvent*)
{
    m_model.setWatched(false);
}

QBoxLayout* CompareView::makeHeader()
{
    m_swap = makeIconButton(icon("swap", &Theme::mutedText), "Swap the sides");
    m_tolerance = new QDoubleSpinBox;
    m_tolerance->setObjectName("tolerance");
    m_tolerance->setAccessibleName("Tolerance");
    m_tolerance->setRange(0, 100);
    m_tolerance->setDecimals(1);
    m_tolerance->setPrefix("Tolerance ±");
    m_tolerance->setSuffix("%");
    m_tolerance->setKeyboardTracking(false);
    m_tolerance->setToolTip("The tolerance: a smaller change counts as none");
    m_repeat = makeFlatButton(icon("again"), "Repeat Runs…");
    m_repeat->setToolTip("Record several runs of one side or both");
    m_report = makeFlatButton(icon("save"), "Report");
    m_report->setPopupMode(QToolButton::InstantPopup);
    m_report->setToolTip("Write this comparison, with its charts, to an HTML or PDF file");

    QBoxLayout* row = makeRow(nullptr, 4);
    addSideControls(*row, BaseSide);
    row->addWidget(m_swap);
    row->addSpacing(4);
    addSideControls(*row, CandidateSide);
    row->addStretch();
    for (QWidget* widget : std::initializer_list<QWidget*>{m_tolerance, m_repeat, m_report})
        row->addWidget(widget);
    connect(m_swap, &QToolButton::clicked, &m_model, &CompareModel::swapSides);
    connect(m_tolerance, &QDoubleSpinBox::valueChanged, &m_model, &CompareModel::setTolerance);
    connect(m_repeat, &QToolButton::clicked, this, &CompareView::repeatRuns);
    return row;
}

void CompareView::addSideControls(QBoxLayout& row, SideIndex side)
{
    auto& [button, star, scope] = m_controls[side] = {
        new SideButton{side}, makeIconButton({}, "Star as Baseline"), makeFlatButton(icon("close"), {})};
    star->setObjectName(QString{SideWords[side]} + "-star");
    scope->setObjectName(QString{SideWords[side]} + "-scope");
    setStyleRole(*scope, "chip");
    scope->setIconSize({12, 12});
    scope->setMinimumWidth(40);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{makeLabel(SideTitles[side], "heading"), button, star, scope})
        row.addWidget(widget);
    connect(button, &SideButton::chosen, this,
            [this, side](const SidePaths& paths) { m_model.choose(side, paths); });
    connect(scope, &QToolButton::clicked, this, [this, side] { m_model.modelOf(side)->select({}); });
    connect(star, &QToolButton::clicked, this, [this, side] {
        const std::string& path = m_model.pathsOf(side).front();
        starBaseline(isBaseline(path) ? std::string{} : path);
        showState();
    });
}

QFrame* CompareView::makeVerdictCard()
{
    m_card = new QFrame;
    m_verdict = makeLabel({}, "title");
    m_verdict->setObjectName("verdict");
    m_detail = makeParagraph({});
    m_detail->setObjectName("verdict-detail");
    m_circumstances = makeParagraph({}, "muted");
    m_circumstances->setObjectName("circumstances");
    m_offer = new QPushButton{"Repeat Runs…"};
    connect(m_offer, &QPushButton::clicked, this, &CompareView::repeatRuns);

    QBoxLayout* top = makeRow(nullptr, 14);
    top->addWidget(m_verdict);
    top->addWidget(m_detail, 1);
    top->addWidget(m_offer);
    QBoxLayout* column = makeCard(*m_card);
    column->setSpacing(4);
    column->addLayout(top);
    column->addWidget(m_circumstances);
    return m_card;
}

void CompareView::showState()
{
    const bool hasSides = m_model.modelOf(BaseSide) && m_model.modelOf(CandidateSide);
    const QString obstacle = m_repeating ? m_repeating->progress() : m_model.obstacle();
    // Timelines need no result, and keep their place while the next one is worked out.
    const bool isOfTimelines = qobject_cast<LinkedTimelines*>(m_tabs->currentWidget());
    const bool hasContent = obstacle.isEmpty() && (m_model.result() || (isOfTimelines && hasSides));
    if (m_model.result())
        showVerdict();
    showSide(BaseSide);
    showSide(CandidateSide);
    m_swap->setEnabled(hasSides);
    m_report->setEnabled(m_model.isCurrent());
    m_repeat->setEnabled(m_model.modelOf(CandidateSide) && !m_repeating &&
                         !m_model.ownSession().isRecording());
    if (const QSignalBlocker blocker{m_tolerance}; m_tolerance->value() != m_model.tolerance())
        m_tolerance->setValue(m_model.tolerance());

    m_notice->setText(obstacle.isEmpty() ? "Comparing…" : obstacle);
    offerNextStep(obstacle.isEmpty());
    m_notice->setVisible(!hasContent);
    m_tabs->setVisible(hasContent);
    m_card->setVisible(hasContent && !m_verdict->text().isEmpty());
    m_card->setEnabled(m_model.isCurrent());
}

void CompareView::offerNextStep(bool isComparing)
{
    if (m_repeating) {
        m_notice->setButton("Cancel", [this] {
            m_repeating.reset();
            showState();
        });
    } else if (isComparing) {
        m_notice->setButton("Cancel", [this] { m_model.cancel(); });
    } else if (m_model.canTryAgain()) {
        m_notice->setButton("Try Again", [this] { m_model.tryAgain(); });
    } else if (m_model.pathsOf(BaseSide).empty() && m_repeat->isEnabled() &&
               !requestFor(CandidateSide).command.isEmpty()) {
        m_notice->setButton(m_model.runsOf(CandidateSide).size() > 1 ? "Run Again…" : "Repeat Runs…",
                            [this] { repeatRuns(); });
    } else {
        m_notice->setButton({});
    }
}

void CompareView::showSide(SideIndex side)
{
    const auto& [button, star, scope] = m_controls[side];
    const SidePaths& paths = m_model.pathsOf(side);
    button->setPaths(paths);
    if (const qsizetype count = std::ssize(m_model.runsOf(side)); count > 1)
        button->setText(button->text() + QString{" (%1 runs)"}.arg(count));
    const bool isStarred = paths.size() == 1 && isBaseline(paths.front());
    star->setVisible(paths.size() == 1);
    star->setIcon(isStarred ? icon("star", &Theme::runnable) : icon("star-outline", &Theme::mutedText));
    star->setToolTip(isStarred ? "This is the baseline. Click to remove the star."
                               : "Star it as the baseline: later recordings are compared with it");

    const SessionModel* session = m_model.modelOf(side);
    const bool isNarrowed =
        session && session->selection() != Selection{.function = session->selection().function};
    scope->setVisible(isNarrowed);
    if (!isNarrowed)
        return;
    const QString text =
        toLine(describeScope(*session->snapshot(), session->selection())).remove("whole recording, ");
    scope->setText(toMenuText(fontMetrics().elidedText(text, Qt::ElideMiddle, 130)));
    scope->setToolTip(toRichText("Remove this side's selection: " + text));
}

void CompareView::showVerdict()
{
    constexpr std::size_t MostBriefs = 5;
    const Comparison& comparison = m_model.result()->comparison;
    const Headline headline = headlineOf(comparison);
    const bool isFlagged = headline.verdict == Verdict::Worse || headline.verdict == Verdict::Better;
    m_verdict->setText(toQString(headline.title));
    m_verdict->setStyleSheet(isFlagged ? "color: " + colorOf(headline.verdict, Theme::of(palette())).name()
                                       : QString{});
    m_detail->setText(toQString(headline.detail));
    m_offer->setVisible(!comparison.hasRepeats() && !requestFor(CandidateSide).command.isEmpty());

    const std::vector<Row>& rows = comparison.circumstances.rows;
    QStringList briefs;
    QStringList whole;
    for (const Row& row : rows) {
        if (std::size_t(briefs.size()) < MostBriefs)
            briefs.append(briefOf(row));
        whole.append(toQString(formatCell(row.cells[0], Unit::None) +
                               "\n  Base: " + formatCell(row.cells[1], Unit::None).substr(0, 300) +
                               "\n  Candidate: " + formatCell(row.cells[2], Unit::None).substr(0, 300)));
    }
    if (rows.size() > MostBriefs)
        briefs.append(QString{"%1 more: point here"}.arg(rows.size() - MostBriefs));
    m_circumstances->setText(rows.empty() ? "Nothing else is known to have differed."
                                          : "Also differed:   " + briefs.join("   ·   "));
    m_circumstances->setToolTip(rows.empty() ? QString{} : toRichText(whole.join('\n')));
}

RecordRequest CompareView::requestFor(SideIndex side) const
{
    if (!m_model.modelOf(side))
        return {};
    const std::string& path = m_model.pathsOf(side).front();
    if (m_requests.contains(path))
        return m_requests.at(path);
    if (path == m_model.ownPath() && m_session->request() && !m_session->request()->pid)
        return *m_session->request();
    const RecordRequest request = requestLike(*m_model.modelOf(side)->snapshot());
    return request.pid ? RecordRequest{} : request;
}

void CompareView::repeatRuns()
{
    proposeRuns(false);
}

void CompareView::runAgain()
{
    const SidePaths& base = m_model.pathsOf(BaseSide);
    proposeRuns(base.size() != 1 || !isBaseline(base.front()));
}

void CompareView::proposeRuns(bool prefersLatestBase)
{
    if (!m_repeat->isEnabled())
        return;
    RepeatRequest request{{requestFor(BaseSide), requestFor(CandidateSide)}};
    auto& [base, candidate] = request.sides;
    // The same command would only run the candidate's program again.
    const bool isSameCommand = base.command == candidate.command && base.folder == candidate.folder;
    if (isSameCommand)
        base = {};
    // Both are recorded alike, or the recorder's own cost would differ.
    RecordRequest alike = candidate;
    std::tie(alike.command, alike.folder) = std::tie(base.command, base.folder);
    base = std::move(alike);
    request.count = std::max(request.count, int(m_model.runsOf(BaseSide).size()));
    const std::size_t baseRuns = m_model.runsOf(BaseSide).size();
    const bool shiftsSides = m_model.runsOf(CandidateSide).size() > 1 &&
                             (m_model.pathsOf(BaseSide).empty() || (baseRuns == 1 && areOfOneBuild()) ||
                              (prefersLatestBase && isSameCommand));
    const SidePaths nextBase = shiftsSides ? m_model.pathsOf(CandidateSide) : SidePaths{};
    const bool lacksOldBuild = isSameCommand && baseRuns == 1 && !areOfOneBuild() && !shiftsSides;
    askHowToRepeat(
        this, request,
        lacksOldBuild ? "The base has one run, of a build that has since been replaced. For a verdict, build "
                        "the old code under another name, and give that command as the base."
                      : "",
        shiftsSides, [this, nextBase](const RepeatRequest& accepted) { startRepeating(accepted, nextBase); });
}

bool CompareView::areOfOneBuild() const
{
    const auto buildOfSide = [this](SideIndex side) { return buildOf(*m_model.runsOf(side).front().data); };
    return !m_model.runsOf(BaseSide).empty() && !m_model.runsOf(CandidateSide).empty() &&
           buildOfSide(BaseSide) == buildOfSide(CandidateSide);
}

void CompareView::startRepeating(const RepeatRequest& request, const SidePaths& nextBase)
{
    try {
        m_repeating = std::make_unique<RepeatedRecording>(request);
    } catch (const Error& error) {
        return showError(this, "Cannot Record", toLine(error.what()));
    }
    connect(m_repeating.get(), &RepeatedRecording::progressed, this, &CompareView::showState);
    connect(m_repeating.get(), &RepeatedRecording::ended, this, [=, this](const QString& problem) {
        const BySide<std::string> folders = m_repeating->folders();
        m_repeating.release()->deleteLater();
        showState();
        if (!problem.isEmpty())
            return showError(this, "Cannot Record", problem);
        if (folders[BaseSide].empty() && !nextBase.empty())
            m_model.choose(BaseSide, nextBase);
        for (const SideIndex side : {BaseSide, CandidateSide}) {
            if (folders[side].empty())
                continue;
            m_requests[folders[side]] = request.sides[side];
            m_model.choose(side, {folders[side]});
        }
        if (!folders[CandidateSide].empty())
            emit candidateRecorded(m_requests);
    });
    showState();
}

} // namespace dwell
