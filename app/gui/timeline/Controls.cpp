#include "app/gui/timeline/Controls.h"

#include "app/gui/base/Strings.h"
#include "app/gui/timeline/Pins.h"
#include "app/gui/timeline/SampleRow.h"
#include "app/gui/widgets/Dialogs.h"

#include <QApplication>
#include <QKeyEvent>
#include <QMenu>
#include <QScrollBar>
#include <QSettings>
#include <QToolTip>

namespace dwell::timeline {
namespace {

constexpr auto WheelScrollsKey = "timeline/wheelScrolls";

// What the key in this place is on a US keyboard, for the keys that count by position. X11 and Wayland both
// report the kernel's key code plus 8.
int keyByPosition(const QKeyEvent& event)
{
    switch (event.nativeScanCode()) {
    case 0: return event.key();
    case 10: return Qt::Key_1;
    case 11: return Qt::Key_2;
    case 25: return Qt::Key_W;
    case 38: return Qt::Key_A;
    case 39: return Qt::Key_S;
    case 40: return Qt::Key_D;
    default: break;
    }
    const bool isMoved = event.key() == Qt::Key_W || event.key() == Qt::Key_A || event.key() == Qt::Key_S ||
                         event.key() == Qt::Key_D;
    return isMoved ? Qt::Key_unknown : event.key();
}

} // namespace

Controls::Controls(Canvas& canvas, SessionModel& session)
    : QObject{&canvas}, m_canvas{canvas}, m_session{session}
{
    canvas.installEventFilter(this);
    canvas.viewport()->installEventFilter(this);
    m_ticker.setTimerType(Qt::PreciseTimer);
    m_ticker.setInterval(16);
    connect(&m_ticker, &QTimer::timeout, this,
            [this] { advance(std::min(double(m_sinceTick.restart()) / 1000, 0.05)); });
}

void Controls::fit()
{
    const std::optional<Hit>& current = m_canvas.current();
    const std::optional<TimeRange> range = current ? current->range : m_session.selection().range;
    m_canvas.jump([&](Navigator& navigator) {
        if (!range)
            navigator.showAll();
        else if (range->isEmpty())
            navigator.reveal(*range);
        else
            navigator.fit(*range);
    });
}

void Controls::step(Direction direction)
{
    const std::optional<Hit> from =
        m_canvas.current() || !m_pointer ? m_canvas.current() : m_canvas.hitAt(*m_pointer);
    m_canvas.guarded([&] {
        if (const std::optional<Hit> next =
                from ? neighbourOf(*m_session.snapshot(), *from, direction) : std::nullopt)
            m_canvas.goTo(*next);
    });
}

void Controls::goToParent()
{
    const std::optional<Hit> from = m_canvas.current();
    m_canvas.guarded([&] {
        if (const std::optional<Hit> parent = from ? parentOf(*m_session.snapshot(), *from) : std::nullopt)
            m_canvas.goTo(*parent);
    });
}

void Controls::selectKind(const Hit& hit)
{
    if (const std::optional<ThreadId> thread = threadRunIn(*m_session.snapshot(), hit))
        return selectThreadsOf({SectionId::Thread, indexOf(*thread)}, false);
    if (!isOfAKind(*m_session.snapshot(), hit))
        return selectTime(hit);
    Selection selection = m_session.selection();
    selection.zone = hit.span->event.name;
    selection.durations.reset();
    m_session.select(selection);
}

void Controls::selectTime(const Hit& hit)
{
    Selection selection = m_session.selection();
    selection.range = hit.range;
    m_session.select(selection);
}

bool Controls::eventFilter(QObject* watched, QEvent* event)
{
    if (watched == &m_canvas) {
        switch (event->type()) {
        case QEvent::KeyPress: return pressKey(*static_cast<QKeyEvent*>(event));
        case QEvent::KeyRelease:
            if (const auto* key = static_cast<QKeyEvent*>(event); !key->isAutoRepeat() && motionOf(*key))
                m_held.erase(*motionOf(*key));
            return false;
        case QEvent::FocusOut: m_held.clear(); return false;
        case QEvent::ContextMenu:
            if (static_cast<QContextMenuEvent*>(event)->reason() == QContextMenuEvent::Keyboard)
                openMenu(m_pointer.value_or(m_canvas.viewport()->rect().center()).toPoint());
            return true;
        default: return false;
        }
    }
    // The side buttons are the page's, which goes back and forward.
    if (event->isSinglePointEvent() &&
        (static_cast<QSinglePointEvent*>(event)->button() & (Qt::BackButton | Qt::ForwardButton)))
        return false;
    switch (event->type()) {
    case QEvent::MouseButtonPress: press(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::MouseMove: move(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::MouseButtonRelease: release(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::MouseButtonDblClick: doubleClick(*static_cast<QMouseEvent*>(event)); return true;
    case QEvent::Wheel: turnWheel(*static_cast<QWheelEvent*>(event)); return true;
    case QEvent::ContextMenu: return true; // it comes with the press, before a drag can be told from a click
    case QEvent::Leave:
        m_pointer.reset();
        m_canvas.setHovered({});
        return false;
    default: return false;
    }
}

void Controls::press(const QMouseEvent& event)
{
    m_canvas.setFocus(Qt::MouseFocusReason);
    m_pointer = event.position();
    if (m_drag && event.buttons().testFlag(m_drag->button) && m_drag->button != event.button())
        return;
    const bool isLeft = event.button() == Qt::LeftButton;
    const bool isOnNames = m_canvas.toDevice(event.position()).x() < m_canvas.plot().left();
    Drag::Kind kind = Drag::Pan;
    if (isLeft && isOnDivider(event.position()))
        kind = Drag::Resize;
    else if (isLeft && !isOnNames && !event.modifiers().testFlag(Qt::ShiftModifier))
        kind = Drag::Select;
    else if (event.button() == Qt::MiddleButton)
        kind = Drag::Zoom;
    m_drag = {kind, event.button(), event.position(), m_canvas.timeAt(event.position()),
              m_canvas.verticalScrollBar()->value()};
}

void Controls::move(const QMouseEvent& event)
{
    const QPointF position = event.position();
    m_pointer = position;
    if (!m_drag) {
        hover(event);
        return;
    }
    const QPointF moved = position - m_drag->origin;
    if (!m_drag->hasMoved && moved.manhattanLength() < 4)
        return;
    if (!std::exchange(m_drag->hasMoved, true) && m_drag->kind == Drag::Pan) {
        m_canvas.remember();
        m_canvas.viewport()->setCursor(Qt::ClosedHandCursor);
    }
    m_canvas.setHovered({});
    if (m_drag->kind == Drag::Resize) {
        m_canvas.setNamesWidth(std::min(qRound(position.x()), m_canvas.viewport()->width() / 2));
    } else if (m_drag->kind == Drag::Pan) {
        const double scale = m_canvas.look().scale;
        const QRect plot = m_canvas.plot();
        m_canvas.verticalScrollBar()->setValue(m_drag->scroll - qRound(moved.y() * scale));
        if (m_drag->origin.x() * scale < plot.left())
            return;
        m_canvas.navigate([&](Navigator& navigator) {
            const TimeRange view = navigator.view();
            const Nanos shift =
                m_drag->time - Viewport{view, plot.width()}.timeAt(position.x() * scale - plot.left());
            navigator.show({view.begin + shift, view.end + shift});
        });
    } else {
        m_canvas.setDraggedRange(draggedRange(position));
    }
}

void Controls::release(const QMouseEvent& event)
{
    if (!m_drag || m_drag->button != event.button())
        return;
    const TimeRange range = draggedRange(event.position());
    const Drag drag = *std::exchange(m_drag, std::nullopt);
    m_canvas.setDraggedRange({});
    m_canvas.viewport()->unsetCursor();
    if (!drag.hasMoved && drag.button == Qt::RightButton)
        openMenu(event.position().toPoint());
    else if (!drag.hasMoved && drag.button == Qt::LeftButton)
        click(event);
    if (!drag.hasMoved || range.isEmpty())
        return;
    if (drag.kind == Drag::Zoom) {
        m_canvas.jump([&](Navigator& navigator) { navigator.show(range); });
    } else if (drag.kind == Drag::Select) {
        m_canvas.setCurrent({});
        selectTime({.range = range});
    }
}

void Controls::click(const QMouseEvent& event)
{
    const Scene& scene = m_canvas.scene();
    const QPoint point = m_canvas.toDevice(event.position());
    const std::optional<Hit> hit = m_canvas.hitAt(event.position());
    if (!hit || hit->kind != Hit::Name) {
        m_canvas.setCurrent(hit);
        return;
    }
    const Section section = *m_canvas.rows().find(hit->section);
    const bool isAdding = event.modifiers().testFlag(Qt::ControlModifier);
    const bool isOnArrow = point.x() <= scene.foldRectOf(section, m_canvas.look()).right();
    if (section.id.kind == SectionId::Thread && !(section.canFold && isOnArrow))
        selectThreadsOf(section.id, isAdding);
    else if (section.canFold)
        toggleFold(section);
}

void Controls::doubleClick(const QMouseEvent& event)
{
    const std::optional<Hit> hit = m_canvas.hitAt(event.position());
    if (event.button() != Qt::LeftButton || !hit || hit->kind == Hit::Name || hit->kind == Hit::Reading) {
        press(event);
        return;
    }
    m_canvas.setCurrent(hit);
    fit();
}

void Controls::turnWheel(const QWheelEvent& event)
{
    const QPointF notches = QPointF{event.angleDelta()} / 120;
    const bool isOnNames = m_canvas.toDevice(event.position()).x() < m_canvas.plot().left();
    const bool isSideways = std::abs(notches.x()) > std::abs(notches.y());
    const bool scrolls = isOnNames || QSettings{}.value(WheelScrollsKey).toBool();
    if (isSideways || event.modifiers().testFlag(Qt::ShiftModifier)) {
        moveSmoothly(
            [&](Navigator& navigator) { navigator.pan(-0.1 * (isSideways ? notches.x() : notches.y())); });
    } else if (scrolls && !event.modifiers().testFlag(Qt::ControlModifier)) {
        QScrollBar* bar = m_canvas.verticalScrollBar();
        bar->setValue(bar->value() -
                      qRound(notches.y() * QApplication::wheelScrollLines() * bar->singleStep()));
    } else {
        const Nanos anchor = m_canvas.timeAt(event.position());
        moveSmoothly([&](Navigator& navigator) { navigator.zoom(std::pow(0.75, notches.y()), anchor); });
    }
}

void Controls::hover(const QMouseEvent& event)
{
    m_canvas.viewport()->setCursor(isOnDivider(event.position()) ? Qt::SplitHCursor : Qt::ArrowCursor);
    m_canvas.setHovered(m_canvas.hitAt(event.position()));
    // Once a tooltip shows, it keeps up with the pointer.
    if (QToolTip::isVisible()) {
        QHelpEvent help{QEvent::ToolTip, event.position().toPoint(), event.globalPosition().toPoint()};
        QCoreApplication::sendEvent(m_canvas.viewport(), &help);
    }
}

void Controls::openMenu(QPoint position)
{
    auto* menu = new QMenu{&m_canvas};
    menu->setAttribute(Qt::WA_DeleteOnClose);
    const auto add = [&](const QString& text, const std::function<void()>& run) {
        return menu->addAction(text, this, run);
    };

    if (const std::optional<Hit> hit = m_canvas.hitAt(position);
        hit && !hit->range.isEmpty() && hit->kind != Hit::Reading) {
        add("Zoom to this",
            [this, hit] { m_canvas.jump([&](Navigator& navigator) { navigator.fit(hit->range); }); });
        add("Select its time", [this, hit] { selectTime(*hit); });
        if (const std::optional<ThreadId> thread = threadRunIn(*m_session.snapshot(), *hit)) {
            const SectionId section{SectionId::Thread, indexOf(*thread)};
            add("Go to this thread", [this, section] { m_canvas.reveal(section); });
            add("Select this thread", [this, section] { selectThreadsOf(section, false); });
        } else if (hit->kind == Hit::Span || hit->kind == Hit::OpenSpan) {
            const QString name = toLine(m_session.snapshot()->name(hit->span->event.name));
            add("Select every " + toMenuText(menu->fontMetrics().elidedText(name, Qt::ElideMiddle, 300)),
                [this, hit] { selectKind(*hit); });
        }
        if (hit->kind == Hit::Sample) {
            add("Select its function", [this, hit] {
                Selection selection = m_session.selection();
                m_canvas.guarded(
                    [&] { selection.function = functionOf(*m_session.snapshot(), hit->span->event); });
                m_session.select(std::move(selection));
            });
        }
        if (hit->section.kind == SectionId::Thread || hit->section.kind == SectionId::Process)
            add(hit->section.kind == SectionId::Thread ? "Select this thread" : "Select its threads",
                [this, hit] { selectThreadsOf(hit->section, false); });
        menu->addSeparator();
    }
    const Nanos time = m_canvas.timeAt(position);
    add("Place marker A\t1", [this, time] { placeMarker(0, time); });
    add("Place marker B\t2", [this, time] { placeMarker(1, time); });
    add("Add or change a note…\tM", [this, time] { editNote(time); });
    addPinning(*menu, position);
    add("Clear the selection and markers\tEsc", [this] { clear(); });
    menu->addSeparator();
    add("Fit the selection\tF", [this] { fit(); });
    add("Whole recording\tHome", [this] { m_canvas.jump(&Navigator::showAll); });
    menu->addSeparator();
    add("Fold all", [this] { m_canvas.setFolds({.others = true}); });
    add("Unfold all", [this] { m_canvas.setFolds({.others = false}); });
    const bool scrolls = QSettings{}.value(WheelScrollsKey).toBool();
    QAction* wheel = add("Wheel scrolls, Ctrl+wheel zooms",
                         [scrolls] { QSettings{}.setValue(WheelScrollsKey, !scrolls); });
    wheel->setCheckable(true);
    wheel->setChecked(scrolls);
    emit menuOpening(menu);
    menu->popup(m_canvas.viewport()->mapToGlobal(position));
}

bool Controls::pressKey(const QKeyEvent& event)
{
    const Qt::KeyboardModifiers modifiers = event.modifiers() & ~(Qt::ShiftModifier | Qt::KeypadModifier);
    if (modifiers != Qt::NoModifier)
        return false;
    const std::optional<Motion> motion = motionOf(event);
    if (!motion)
        return runCommand(event);
    // The ticker moves for as long as the key is down. Even the briefest tap moves a little.
    if (m_held.insert(*motion).second) {
        advance(0.05);
        m_sinceTick.start();
        m_ticker.start();
    }
    return true;
}

bool Controls::runCommand(const QKeyEvent& event)
{
    switch (keyByPosition(event)) {
    case Qt::Key_F: fit(); break;
    case Qt::Key_Escape: clear(); break;
    case Qt::Key_Comma: step(Direction::Backward); break;
    case Qt::Key_Period: step(Direction::Forward); break;
    case Qt::Key_1: placeMarker(0, pointerTime()); break;
    case Qt::Key_2: placeMarker(1, pointerTime()); break;
    case Qt::Key_M: editNote(); break;
    case Qt::Key_Home: m_canvas.jump(&Navigator::showAll); break;
    case Qt::Key_End: m_canvas.jump(&Navigator::followEnd); break;
    default: return false;
    }
    return true;
}

std::optional<Controls::Motion> Controls::motionOf(const QKeyEvent& event)
{
    switch (keyByPosition(event)) {
    case Qt::Key_W:
    case Qt::Key_Up: return Motion::ZoomIn;
    case Qt::Key_S:
    case Qt::Key_Down: return Motion::ZoomOut;
    case Qt::Key_A:
    case Qt::Key_Left: return Motion::Left;
    case Qt::Key_D:
    case Qt::Key_Right: return Motion::Right;
    default: return std::nullopt;
    }
}

void Controls::advance(double seconds)
{
    constexpr double DoublingsPerSecond = 4;
    constexpr double ViewsPerSecond = 1;
    if (m_held.empty()) {
        m_ticker.stop();
        return;
    }
    if (QGuiApplication::keyboardModifiers().testFlag(Qt::ShiftModifier))
        seconds *= 3;
    const auto along = [&](Motion more, Motion less) {
        return (int(m_held.contains(more)) - int(m_held.contains(less))) * seconds;
    };
    const Nanos anchor = pointerTime();
    moveSmoothly([&](Navigator& navigator) {
        navigator.zoom(std::exp2(along(Motion::ZoomOut, Motion::ZoomIn) * DoublingsPerSecond), anchor);
        navigator.pan(along(Motion::Right, Motion::Left) * ViewsPerSecond);
    });
}

bool Controls::isOnDivider(QPointF position) const
{
    const int distance = m_canvas.plot().left() - m_canvas.toDevice(position).x();
    return distance > 0 && distance <= m_canvas.look().px(4);
}

Nanos Controls::pointerTime() const
{
    if (m_pointer && m_canvas.toDevice(*m_pointer).x() >= m_canvas.plot().left())
        return m_canvas.timeAt(*m_pointer);
    const TimeRange view = m_canvas.navigator().view();
    return view.begin + view.length() / 2;
}

TimeRange Controls::draggedRange(QPointF position) const
{
    const Nanos time = m_canvas.timeAt(position);
    return {std::min(time, m_drag->time), std::max(time, m_drag->time)};
}

// Moves in quick succession are one step to go back over.
void Controls::moveSmoothly(const std::function<void(Navigator&)>& move)
{
    QToolTip::hideText();
    if (!m_sinceMove.isValid() || m_sinceMove.hasExpired(700))
        m_canvas.remember();
    m_canvas.navigate(move);
    m_sinceMove.start();
}

void Controls::toggleFold(const Section& section)
{
    Folds folds = m_canvas.folds();
    folds.chosen[section.id] = !section.isFolded;
    m_canvas.setFolds(std::move(folds));
}

void Controls::selectThreadsOf(SectionId section, bool isAdding)
{
    const std::vector<Thread>& all = m_session.snapshot()->catalog().threads;
    std::vector<ThreadId> threads;
    for (std::size_t index = 0; index < all.size(); ++index) {
        if (section.index == (section.kind == SectionId::Thread ? index : indexOf(all[index].process)))
            threads.push_back(ThreadId(index));
    }
    // Choosing what is chosen already drops it.
    Selection selection = m_session.selection();
    const std::vector<ThreadId> before = std::exchange(selection.threads, {});
    if (isAdding)
        std::ranges::set_symmetric_difference(before, threads, std::back_inserter(selection.threads));
    else if (before != threads)
        selection.threads = threads;
    m_session.select(selection);
}

void Controls::placeMarker(std::size_t index, Nanos time)
{
    Markers markers = m_canvas.markers();
    markers.at(index) = time;
    m_session.edit([markers](SessionInfo& info) { setMarkers(info, markers); });
}

// Near the line of a note, it changes that one.
void Controls::editNote(Nanos time)
{
    const Nanos reach = m_canvas.scene().viewport.grain() * m_canvas.look().px(8);
    const std::map<Nanos, std::string> notes = notesOf(m_session.snapshot()->info());
    const auto near = notes.lower_bound(time - reach);
    const bool exists = near != notes.end() && near->first <= time + reach;
    time = exists ? near->first : time;

    const QString place = toQString(formatInstant(time - m_session.snapshot()->range().begin, reach / 8 + 1));
    askForText(&m_canvas, "Note", "At " + place + (exists ? ". Leave it empty to remove it." : ""),
               exists ? toQString(near->second) : QString{}, [this, time](const QString& text) {
                   m_session.edit(
                       [time, note = text.toStdString()](SessionInfo& info) { setNote(info, time, note); });
               });
}

void Controls::addPinning(QMenu& menu, QPoint position)
{
    const Scene& scene = m_canvas.scene();
    const int y = m_canvas.toDevice(position).y() - scene.plot.top();
    const Section* section = y >= 0 ? m_canvas.rows().sectionAt(y + scene.scroll) : nullptr;
    const std::string name = section ? pinNameOf(*scene.data, section->id) : "";
    if (name.empty())
        return;
    const bool wasPinned = isPinned(scene.data->info(), name);
    menu.addAction(wasPinned ? "Unpin this track" : "Pin this track to the top", this,
                   [this, name, wasPinned, id = section->id] {
                       m_session.edit(
                           [name, wasPinned](SessionInfo& info) { setPinned(info, name, !wasPinned); });
                       m_canvas.reveal(id);
                   });
}

void Controls::clear()
{
    m_canvas.setDraggedRange({});
    if (std::exchange(m_drag, std::nullopt))
        return;
    m_canvas.setCurrent({});
    m_session.edit([](SessionInfo& info) { setMarkers(info, {}); });
    m_session.select({});
}

} // namespace dwell::timeline
