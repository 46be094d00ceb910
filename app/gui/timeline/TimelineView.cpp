#include "app/gui/timeline/TimelineView.h"

#include "app/gui/base/Strings.h"
#include "app/gui/timeline/Controls.h"
#include "app/gui/timeline/DetailsDrawer.h"
#include "app/gui/timeline/Legend.h"
#include "app/gui/timeline/SampleRow.h"
#include "app/gui/timeline/TimelineChart.h"
#include "app/gui/views/ExportMenu.h"
#include "app/gui/views/Views.h"
#include "app/gui/widgets/Chooser.h"
#include "core/model/Imports.h"
#include "core/operators/spans/LateSpans.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QMenu>

namespace dwell {

using namespace timeline;

TimelineView::TimelineView(SessionModel& session, QWidget* parent)
    : QWidget{parent}, m_session{session}, m_canvas{new Canvas{session, this}}, m_notice{new QLabel{this}}
{
    m_controls = new Controls{*m_canvas, session};
    m_drawer = new DetailsDrawer{*m_canvas, *m_controls, session, this};
    m_notice->setTextFormat(Qt::RichText);
    m_notice->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_notice->setWordWrap(true);
    m_notice->setMargin(6);
    setFocusProxy(m_canvas);

    auto* layout = new QVBoxLayout{this};
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_notice);
    layout->addWidget(m_canvas, 1);
    layout->addLayout(makeFooter());
    layout->addWidget(m_drawer);

    connect(m_controls, &Controls::menuOpening, this, [this](QMenu* menu) {
        menu->addAction("Find a track…\tCtrl+P", this, &TimelineView::findTrack);
        menu->addSeparator();
        menu->addActions(actions());
    });
    connect(m_canvas, &Canvas::currentChanged, this, &TimelineView::showDetails);
    connect(&session, &SessionModel::edited, this, &TimelineView::showDetails);
    connect(m_canvas, &Canvas::failed, this, &TimelineView::message);
    connect(&m_seekJob, &JobBase::failed, this, &TimelineView::message);
    connect(&m_namesJob, &JobBase::failed, this, &TimelineView::message);

    connect(&session, &SessionModel::snapshotChanged, this, &TimelineView::updateNotice);
    connect(&session, &SessionModel::selectionChanged, &m_seekJob, &JobBase::cancel);
    connect(&session, &SessionModel::selectionRequested, this, &TimelineView::showSelection);
    connect(&session, &SessionModel::spanRequested, this,
            [this](const SpanRef& span) { m_canvas->goTo(hitOf(*m_session.snapshot(), span)); });
    connect(&session, &SessionModel::rangeRequested, this,
            [this](TimeRange range) { m_canvas->jump([&](Navigator& navigator) { navigator.fit(range); }); });
    updateNotice();
}

TimelineView::~TimelineView()
{
    // A widget still gets events while it is being destroyed.
    delete m_controls;
}

QLayout* TimelineView::makeFooter()
{
    auto* footer = new QHBoxLayout;
    footer->addWidget(new Legend{*m_canvas, m_session}, 1);
    auto* searching = new QLabel{"Searching… "};
    footer->addWidget(searching);
    const QList<QWidget*> steppers{
        addButton(*footer, "Previous", "The previous selected span (Shift+F3)", [this] { findPrevious(); }),
        addButton(*footer, "Next", "The next selected span (F3)", [this] { findNext(); }),
        addButton(*footer, "Longest", "The longest selected span", [this] { findLongest(); })};
    QWidget* follow = addButton(*footer, "Follow the recording", "Keep the latest events in view (End)",
                                [this] { m_canvas->jump(&Navigator::followEnd); });

    // Most searches end before anyone could read that they are running.
    auto* patience = new QTimer{this};
    patience->setSingleShot(true);
    connect(patience, &QTimer::timeout, searching, &QWidget::show);
    const auto update = [=, this] {
        for (QWidget* button : steppers)
            button->setVisible(m_session.selection().picksSpans());
        follow->setVisible(m_session.isRecording() && !m_canvas->navigator().isFollowing());
        if (!m_seekJob.isBusy() && !m_canvas->pickJob().isBusy()) {
            patience->stop();
            searching->hide();
        } else if (!patience->isActive()) {
            patience->start(300);
        }
    };
    connect(&m_session, &SessionModel::selectionChanged, this, update);
    connect(m_canvas, &Canvas::viewChanged, this, update);
    connect(&m_seekJob, &JobBase::busyChanged, this, update);
    connect(&m_canvas->pickJob(), &JobBase::busyChanged, this, update, Qt::QueuedConnection);
    update();
    return footer;
}

