#include "app/gui/charts/Facet.h"

#include "app/gui/charts/AxisTicks.h"

#include <qcustomplot.h>

namespace dwell {
namespace {

// A logarithmic axis has no zero, so it starts here: a bar of 1 is then clearly visible.
constexpr double LogarithmicFloor = 0.5;

class Ticker : public QCPAxisTicker {
public:
    explicit Ticker(PlotAxis axis) : m_axis{std::move(axis)} {}

    void generate(const QCPRange& range, const QLocale&, QChar, int, QVector<double>& ticks,
                  QVector<double>* subTicks, QVector<QString>* labels) override
    {
        ticks = ticksOf(m_axis, range.lower, range.upper, tickCount());
        if (subTicks)
            subTicks->clear();
        if (!labels)
            return;
        labels->clear();
        for (const double tick : ticks)
            labels->append(tickLabel(tick, m_axis.unit));
    }

private:
    PlotAxis m_axis;
};

// One series. QCPBars cannot vary the width of its bars, and filled graphs are slow.
class Bars : public QCPAbstractPlottable {
public:
    struct Bar {
        QCPRange keys;
        QCPRange values;
        QBrush brush;
    };

    Bars(QCPAxis* keys, QCPAxis* values, std::vector<Bar> bars, QSize gap, int leastWidth)
        : QCPAbstractPlottable{keys, values}, m_bars{std::move(bars)}, m_gap{gap}, m_leastWidth{leastWidth}
    {
        setAntialiased(false);
    }

    double selectTest(const QPointF&, bool, QVariant*) const override { return -1; }
    QCPRange getKeyRange(bool& isFound, QCP::SignDomain) const override { return noRange(isFound); }
    QCPRange getValueRange(bool& isFound, QCP::SignDomain, const QCPRange&) const override
    {
        return noRange(isFound);
    }

protected:
    void draw(QCPPainter* painter) override
    {
        for (const Bar& bar : m_bars) {
            const QRectF exact = QRectF{coordsToPixels(bar.keys.lower, bar.values.lower),
                                        coordsToPixels(bar.keys.upper, bar.values.upper)}
                                     .normalized();
            QRectF box{QPointF{exact.topLeft().toPoint()}, QPointF{exact.bottomRight().toPoint()}};
            box.setWidth(std::max<double>(m_leastWidth, box.width() - (box.width() > 4 ? m_gap.width() : 0)));
            box.setHeight(box.height() - (box.height() > 4 ? m_gap.height() : 0));
            if (!box.isEmpty())
                painter->fillRect(box, bar.brush);
        }
    }
    void drawLegendIcon(QCPPainter* painter, const QRectF& area) const override
    {
        const double margin = (area.height() - area.width()) / 2;
        painter->setPen(pen());
        if (pen().style() == Qt::NoPen)
            painter->fillRect(area.adjusted(0, margin, 0, -margin), brush());
        else
            painter->drawLine(QLineF{area.left(), area.center().y(), area.right(), area.center().y()});
    }

private:
    static QCPRange noRange(bool& isFound)
    {
        isFound = false;
        return {};
    }

