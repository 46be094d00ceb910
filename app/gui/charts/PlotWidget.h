#pragma once

#include "app/gui/charts/Plot.h"

#include <QWidget>

class QScrollBar;

namespace dwell {

class PlotCanvas;

// Shows a Plot that is not empty.
class PlotWidget : public QWidget {
    Q_OBJECT

public:
    PlotWidget();

    const Plot& plot() const;
    void setPlot(Plot plot);
    // Shades the stretch between these edges.
    void setMarked(std::optional<TimeRange> stretch);
    void setMarkedRows(const std::vector<std::size_t>& rows);

    // From the base to the top of the plotting area.
    QRect areaOfBar(std::size_t bar) const;

signals:
    // A drag, a click or Enter, from bar `first` to bar `last` inclusive.
    void barsChosen(std::size_t first, std::size_t last);

protected:
    bool event(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    void redraw();
    // Those under the drag, or else under the keyboard's cursor.
    std::pair<std::size_t, std::size_t> barsInHand() const;

    PlotCanvas* m_canvas;
    QScrollBar* m_scrollBar;
    std::optional<TimeRange> m_marked;
    std::vector<std::size_t> m_markedRows;
    std::optional<std::pair<std::size_t, std::size_t>> m_keyed; // from where Shift was pressed

    struct Drag {
        QPoint from;
        QPoint to;
    };
    std::optional<Drag> m_drag;
    std::optional<Plot> m_deferred; // arrived during the drag
};

// The size at which an export shows every bar, or as many as a page can hold.
QSize sizeOnPaper(const Plot& plot);
void paintOnPaper(const Plot& plot, QPainter& painter, const QRect& area);

} // namespace dwell
