#include "app/gui/charts/PlotCanvas.h"

namespace dwell {
namespace {

class Overlay : public QCPLayerable {
public:
    Overlay(QCustomPlot* plot, const char* layer, std::function<void(QPainter&)> paint)
        : QCPLayerable{plot, layer}, m_paint{std::move(paint)}
    {
    }

protected:
    void applyDefaultAntialiasingHint(QCPPainter*) const override {}
    void draw(QCPPainter* painter) override { m_paint(*painter); }

private:
    std::function<void(QPainter&)> m_paint;
};

} // namespace

PlotCanvas::PlotCanvas()
{
    setAttribute(Qt::WA_TransparentForMouseEvents);
    setFocusPolicy(Qt::NoFocus);
    setPlottingHint(QCP::phCacheLabels, false); // cached labels blur at fractional scaling

    // The legend shares a line with the title of the horizontal axis.
    auto* bottom = new QCPLayoutGrid;
    plotLayout()->addElement(1, 0, bottom);
    plotLayout()->setRowStretchFactor(1, 0.001);
    plotLayout()->setRowSpacing(0);
    bottom->addElement(0, 0, legend);
    bottom->addElement(0, 1, m_bottomTitle);
    bottom->setColumnStretchFactor(0, 0.001);
    m_bottomTitle->setTextFlags(Qt::AlignRight | Qt::AlignVCenter);
    legend->setVisible(true);
    legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
    legend->setMargins({0, 2, 0, 2});
    legend->setBorderPen(Qt::NoPen);
    legend->setBrush(Qt::NoBrush);
    legend->setIconSize(11, fontMetrics().height() + 1); // shorter ones clip the text
    legend->setIconTextPadding(5);
    legend->setColumnSpacing(14);

    plotLayout()->remove(axisRect());
    plotLayout()->addElement(0, 0, m_grid);
    m_grid->setRowSpacing(0);

    new Overlay{this, "background", [this](QPainter& painter) { paintMarkedRows(painter); }};
    new Overlay{this, "main", [this](QPainter& painter) {
                    for (const Facet& facet : m_facets)
                        paintBandsAndLines(painter, facet.frame());
                }};
    new Overlay{this, "legend", [this](QPainter& painter) {
                    for (const Facet& facet : m_facets) {
                        paintAnnotations(painter, facet.frame(), shaded);
                        if (!m_plot.parts.empty())
                            paintHeading(painter, facet.frame());
                    }
                }};
    build({}, {}, 0);
}

void PlotCanvas::setPlot(Plot plot)
{
    m_facets.clear();
    m_plot = std::move(plot);
}

void PlotCanvas::build(const Theme& theme, QSize size, int firstRow)
{
    m_theme = theme;
    m_facets.clear();
    clearPlottables();
    m_grid->clear();
    setBackground(theme.background);
    legend->setFont(font());
    legend->setTextColor(theme.text);

    const bool hasParts = !m_plot.parts.empty();
    const std::span<const Plot> parts = hasParts ? std::span{m_plot.parts} : std::span{&m_plot, 1};
    const Plot& first = parts.front();
    m_bottomTitle->setFont(font());
    m_bottomTitle->setTextColor(theme.mutedText);
    m_bottomTitle->setText(first.categories.isEmpty() ? first.keyAxis.title : first.valueAxis.title);
    wrapLegend(first.series, size.width() - fontMetrics().horizontalAdvance(m_bottomTitle->text()) - 16);

    const int columns = m_plot.partColumns;
    const int rows = (int(parts.size()) + columns - 1) / columns;
    // Each is sized as if it had the legend to itself.
    const QSize each{size.width() / columns, (size.height() - AxisAndLegendHeight) / rows +
                                                 AxisAndLegendHeight -
                                                 (hasParts ? fontMetrics().height() : 0)};
    for (int index = 0; const Plot& part : parts) {
        setAutoAddPlottableToLegend(index == 0);
        Facet& facet = m_facets.emplace_back(*this, part, m_theme);
        m_grid->addElement(index / columns, index % columns, &facet.box());
        facet.build(each, hasParts ? std::nullopt : std::optional{firstRow});
        const int top = hasParts             ? fontMetrics().height() + 4
                        : part.marks.empty() ? 8
                                             : fontMetrics().height() + 14;
        facet.box().setMinimumMargins({0, top, 26, 0});
        // Plots over time stand one above the other, and share the axis of the last.
        if (columns == 1) {
            facet.box().setMarginGroup(QCP::msLeft, m_leftMargins);
            facet.box().axis(QCPAxis::atBottom)->setTickLabels(index + 1 == rows);
        }
        ++index;
    }
}

const Facet& PlotCanvas::facetAt(QPoint point) const
{
    const auto found = std::ranges::find_if(
        m_facets, [point](const Facet& facet) { return facet.box().outerRect().contains(point); });
    return found == m_facets.end() ? m_facets.front() : *found;
}

void PlotCanvas::wrapLegend(std::span<const PlotSeries> all, int width)
{
    constexpr int IconAndSpacing = 32;
    int total = 0;
    int widest = 1;
    for (const PlotSeries& series : all) {
        const int needed =
            fontMetrics().horizontalAdvance(series.name) + (series.name.isEmpty() ? 0 : IconAndSpacing);
        total += needed;
        widest = std::max(widest, needed);
    }
    legend->setWrap(total <= width ? 0 : std::max(width / widest, 1));
}

void PlotCanvas::paintMarkedRows(QPainter& painter) const
{
    for (const std::size_t row : m_plot.categories.isEmpty() ? std::span<const std::size_t>{} : markedRows) {
        const QRect bar = m_facets.front().areaOfBar(row);
        if (m_facets.front().box().rect().contains(bar.center()))
            painter.fillRect(0, bar.top() - 2, width(), bar.height() + 4,
                             mix(m_theme.background, m_theme.accent, 0.2));
    }
}

} // namespace dwell