    std::vector<Bar> m_bars;
    QSize m_gap;
    int m_leastWidth;
};

QBrush rampBrush(const Theme& theme)
{
    QLinearGradient ramp{0, 1, 0, 0};
    ramp.setCoordinateMode(QGradient::ObjectBoundingMode);
    ramp.setStops({{0, rampColor(theme, 0)}, {0.5, rampColor(theme, 0.5)}, {1, rampColor(theme, 1)}});
    return ramp;
}

} // namespace

int rowsThatFit(int height)
{
    return std::max(1, (height - AxisAndLegendHeight) / (PlotRowHeight - 4));
}

Facet::Facet(QCustomPlot& canvas, const Plot& plot, const Theme& theme)
    : m_canvas{&canvas}, m_plot{&plot}, m_theme{&theme}, m_box{new QCPAxisRect{&canvas}}
{
    m_box->setMinimumSize(10, 10);
    for (QCPAxis* axis : m_box->axes()) {
        axis->setLayer("axes");
        axis->grid()->setLayer("grid");
    }
}

QCPAxis& Facet::across() const
{
    return *m_box->axis(QCPAxis::atBottom);
}

QCPAxis& Facet::upright() const
{
    return *m_box->axis(QCPAxis::atLeft);
}

double Facet::keyOf(Nanos edge) const
{
    const auto key = double(edge - m_plot->origin);
    return m_plot->keyAxis.isLogarithmic ? std::max(key, LogarithmicFloor) : key;
}

QCPRange Facet::keysOf(std::size_t bar) const
{
    if (hasRows())
        return {double(bar) - 0.36, double(bar) + 0.36};
    return {keyOf(m_plot->edges[bar]), keyOf(m_plot->edges[bar + 1])};
}

void Facet::styleAxis(QCPAxis& axis, const PlotAxis& description, int tickCount) const
{
    const auto ticker = QSharedPointer<Ticker>::create(description);
    ticker->setTickCount(std::max(tickCount, 2));
    axis.setTicker(ticker);
    axis.setScaleType(description.isLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    axis.setBasePen(&axis == &across() ? QPen{m_theme->unknown} : Qt::NoPen);
    axis.setTickPen(axis.basePen());
    axis.setTickLength(0, 3);
    axis.setSubTicks(false);
    axis.setTickLabelFont(m_canvas->font());
    axis.setTickLabelColor(m_theme->mutedText);
    axis.setLabelFont(m_canvas->font());
    axis.setLabelColor(m_theme->mutedText);
    axis.setPadding(2);
    axis.grid()->setPen(&axis == &valueAxis() && m_plot->lines.size() <= 1 ? QPen{m_theme->grid} : Qt::NoPen);
    axis.grid()->setZeroLinePen(Qt::NoPen);
    if (&axis == &upright())
        axis.setLabel(description.title);
}

void Facet::build(QSize size, std::optional<int> firstRow)
{
    const Plot& plot = *m_plot;
    styleAxis(across(), hasRows() ? plot.valueAxis : plot.keyAxis, size.width() / 80);
    styleAxis(upright(), hasRows() ? plot.keyAxis : plot.valueAxis,
              std::max((size.height() - AxisAndLegendHeight) / 20, 3));
    if (plot.isEmpty())
        return;
    if (hasRows()) {
        const int first = firstRow.value_or(0);
        const int count =
            std::min(firstRow ? rowsThatFit(size.height()) : INT_MAX, int(plot.barCount()) - first);
        labelRows(plot.categories, first, count, size);
        addSeries(first, first + count);
        return;
    }
    across().setRange(keyOf(plot.edges.front()), keyOf(plot.edges.back()));
    addSeries(0, plot.barCount());
    if (plot.lines.size() > 1) {
        QStringList names;
        for (const PlotLine& line : plot.lines)
            names.append(line.name);
        labelRows(names, 0, int(names.size()), size);
    }
}

void Facet::labelRows(const QStringList& names, int first, int count, QSize size) const
{
    const QFontMetrics metrics = m_canvas->fontMetrics();
    const int labelsThatFit = std::max((size.height() - AxisAndLegendHeight) / (metrics.height() - 3), 1);
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (int row = first; row < first + count; row += (count + labelsThatFit - 1) / labelsThatFit)
        ticker->addTick(row, metrics.elidedText(names[row], Qt::ElideMiddle, size.width() / 3));
    upright().setTicker(ticker);
    upright().setTickLabelColor(m_theme->text);
    upright().setRangeReversed(true);
    // A few rows keep a sensible thickness, and leave the rest of the height empty.
    upright().setRange(first - 0.5, first - 0.5 + std::max(count, rowsThatFit(size.height()) / 2));
}

void Facet::addSeries(std::size_t firstBar, std::size_t lastBar) const
{
    const Plot& plot = *m_plot;
    const double base = plot.valueAxis.isLogarithmic ? plot.valueFloor.value_or(LogarithmicFloor) : 0;
    const bool areBarsCounts = plot.valueAxis.unit == Unit::Count && !hasRows();
    // Rows that are squeezed together have no room for gaps.
    const double growth = hasRows() && lastBar - firstBar > MostRowsOnPaper ? 0.14 : 0;
    // A little must not look like nothing, unless showing it would hide a neighbour.
    const bool showsEveryBar = areBarsCounts || (hasRows() && (plot.isGrouped || plot.series.size() == 1));
    // The bars of a group must stay apart in grey.
    const QSize gap{areBarsCounts ? 1 : 0, plot.isGrouped ? 1 : 0};
    std::vector<double> tops(plot.barCount());
    double tallest = 0;
    for (std::size_t index = 0; index < plot.series.size(); ++index) {
        const PlotSeries& series = plot.series[index];
        std::vector<Bars::Bar> bars;
        for (std::size_t bar = 0; bar < series.values.size(); ++bar) {
            if (bar < firstBar || bar >= lastBar || !(series.values[bar] > 0))
                continue;
            QCPRange keys{keysOf(bar).lower - growth, keysOf(bar).upper + growth};
            if (plot.isGrouped) {
                const double thickness = keys.size() / double(plot.series.size());
                keys = QCPRange{keys.lower, keys.lower + thickness} + thickness * double(index);
            }
            if (plot.isGrouped || plot.isOverlaid)
                tops[bar] = 0;
            const double from = std::max(tops[bar], base);
            tallest = std::max(tallest, tops[bar] += series.values[bar]);
            if (!plot.isOverlaid)
                bars.push_back({keys, {from, tops[bar]}, brushOf(series, bar, *m_theme)});
        }
        auto* drawn = new Bars{&keyAxis(), &valueAxis(), std::move(bars), gap, showsEveryBar ? 1 : 0};
        drawn->setName(series.name);
        if (series.name.isEmpty())
            drawn->removeFromLegend();
        drawn->setBrush(series.shades.size() > 1 ? rampBrush(*m_theme) : brushOf(series, 0, *m_theme));
        drawn->setPen(QPen{drawn->brush(), 1, series.stroke});
    }
    const double roomy = plot.valueAxis.isLogarithmic ? tallest * 2 : tallest * 1.08;
    valueAxis().setRange(base, plot.valueLimit.value_or(tallest > 0 ? roomy : 1));
}

PlotFrame Facet::frame() const
{
    return {*m_plot,
            *m_theme,
            m_canvas->font(),
            m_box->outerRect(),
            m_box->rect(),
            [this](Nanos time) { return across().coordToPixel(keyOf(time)); },
            [this](double value) { return upright().coordToPixel(value); }};
}

QRect Facet::areaOfBar(std::size_t bar) const
{
    const int from = qRound(keyAxis().coordToPixel(keysOf(bar).lower));
    const int extent = std::max(1, qRound(keyAxis().coordToPixel(keysOf(bar).upper)) - from);
    const QRect area = m_box->rect();
    return hasRows() ? QRect{area.left(), from, area.width(), extent}
                     : QRect{from, area.top(), extent, area.height()};
}

std::size_t Facet::nearestBar(QPoint point) const
{
    const double key = keyAxis().pixelToCoord((hasRows() ? point.y() : point.x()) + 0.5);
    std::size_t bar = 0;
    while (bar + 1 < m_plot->barCount() && key >= (hasRows() ? double(bar) + 0.5 : keysOf(bar).upper))
        ++bar;
    return bar;
}

QString Facet::describe(QPoint point) const
{
    if (m_plot->isEmpty() || !m_box->rect().contains(point))
        return {};
    if (m_plot->lines.empty())
        return areaOfBar(nearestBar(point)).contains(point) ? describeBar(*m_plot, nearestBar(point))
                                                            : QString{};
    const auto line =
        std::size_t(m_plot->lines.size() == 1 ? 0 : std::max(qRound(upright().pixelToCoord(point.y())), 0));
    const Nanos time = m_plot->origin + Nanos(across().pixelToCoord(point.x() + 0.5));
    return line < m_plot->lines.size() ? describeLine(*m_plot, line, time) : QString{};
}

} // namespace dwell
