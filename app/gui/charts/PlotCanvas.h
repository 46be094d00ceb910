#pragma once

#include "app/gui/charts/Facet.h"

// It takes long to compile, so only this folder's sources include this file.
#include <qcustomplot.h>

namespace dwell {

// Lays out a Plot's facets and its legend.
class PlotCanvas : public QCustomPlot {
public:
    PlotCanvas();

    const Plot& plot() const { return m_plot; }
    // Build it before anything else is asked of it.
    void setPlot(Plot plot);
    void build(const Theme& theme, QSize size, int firstRow);

    const Facet& facetAt(QPoint point) const;

    std::optional<TimeRange> shaded;
    std::vector<std::size_t> markedRows;

private:
    void wrapLegend(std::span<const PlotSeries> all, int width);
    void paintMarkedRows(QPainter& painter) const;

    Plot m_plot;
    Theme m_theme;
    std::vector<Facet> m_facets;
    QCPLayoutGrid* m_grid = new QCPLayoutGrid;
    QCPMarginGroup* m_leftMargins = new QCPMarginGroup{this};
    QCPTextElement* m_bottomTitle = new QCPTextElement{this};
};

} // namespace dwell
