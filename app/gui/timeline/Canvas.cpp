#include "app/gui/timeline/Canvas.h"

#include "app/gui/base/Strings.h"
#include "app/gui/timeline/DetailsDrawer.h"
#include "app/gui/timeline/SampleRow.h"
#include "app/gui/widgets/History.h"
#include "core/base/Error.h"

#include <QHelpEvent>
#include <QPainter>
#include <QPointer>
#include <QScrollBar>
#include <QToolTip>

namespace dwell::timeline {
namespace {

// A scroll bar counts in ints, so the session is cut into this many steps.
constexpr double ScrollSteps = 1 << 30;

} // namespace

Canvas::Canvas(SessionModel& session, QWidget* parent)
    : QAbstractScrollArea{parent},
      m_session{session},
      m_look{Theme::of(palette()), font(), devicePixelRatioF()}
{
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName("Timeline");
    // Bars that came and went would shift the picture under the pointer.
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    viewport()->setMouseTracking(true);

    connect(&session, &SessionModel::snapshotChanged, this, &Canvas::takeSnapshot);
    connect(&session, &SessionModel::selectionChanged, this, &Canvas::takeSelection);
    connect(&m_pickJob, &JobBase::failed, this, &Canvas::failed);
    connect(horizontalScrollBar(), &QScrollBar::sliderPressed, this, [this] { remember(); });
    connect(horizontalScrollBar(), &QScrollBar::valueChanged, this, [this](int value) {
        const TimeRange bounds = m_navigator.bounds();
        const Nanos begin = value == horizontalScrollBar()->maximum()
                                ? bounds.end
                                : bounds.begin + std::llround(value / ScrollSteps * double(bounds.length()));
        navigate([&](Navigator& navigator) { navigator.show({begin, begin + navigator.view().length()}); });
    });
    takeSnapshot();
    takeSelection();
}

const Scene& Canvas::scene()
{
    if (devicePixelRatioF() != m_look.scale)
        updateLook();
    if (!std::exchange(m_isSceneStale, false))
        return m_scene;

    m_scene.plot = plot();
    m_scene.scroll = verticalScrollBar()->value();
    m_scene.viewport = {m_navigator.view(), m_scene.plot.width()};
    m_scene.rows.clear();
    m_failure.clear();
    try {
        m_scene.rows = layOut(*m_scene.data, m_rows,
                              m_rows.between(m_scene.scroll, m_scene.scroll + m_scene.plot.height()),
                              m_scene.viewport, m_look.scale);
    } catch (const Error& error) {
        m_failure = toQString(error.what());
    }
    requestPicks();
    return m_scene;
}

QSize Canvas::deviceSize() const
{
    return {int(std::ceil(viewport()->width() * m_look.scale)),
            int(std::ceil(viewport()->height() * m_look.scale))};
}

QRect Canvas::plot() const
{
    return plotOf(deviceSize(), m_namesWidth, m_look);
}

QPoint Canvas::toDevice(QPointF position) const
{
    return {int(std::floor(position.x() * m_look.scale + 1e-6)),
            int(std::floor(position.y() * m_look.scale + 1e-6))};
}

Nanos Canvas::timeAt(QPointF position) const
{
    const QRect area = plot();
    return Viewport{m_navigator.view(), area.width()}.timeAt(
        std::clamp(position.x() * m_look.scale - area.left(), 0.0, double(area.width())));
}

std::optional<Hit> Canvas::hitAt(QPointF position)
{
    std::optional<Hit> hit;
    guarded([&] { hit = timeline::hitAt(scene(), toDevice(position), m_look.px(3)); });
    return hit;
}

void Canvas::navigate(const std::function<void(Navigator&)>& move)
{
    move(m_navigator);
    m_hovered.reset();
    updateScrollBars();
    invalidate();
    emit viewChanged();
}

void Canvas::jump(const std::function<void(Navigator&)>& move)
{
    const TimeRange before = m_navigator.view();
    navigate(move);
    if (m_navigator.view() != before)
        remember(before);
}

void Canvas::remember(TimeRange view)
{
    History::record(*this, [self = QPointer{this}, view, scroll = verticalScrollBar()->value()]() mutable {
        if (!self)
            return;
        self->navigate([&](Navigator& navigator) { navigator.show(std::exchange(view, navigator.view())); });
        self->verticalScrollBar()->setValue(std::exchange(scroll, self->verticalScrollBar()->value()));
    });
}

void Canvas::setFolds(Folds folds)
{
    m_folds = std::move(folds);
    updateRows();
}

void Canvas::setNamesWidth(int width)
{
    m_namesWidth = std::max(width, 100);
    invalidate();
}

void Canvas::setCurrent(const std::optional<Hit>& hit)
{
    if (std::exchange(m_current, hit) == hit)
        return;
    m_viewGoneTo.reset();
    m_wakeUps.clear();
    if (hit)
        guarded([&] { m_wakeUps = wakeUpsIn(*m_scene.data, *hit); });
    viewport()->update();
    emit currentChanged();
}

void Canvas::goTo(const Hit& hit, bool mayZoom)
{
    // The drawer may open and take some of the height, so this comes first.
    setCurrent(hit);
    jump([&](Navigator& navigator) {
        navigator.reveal(mayZoom ? hit.range : TimeRange{hit.range.begin, hit.range.begin});
    });
    reveal(hit.section, hit.span && !hit.isState() ? std::optional{hit.span->lane} : std::nullopt);
    m_viewGoneTo = mayZoom ? std::optional{m_navigator.view()} : std::nullopt;
}

void Canvas::widenTo(TimeRange range)
{
    if (m_viewGoneTo == m_navigator.view())
        navigate([&](Navigator& navigator) { navigator.reveal(range); });
}

void Canvas::reveal(SectionId section, std::optional<LaneId> lane)
{
    m_folds.unfoldAround(*m_scene.data, section);
    updateRows();
    const TrackRow* row = lane ? m_rows.find(*lane) : nullptr;
    const Section* whole = m_rows.find(section);
    if (!whole)
        return;
    QScrollBar* bar = verticalScrollBar();
    const int height = plot().height();
    const bool fits = whole->bottom - whole->top <= height;
    const int top = row && !fits ? row->top : whole->top;
    const int bottom = row && !fits ? row->bottom() : whole->bottom;
    if (top < bar->value() || bottom > bar->value() + height)
        bar->setValue(top - std::max(height - (bottom - top), 0) / 2);
}

void Canvas::setHovered(const std::optional<Hit>& hit)
{
    if (std::exchange(m_hovered, hit) != hit)
        viewport()->update();
}

void Canvas::setDraggedRange(std::optional<TimeRange> range)
{
    m_draggedRange = range;
    viewport()->update();
}

void Canvas::guarded(const std::function<void()>& work)
{
    try {
        work();
    } catch (const Error& error) {
        emit failed(toQString(error.what()));
    }
}

void Canvas::takeSnapshot()
{
    m_scene.data = m_session.snapshot();
    updateRows();
    navigate(
        [&](Navigator& navigator) { navigator.setBounds(m_scene.data->range(), m_session.isRecording()); });
}

void Canvas::takeSelection()
{
    m_scene.selection = m_session.selection();
    m_scene.picks.reset();
    m_pickRequest = {};
    m_pickJob.cancel();
    invalidate();
}

void Canvas::updateLook()
{
    m_look = Look{Theme::of(palette()), font(), devicePixelRatioF()};
    m_texts.clear();
    updateRows();
}

void Canvas::updateRows()
{
    // Whatever is at the top stays there when rows come or go above it.
    const int scroll = verticalScrollBar()->value();
    const Section* first = scroll > 0 ? m_rows.sectionAt(scroll) : nullptr;
    const std::optional<Section> before = first ? std::optional{*first} : std::nullopt;
    m_rows = rowsOf(*m_scene.data, m_folds, m_look.line);
    updateScrollBars();
    if (const Section* after = before ? m_rows.find(before->id) : nullptr)
        verticalScrollBar()->setValue(std::min(after->top + scroll - before->top, after->bottom - 1));
    invalidate();
}

void Canvas::updateScrollBars()
{
    const int height = plot().height();
    verticalScrollBar()->setRange(0, std::max(m_rows.height() - height, 0));
    verticalScrollBar()->setPageStep(height);
    verticalScrollBar()->setSingleStep(m_look.line);

    QScrollBar* bar = horizontalScrollBar();
    const QSignalBlocker blocker{bar};
    const TimeRange bounds = m_navigator.bounds();
    const auto steps = [&](Nanos time) { return int(double(time) / double(bounds.length()) * ScrollSteps); };
    const int page = steps(m_navigator.view().length());
    bar->setRange(0, int(ScrollSteps) - page);
    bar->setPageStep(std::max(page, 1));
    bar->setSingleStep(std::max(page / 10, 1));
    bar->setValue(steps(m_navigator.view().begin - bounds.begin));
}

void Canvas::invalidate()
{
    m_isSceneStale = m_isImageStale = true;
    viewport()->update();
}

void Canvas::requestPicks()
{
    const std::vector<RowLayout>& rows = m_scene.rows;
    const bool hasDeadlines = !m_scene.data->info().deadlines.empty() || m_scene.selection.deadline;
    if (!hasDeadlines)
        m_scene.late.reset();
    if (!m_scene.selection.picksSpans() && !hasDeadlines &&
        std::ranges::none_of(rows, [](const RowLayout& each) { return each.row.kind == RowKind::Samples; }))
        return;
    const TimeRange view = m_scene.viewport.range;
    const Nanos grain = m_scene.viewport.grain();
    const int height = m_scene.plot.height();
    const bool hasLanes = std::ranges::all_of(
        spanLanesOf(m_rows.between(m_scene.scroll, m_scene.scroll + height)), [&](LaneId lane) {
            return std::ranges::find(m_pickRequest.lanes, lane) != m_pickRequest.lanes.end();
        });
    const bool isNewData = m_pickRequest.data && m_pickRequest.data != m_scene.data;
    if (!isNewData && hasLanes && m_pickRequest.window.contains(view) && m_pickRequest.grain <= grain * 3 / 2)
        return;

    // The margins let the user move a little before the search has to run again.
    const Nanos margin = view.length() / 2;
    m_pickRequest = {
        m_scene.data,
        spanLanesOf(m_rows.between(m_scene.scroll - height / 4, m_scene.scroll + height * 5 / 4)),
        {view.begin - margin, view.end + margin},
        grain};
    const auto work = [request = m_pickRequest, selection = m_scene.selection](std::stop_token stop) {
        Findings found;
        if (selection.picksSpans())
            found.picks = std::make_shared<const Picks>(
                findPicks(*request.data, selection, request.lanes, request.window, request.grain, stop));
        found.late = std::make_shared<const Picks>(
            findLate(*request.data, selection, request.lanes, request.window, request.grain, stop));
        found.samples =
            findSamples(*request.data, selection, request.lanes, request.window, request.grain, stop);
        return found;
    };
    const auto done = [this](Findings found) {
        m_scene.picks = std::move(found.picks);
        m_scene.late = std::move(found.late);
        m_scene.samples = std::move(found.samples);
        m_isImageStale = true;
        viewport()->update();
    };
    if (isNewData)
        m_pickJob.refresh(work, done);
    else
        m_pickJob.restart(work, done);
}

bool Canvas::viewportEvent(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QAbstractScrollArea::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QString text;
    if (const std::optional<Hit> hit = hitAt(help->pos()))
        guarded([&] { text = toolTipOf(*m_scene.data, *hit); });
    QToolTip::showText(help->globalPos(), text, viewport());
    return true;
}

void Canvas::paintEvent(QPaintEvent*)
{
    scene();
    if (std::exchange(m_isImageStale, false)) {
        if (m_image.size() != deviceSize())
            m_image = QImage{deviceSize(), QImage::Format_RGB32};
        QPainter painter{&m_image};
        Surface surface{painter, m_look, m_texts, &m_image};
        m_texts.beginFrame();
        paintScene(surface, m_scene);
        m_isImageStale = m_texts.isFrameIncomplete();
        if (m_isImageStale)
            QMetaObject::invokeMethod(viewport(), qOverload<>(&QWidget::update), Qt::QueuedConnection);
    }

    QPainter painter{viewport()};
    painter.save();
    painter.scale(1 / m_look.scale, 1 / m_look.scale);
    painter.drawImage(0, 0, m_image);
    Surface surface{painter, m_look, m_texts};
    paintMarks(surface);
    paintWakeUps(painter, m_scene, m_rows, m_look, m_wakeUps);
    painter.restore();
    if (m_scene.rows.empty()) {
        const QString waiting =
            m_session.isRecording() ? "Waiting for the first events…" : "This session has no threads.";
        painter.setPen(m_look.theme.mutedText);
        painter.drawText(viewport()->rect().adjusted(m_namesWidth + 20, 0, -20, 0),
                         Qt::AlignCenter | Qt::TextWordWrap, m_failure.isEmpty() ? waiting : m_failure);
    }
}

void Canvas::paintMarks(Surface& surface)
{
    std::vector<Flag> flags;
    if (const std::optional<TimeRange> range = m_draggedRange ? m_draggedRange : m_scene.selection.range)
        paintRange(surface, m_scene, *range, flags);
    if (const Section* section =
            m_hovered && m_hovered->kind == Hit::Name ? m_rows.find(m_hovered->section) : nullptr) {
        surface.setClip({0, m_scene.plot.top(), m_scene.plot.left(), m_scene.plot.height()});
        surface.tint({0, m_scene.yOf(section->top), m_scene.plot.left(), section->bottom - section->top},
                     m_look.theme.accent, 0.12);
    }
    surface.setClip(m_scene.plot);
    if (const QRect rect = m_hovered ? rectOf(m_scene, *m_hovered) : QRect{}; rect.isValid())
        surface.tint(rect.adjusted(0, 0, 0, -1), m_look.theme.text, 0.16);
    if (const QRect rect = m_current ? rectOf(m_scene, *m_current) : QRect{}; rect.isValid()) {
        const int thickness = m_look.px(2);
        const int outward = rect.width() < 4 * thickness ? thickness : 0;
        surface.outline(rect.adjusted(-outward, -1, outward, 0), m_look.theme.text, thickness);
    }
    paintMarkers(surface, flags);
    paintLabels(surface, m_scene, flags);
    surface.endLayer();
}

void Canvas::paintMarkers(Surface& surface, std::vector<Flag>& flags)
{
    const Markers markers = this->markers();
    const QRect& area = m_scene.plot;
    const QColor& color = m_look.theme.text;
    const auto xOf = [&](Nanos time) {
        return area.left() + int(std::clamp(m_scene.viewport.xOf(time), 0.0, area.width() - 1.0));
    };
    for (std::size_t index = 0; index < markers.size(); ++index) {
        if (!markers[index] || !m_scene.viewport.range.contains(*markers[index]))
            continue;
        const int x = xOf(*markers[index]);
        surface.setClip(area.adjusted(0, -area.top() / 2, 0, 0));
        surface.fill({x, 0, int(m_look.scale), area.bottom() + 1}, color.rgb());
        flags.push_back({{x, area.top() / 2}, index == 0 ? "A" : "B", color});
    }
    if (!markers[0] || !markers[1])
        return;
    // Under the axis, and at the edge when the markers are out of view.
    const auto [first, last] = std::minmax(*markers[0], *markers[1]);
    const int y = area.top() + m_look.px(3);
    surface.setClip(area);
    surface.fill({xOf(first), y + m_look.line / 2, xOf(last) - xOf(first), int(m_look.scale)}, color.rgb());
    flags.push_back({{(xOf(first) + xOf(last)) / 2, y + m_look.line / 2},
                     "A to B: " + formatDuration(double(last - first)),
                     color});
}

void Canvas::resizeEvent(QResizeEvent*)
{
    updateScrollBars();
    invalidate();
}

void Canvas::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
        updateLook();
    QAbstractScrollArea::changeEvent(event);
}

void Canvas::scrollContentsBy(int, int)
{
    invalidate();
}

} // namespace dwell::timeline
