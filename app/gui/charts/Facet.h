#pragma once

#include "app/gui/charts/PlotPainting.h"

class QCPAxis;
class QCPAxisRect;
class QCPRange;
class QCustomPlot;

namespace dwell {

constexpr int PlotRowHeight = 22;
constexpr int MostRowsOnPaper = 40;
constexpr int AxisAndLegendHeight = 64;

int rowsThatFit(int height);

// One pair of axes: the whole plot, or one of its parts.
class Facet {
public:
    Facet(QCustomPlot& canvas, const Plot& plot, const Theme& theme);

    const Plot& plot() const { return *m_plot; }
    QCPAxisRect& box() const { return *m_box; }
    bool hasRows() const { return !m_plot->categories.isEmpty(); }

    // Without a first row, all rows are squeezed in.
    void build(QSize size, std::optional<int> firstRow);
    PlotFrame frame() const;
    QRect areaOfBar(std::size_t bar) const;
    std::size_t nearestBar(QPoint point) const;
    // Empty where there is nothing.
    QString describe(QPoint point) const;

private:
    QCPAxis& across() const;
    QCPAxis& upright() const;
    QCPAxis& keyAxis() const { return hasRows() ? upright() : across(); }
    QCPAxis& valueAxis() const { return hasRows() ? across() : upright(); }
    double keyOf(Nanos edge) const;
    QCPRange keysOf(std::size_t bar) const;
    void styleAxis(QCPAxis& axis, const PlotAxis& description, int tickCount) const;
    void labelRows(const QStringList& names, int first, int count, QSize size) const;
    void addSeries(std::size_t firstBar, std::size_t lastBar) const;

    QCustomPlot* m_canvas;
    const Plot* m_plot;
    const Theme* m_theme;
    QCPAxisRect* m_box; // belongs to the layout that it is put in
};

} // namespace dwell