std::unique_ptr<Chart> TimelineView::chart() const
{
    return std::make_unique<TimelineChart>(*m_canvas);
}

QStringList TimelineView::completions(const QString& text)
{
    if (!m_namesJob.isBusy())
        learnSpanNames([] {});
    constexpr qsizetype Most = 200;
    QStringList names;
    for (const NameId name : matchingNames(text)) {
        if (names.size() < Most)
            names.push_back(toLine(m_session.snapshot()->name(name)));
    }
    return names;
}

void TimelineView::search(const QString& text)
{
    if (!text.isEmpty()) {
        learnSpanNames([this, text] { selectBestMatch(text); });
        return;
    }
    m_namesJob.cancel();
    Selection selection = m_session.selection();
    selection.zone.reset();
    m_session.select(selection);
}

void TimelineView::findTrack()
{
    const Snapshot& snapshot = *m_session.snapshot();
    std::vector<ChooserEntry> tracks;
    for (const Section& section : rowsOf(snapshot, {.others = false}, 1).sections) {
        const auto show = [this, id = section.id] {
            emit m_session.timelineRequested();
            m_canvas->reveal(id);
            m_canvas->setHovered(Hit{.section = id});
        };
        tracks.push_back({toLine(fullNameOf(snapshot, section.id)), {}, show});
    }
    offerChoice(*this, "Find a thread, process or plot", std::move(tracks));
}

void TimelineView::findNext()
{
    find(Direction::Forward);
}

void TimelineView::findPrevious()
{
    find(Direction::Backward);
}

void TimelineView::showDetails()
{
    m_drawer->present(m_session.snapshot());
    layout()->activate();
}

void TimelineView::updateNotice()
{
    const Snapshot& snapshot = *m_session.snapshot();
    QStringList sentences;
    const bool isTrace = isImported(snapshot.info());
    if (!m_session.isRecording() && !isTrace &&
        std::ranges::all_of(SpanRoles, [&](Role role) { return snapshot.tracksWith(role).empty(); }))
        sentences
            << "This program has no zones, so only its threads, samples and counters show. To mark its work, "
               "include "
               "<code>&lt;dwell/dwell.h&gt;</code> and start a block with <code>DWELL_ZONE(\"name\");</code>";
    if (snapshot.info().state == SessionState::Interrupted && !isTrace)
        sentences << "The recording was interrupted: the timeline ends with the last data saved, at " +
                         toQString(formatDuration(double(snapshot.range().length()))) + ".";
    m_notice->setText(sentences.join("<br>"));
    m_notice->setVisible(!sentences.isEmpty());
}

void TimelineView::find(Direction direction, bool mayZoom)
{
    if (!m_session.selection().picksSpans()) {
        emit message("Search for a zone first, or select some in Latency.");
        return;
    }
    findAmong(m_session.selection(), false, direction, mayZoom);
}

void TimelineView::findMiss(Direction direction)
{
    emit m_session.timelineRequested();
    m_canvas->setFocus();
    findAmong(m_session.selection(), true, direction, true);
}

void TimelineView::findAmong(Selection chosen, bool wantsLate, Direction direction, bool mayZoom)
{
    // From the current span while it is in view, and otherwise from the edge of the view.
    const TimeRange view = m_canvas->navigator().view();
    const std::optional<Hit>& current = m_canvas->current();
    const bool hasStart = current && current->kind == Hit::Span && view.overlaps(current->range);
    const Found from = hasStart ? current->span : std::nullopt;
    seek(
        [snapshot = m_session.snapshot(), chosen = std::move(chosen), wantsLate, view, from,
         direction](std::stop_token stop) {
            const Selection selection = wantsLate ? lateSelectionOf(*snapshot, chosen, stop) : chosen;
            Selection ahead = selection;
            if (!from)
                ahead.range = selection.rangeOrAll().clippedTo(direction == Direction::Forward
                                                                   ? TimeRange{view.begin, Forever}
                                                                   : TimeRange{-Forever, view.end});
            const Found found = findSpan(*snapshot, ahead, from, direction, stop);
            return found ? found : findSpan(*snapshot, selection, {}, direction, stop);
        },
        mayZoom, wantsLate);
}

