#pragma once

#include "app/gui/timeline/Canvas.h"

#include <QElapsedTimer>
#include <QTimer>

#include <set>

class QKeyEvent;
class QMenu;

namespace dwell::timeline {

// The keys, mouse and context menu of a canvas.
class Controls : public QObject {
    Q_OBJECT

public:
    Controls(Canvas& canvas, SessionModel& session);

    // The current span, or else the selected range, or else everything.
    void fit();
    void step(Direction direction);
    void goToParent();
    // At the pointer, or else in the middle of the view.
    void editNote() { editNote(pointerTime()); }
    void selectKind(const Hit& hit);
    void selectTime(const Hit& hit);

signals:
    // Lets the owner add entries before the menu shows.
    void menuOpening(QMenu* menu);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    enum class Motion { ZoomIn, ZoomOut, Left, Right };

    struct Drag {
        enum Kind { Select, Zoom, Pan, Resize };

        Kind kind = Select;
        Qt::MouseButton button = Qt::NoButton;
        QPointF origin;
        Nanos time = 0; // under the origin
        int scroll = 0;
        bool hasMoved = false;
    };

    void press(const QMouseEvent& event);
    void move(const QMouseEvent& event);
    void release(const QMouseEvent& event);
    void click(const QMouseEvent& event);
    void doubleClick(const QMouseEvent& event);
    void turnWheel(const QWheelEvent& event);
    void hover(const QMouseEvent& event);
    void openMenu(QPoint position);

    bool pressKey(const QKeyEvent& event);
    bool runCommand(const QKeyEvent& event);
    static std::optional<Motion> motionOf(const QKeyEvent& event);
    void advance(double seconds);

    bool isOnDivider(QPointF position) const;
    Nanos pointerTime() const;
    TimeRange draggedRange(QPointF position) const;
    void moveSmoothly(const std::function<void(Navigator&)>& move);
    void toggleFold(const Section& section);
    void selectThreadsOf(SectionId section, bool isAdding);
    void placeMarker(std::size_t index, Nanos time);
    void editNote(Nanos time);
    void addPinning(QMenu& menu, QPoint position);
    void clear();

    Canvas& m_canvas;
    SessionModel& m_session;
    std::optional<QPointF> m_pointer;
    std::optional<Drag> m_drag;
    std::set<Motion> m_held;
    QTimer m_ticker;
    QElapsedTimer m_sinceTick;
    QElapsedTimer m_sinceMove;
};

} // namespace dwell::timeline