void TimelineView::findLongest()
{
    seek([snapshot = m_session.snapshot(), selection = m_session.selection()](std::stop_token stop) -> Found {
        for (const Role role : SpanRoles) {
            if (const std::vector<SpanRef> longest = longestSpans(*snapshot, selection, role, 1, stop);
                !longest.empty())
                return longest.front();
        }
        return std::nullopt;
    });
}

void TimelineView::showSelection()
{
    const Selection& selection = m_session.selection();
    if (selection.picksSpans()) {
        findLongest();
        return;
    }
    if (selection.range)
        m_canvas->jump([&](Navigator& navigator) { navigator.fit(*selection.range); });
    if (selection.function) {
        m_seekJob.restart(
            [snapshot = m_session.snapshot(), selection](std::stop_token stop) {
                return findSampleOfFunction(*snapshot, selection, stop);
            },
            [this](const Found& found) {
                if (found)
                    m_canvas->goTo(hitOf(*m_session.snapshot(), *found), false);
            });
    } else if (!selection.threads.empty()) {
        const SectionId first{SectionId::Thread, indexOf(selection.threads.front())};
        m_canvas->reveal(first);
        const TimeRange life = lifetimeOf(*m_session.snapshot(), first);
        const TimeRange view = m_canvas->navigator().view();
        if (!selection.range && life.clippedTo(view).length() < view.length() / 200)
            m_canvas->jump([&](Navigator& navigator) { navigator.reveal(life); });
    }
}

void TimelineView::seek(Job<Found>::Work work, bool mayZoom, bool wantsLate)
{
    m_seekJob.restart(std::move(work), [this, mayZoom, wantsLate](const Found& found) {
        if (found)
            m_canvas->goTo(hitOf(*m_session.snapshot(), *found), mayZoom);
        else
            emit message(wantsLate ? "Nothing in the selection is late."
                                   : "No finished zone, frame or request matches the selection.");
    });
}

void TimelineView::learnSpanNames(const std::function<void()>& then)
{
    if (m_namedSnapshot.lock() == m_session.snapshot()) {
        then();
        return;
    }
    const auto work = [snapshot = m_session.snapshot()](std::stop_token stop) {
        std::vector<bool> isSpanName(snapshot->catalog().names.size());
        for (const Role role : SpanRoles) {
            for (const SpanStatistics& statistics : spanStatistics(*snapshot, {}, role, stop))
                isSpanName[indexOf(statistics.name)] = true;
        }
        return isSpanName;
    };
    m_namesJob.restart(work, [this, then, snapshot = m_session.snapshot()](std::vector<bool> isSpanName) {
        m_isSpanName = std::move(isSpanName);
        m_namedSnapshot = snapshot;
        then();
    });
}

void TimelineView::selectBestMatch(const QString& text)
{
    const std::vector<NameId> names = matchingNames(text);
    if (names.empty()) {
        emit message("No zone, frame or request has “" + text + "” in its name.");
        return;
    }
    Selection selection = m_session.selection();
    const bool isRepeat = std::exchange(selection.zone, names.front()) == names.front();
    if (!isRepeat) {
        selection.durations.reset();
        m_session.select(selection);
        m_canvas->setCurrent({});
    }
    // A new search keeps the zoom, to show where all the matches lie.
    find(Direction::Forward, isRepeat);
}

std::vector<NameId> TimelineView::matchingNames(const QString& text) const
{
    const Snapshot& snapshot = *m_session.snapshot();
    std::vector<std::tuple<int, qsizetype, NameId>> matches;
    for (std::size_t index = 1; index < snapshot.catalog().names.size(); ++index) {
        const QString name = toLine(snapshot.name(NameId(index)));
        const qsizetype place = name.indexOf(text, 0, Qt::CaseInsensitive);
        if (place >= 0 && (index >= m_isSpanName.size() || m_isSpanName[index]))
            matches.emplace_back(name == text ? 0 : place == 0 ? 1 : 2, name.size(), NameId(index));
    }
    std::ranges::sort(matches);
    std::vector<NameId> names;
    std::ranges::transform(matches, std::back_inserter(names),
                           [](const auto& match) { return std::get<NameId>(match); });
    return names;
}

std::unique_ptr<Chart> makeTimelineChart(SnapshotPtr data, const Selection& selection)
{
    return std::make_unique<TimelineChart>(std::move(data), selection);
}

QWidget* makeTimelineView(SessionModel& session)
{
    auto* view = new TimelineView{session};
    view->addActions((new ExportMenu{*view, "Timeline", [view] { return view->chart(); }})->actions());
    return view;
}

} // namespace dwell
