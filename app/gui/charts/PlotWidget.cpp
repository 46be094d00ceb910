#include "app/gui/charts/PlotWidget.h"

#include "app/gui/base/Strings.h"
#include "app/gui/charts/AxisTicks.h"
#include "app/gui/widgets/Widgets.h"

#include <QPicture>
#include <QScrollBar>
#include <QToolTip>

#include <qcustomplot.h>

namespace dwell {
namespace {

// A logarithmic axis has no zero, so it starts here: a bar of 1 is then clearly visible.
constexpr double LogarithmicFloor = 0.5;
constexpr int RowHeight = 22;
constexpr int MostRowsOnPaper = 40;
constexpr int AxisAndLegendHeight = 64;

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
    };

    Bars(QCPAxis* keys, QCPAxis* values, std::vector<Bar> bars, int gap)
        : QCPAbstractPlottable{keys, values}, m_bars{std::move(bars)}, m_gap{gap}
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
            if (m_gap > 0)
                box.setWidth(std::max(1.0, box.width() - (box.width() > 4 ? m_gap : 0)));
            if (!box.isEmpty())
                painter->fillRect(box, brush());
        }
    }
    void drawLegendIcon(QCPPainter* painter, const QRectF& area) const override
    {
        const double margin = (area.height() - area.width()) / 2;
        painter->fillRect(area.adjusted(0, margin, 0, -margin), brush());
    }

private:
    static QCPRange noRange(bool& isFound)
    {
        isFound = false;
        return {};
    }

    std::vector<Bar> m_bars;
    int m_gap;
};

class Overlay : public QCPLayerable {
public:
    Overlay(QCustomPlot* plot, std::function<void(QPainter&)> paint)
        : QCPLayerable{plot, "axes"}, m_paint{std::move(paint)}
    {
    }

protected:
    void applyDefaultAntialiasingHint(QCPPainter*) const override {}
    void draw(QCPPainter* painter) override { m_paint(*painter); }

private:
    std::function<void(QPainter&)> m_paint;
};

} // namespace

class PlotCanvas : public QCustomPlot {
public:
    PlotCanvas();

    Plot plot;
    std::optional<TimeRange> shaded;

    static int rowsThatFit(int height)
    {
        return std::max(1, (height - AxisAndLegendHeight) / (RowHeight - 4));
    }

    void build(const Theme& theme, QSize size, int firstRow);
    bool hasRows() const { return !plot.categories.isEmpty(); }
    QRect areaOfBar(std::size_t bar) const;
    std::size_t nearestBar(QPoint point) const;

private:
    QCPAxis* keyAxis() const { return hasRows() ? yAxis : xAxis; }
    QCPAxis* valueAxis() const { return hasRows() ? xAxis : yAxis; }
    double keyOf(Nanos edge) const;
    QCPRange keysOf(std::size_t bar) const;
    void styleAxis(QCPAxis& axis, const PlotAxis& description, int tickCount);
    void addSeries(std::size_t firstBar, std::size_t lastBar);
    void wrapLegend(int width);
    QRect areaOf(TimeRange stretch) const;
    void paintShade(QPainter& painter) const;
    void paintMarks(QPainter& painter) const;

    Theme m_theme;
    QCPTextElement* m_bottomTitle;
};

PlotCanvas::PlotCanvas() : m_bottomTitle{new QCPTextElement{this}}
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

    new Overlay{this, [this](QPainter& painter) {
                    for (const TimeRange stretch : plot.unknown)
                        painter.fillRect(areaOf(stretch), m_theme.hatch());
                    paintShade(painter);
                    paintMarks(painter);
                }};
}

double PlotCanvas::keyOf(Nanos edge) const
{
    const auto key = double(edge - plot.origin);
    return plot.keyAxis.isLogarithmic ? std::max(key, LogarithmicFloor) : key;
}

QCPRange PlotCanvas::keysOf(std::size_t bar) const
{
    if (hasRows())
        return {double(bar) - 0.36, double(bar) + 0.36};
    return {keyOf(plot.edges[bar]), keyOf(plot.edges[bar + 1])};
}

void PlotCanvas::styleAxis(QCPAxis& axis, const PlotAxis& description, int tickCount)
{
    const auto ticker = QSharedPointer<Ticker>::create(description);
    ticker->setTickCount(std::max(tickCount, 2));
    axis.setTicker(ticker);
    axis.setScaleType(description.isLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    axis.setRangeReversed(false);
    axis.setBasePen(&axis == xAxis ? QPen{m_theme.unknown} : Qt::NoPen);
    axis.setTickPen(axis.basePen());
    axis.setTickLength(0, 3);
    axis.setSubTicks(false);
    axis.setTickLabelFont(font());
    axis.setTickLabelColor(m_theme.mutedText);
    axis.setLabelFont(font());
    axis.setLabelColor(m_theme.mutedText);
    axis.setPadding(2);
    axis.grid()->setPen(&axis == valueAxis() ? QPen{m_theme.grid} : Qt::NoPen);
    axis.grid()->setZeroLinePen(Qt::NoPen);
    if (&axis == xAxis)
        m_bottomTitle->setText(description.title);
    else
        axis.setLabel(description.title);
}

void PlotCanvas::build(const Theme& theme, QSize size, int firstRow)
{
    m_theme = theme;
    clearPlottables();
    setBackground(theme.background);
    legend->setFont(font());
    legend->setTextColor(theme.text);
    m_bottomTitle->setFont(font());
    m_bottomTitle->setTextColor(theme.mutedText);
    axisRect()->setMinimumMargins({0, plot.marks.empty() ? 8 : fontMetrics().height() + 14, 26, 0});
    styleAxis(*xAxis, hasRows() ? plot.valueAxis : plot.keyAxis, size.width() / 85);
    styleAxis(*yAxis, hasRows() ? plot.keyAxis : plot.valueAxis, (size.height() - AxisAndLegendHeight) / 28);
    if (plot.isEmpty())
        return;

    wrapLegend(size.width() - fontMetrics().horizontalAdvance(m_bottomTitle->text()) - 16);
    if (!hasRows()) {
        xAxis->setRange(keyOf(plot.edges.front()), keyOf(plot.edges.back()));
        addSeries(0, plot.barCount());
        return;
    }
    const int shown = std::min(rowsThatFit(size.height()), int(plot.barCount()) - firstRow);
    const auto names = QSharedPointer<QCPAxisTickerText>::create();
    for (int row = firstRow; row < firstRow + shown; ++row)
        names->addTick(row,
                       fontMetrics().elidedText(plot.categories[row], Qt::ElideMiddle, size.width() / 3));
    yAxis->setTicker(names);
    yAxis->setTickLabelColor(theme.text);
    yAxis->setRangeReversed(true);
    // A few rows keep a sensible thickness, and leave the rest of the height empty.
    yAxis->setRange(firstRow - 0.5, firstRow - 0.5 + std::max(shown, rowsThatFit(size.height()) / 2));
    addSeries(firstRow, firstRow + shown);
}

void PlotCanvas::wrapLegend(int width)
{
    constexpr int IconAndSpacing = 32;
    int total = 0;
    int widest = 1;
    for (const PlotSeries& series : plot.series) {
        const int needed = fontMetrics().horizontalAdvance(series.name) + IconAndSpacing;
        total += needed;
        widest = std::max(widest, needed);
    }
    legend->setWrap(total <= width ? 0 : std::max(width / widest, 1));
}

void PlotCanvas::addSeries(std::size_t firstBar, std::size_t lastBar)
{
    const double base = plot.valueAxis.isLogarithmic ? LogarithmicFloor : 0;
    const bool areBarsCounts = plot.valueAxis.unit == Unit::Count;
    std::vector<double> tops(plot.barCount());
    for (const PlotSeries& series : plot.series) {
        std::vector<Bars::Bar> bars;
        for (std::size_t bar = firstBar; bar < lastBar; ++bar) {
            const double from = std::max(tops[bar], base);
            tops[bar] += series.values[bar];
            if (series.values[bar] > 0)
                bars.push_back({keysOf(bar), {from, tops[bar]}});
        }
        auto* drawn = new Bars{keyAxis(), valueAxis(), std::move(bars), areBarsCounts ? 1 : 0};
        drawn->setName(series.name);
        const QColor color =
            series.isColoredByName ? m_theme.lineColor(series.name.toStdString()) : m_theme.*series.color;
        drawn->setBrush(series.color == &Theme::unknown ? m_theme.hatch() : QBrush{color});
    }
    const double tallest = std::ranges::max(tops);
    const double roomy = plot.valueAxis.isLogarithmic ? tallest * 2 : tallest * 1.08;
    valueAxis()->setRange(base, plot.valueLimit.value_or(tallest > 0 ? roomy : 1));
}

QRect PlotCanvas::areaOf(TimeRange stretch) const
{
    QRect box = axisRect()->rect();
    box.setLeft(qRound(xAxis->coordToPixel(keyOf(stretch.begin))));
    box.setRight(qRound(xAxis->coordToPixel(keyOf(stretch.end))));
    return box;
}

void PlotCanvas::paintShade(QPainter& painter) const
{
    if (!shaded || plot.edges.empty())
        return;
    const TimeRange stretch = shaded->clippedTo({plot.edges.front(), plot.edges.back()});
    if (stretch.isEmpty())
        return;
    const QRect box = areaOf(stretch);
    QColor veil = m_theme.accent;
    veil.setAlpha(44);
    painter.fillRect(box, veil);
    painter.setPen(m_theme.accent);
    painter.drawLine(box.topLeft(), box.bottomLeft());
    painter.drawLine(box.topRight(), box.bottomRight());
}

void PlotCanvas::paintMarks(QPainter& painter) const
{
    constexpr int Spacing = 14;
    const QRect area = axisRect()->rect();
    const auto xOf = [this](const PlotMark& mark) {
        return qRound(xAxis->coordToPixel(keyOf(mark.position)));
    };

    // Labels stand in one line above their marks, pushed apart where they would touch.
    std::vector<QRect> labels;
    for (const PlotMark& mark : plot.marks) {
        const int width = fontMetrics().horizontalAdvance(mark.label) + 2;
        const int leftmost = labels.empty() ? area.left() : labels.back().right() + Spacing;
        labels.emplace_back(std::max(leftmost, xOf(mark) - width / 2), 0, width, fontMetrics().height());
    }
    int rightmost = viewport().right();
    for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
        label->moveRight(std::min(label->right(), rightmost));
        rightmost = label->left() - Spacing;
    }

    painter.setFont(font());
    for (std::size_t index = 0; index < labels.size(); ++index) {
        const PlotMark& mark = plot.marks[index];
        const QRect& label = labels[index];
        const QColor color = mark.isFaint ? m_theme.unknown : m_theme.text;
        const int x = xOf(mark);
        painter.setRenderHint(QPainter::Antialiasing, false);
        painter.setPen(QPen{color, 1, mark.isFaint ? Qt::DotLine : Qt::DashLine});
        painter.drawLine(x, area.top(), x, area.bottom());
        painter.setPen(color);
        painter.drawText(label, Qt::AlignCenter, mark.label);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(m_theme.unknown);
        painter.drawLine(QPointF{std::clamp(x, label.left(), label.right()) + 0.5, label.bottom() + 3.0},
                         QPointF{x + 0.5, double(area.top())});
    }
}

QRect PlotCanvas::areaOfBar(std::size_t bar) const
{
    const int from = qRound(keyAxis()->coordToPixel(keysOf(bar).lower));
    const int extent = std::max(1, qRound(keyAxis()->coordToPixel(keysOf(bar).upper)) - from);
    const QRect area = axisRect()->rect();
    return hasRows() ? QRect{area.left(), from, area.width(), extent}
                     : QRect{from, area.top(), extent, area.height()};
}

std::size_t PlotCanvas::nearestBar(QPoint point) const
{
    const double key = keyAxis()->pixelToCoord((hasRows() ? point.y() : point.x()) + 0.5);
    std::size_t bar = 0;
    while (bar + 1 < plot.barCount() && key >= (hasRows() ? double(bar) + 0.5 : keysOf(bar).upper))
        ++bar;
    return bar;
}

PlotWidget::PlotWidget() : m_canvas{new PlotCanvas}, m_scrollBar{new QScrollBar}
{
    QBoxLayout* row = makeRow(this, 0);
    row->addWidget(m_canvas, 1);
    row->addWidget(m_scrollBar);
    m_scrollBar->hide();
    setMinimumSize(260, 130);
    setFocusPolicy(Qt::ClickFocus);
    connect(m_scrollBar, &QScrollBar::valueChanged, this, &PlotWidget::redraw);
}

const Plot& PlotWidget::plot() const
{
    return m_canvas->plot;
}

void PlotWidget::setPlot(Plot plot)
{
    if (m_drag) {
        m_deferred = std::move(plot);
        return;
    }
    m_canvas->plot = std::move(plot);
    setCursor(m_canvas->hasRows() ? Qt::ArrowCursor : Qt::CrossCursor);
    redraw();
}

void PlotWidget::setMarked(std::optional<TimeRange> stretch)
{
    if (std::exchange(m_marked, stretch) != stretch)
        redraw();
}

QRect PlotWidget::areaOfBar(std::size_t bar) const
{
    return m_canvas->areaOfBar(bar);
}

void PlotWidget::redraw()
{
    {
        const QSignalBlocker blocker{m_scrollBar};
        m_scrollBar->setPageStep(PlotCanvas::rowsThatFit(height()));
        m_scrollBar->setMaximum(std::max(0, int(plot().categories.size()) - m_scrollBar->pageStep()));
        m_scrollBar->setVisible(m_scrollBar->maximum() > 0);
    }
    m_canvas->shaded = m_marked;
    if (m_drag && !m_canvas->hasRows()) {
        const auto [first, last] =
            std::minmax({m_canvas->nearestBar(m_drag->from), m_canvas->nearestBar(m_drag->to)});
        m_canvas->shaded = {plot().edges[first], plot().edges[last + 1]};
    }
    m_canvas->setBufferDevicePixelRatio(devicePixelRatioF());
    m_canvas->build(Theme::of(palette()), size(), m_scrollBar->value());
    m_canvas->replot(QCustomPlot::rpQueuedRefresh);
}

QString PlotWidget::describeBar(std::size_t bar) const
{
    const auto edge = [this](std::size_t index) {
        return toQString(formatDuration(double(plot().edges[index] - plot().origin)));
    };
    QString text =
        m_canvas->hasRows() ? plot().categories[qsizetype(bar)] : edge(bar) + " to " + edge(bar + 1);
    for (const PlotSeries& series : plot().series)
        text +=
            '\n' + series.name + ": " + toQString(formatQuantity(series.values[bar], plot().valueAxis.unit));
    return text;
}

bool PlotWidget::event(QEvent* event)
{
    switch (event->type()) {
    case QEvent::Resize:
    case QEvent::Show:
    case QEvent::PaletteChange:
    case QEvent::ScreenChangeInternal: redraw(); break;
    case QEvent::ToolTip: {
        const auto* help = static_cast<QHelpEvent*>(event);
        const std::size_t bar = m_canvas->nearestBar(help->pos());
        if (!plot().isEmpty() && areaOfBar(bar).contains(help->pos()))
            QToolTip::showText(help->globalPos(), toRichText(describeBar(bar)), this, areaOfBar(bar));
        return true;
    }
    default: break;
    }
    return QWidget::event(event);
}

void PlotWidget::mousePressEvent(QMouseEvent* event)
{
    const QPoint point = event->pos();
    if (event->button() != Qt::LeftButton || plot().isEmpty())
        return;
    // A drag over a tail often starts just beyond its end.
    const QRect area =
        m_canvas->hasRows() ? areaOfBar(m_canvas->nearestBar(point)) : m_canvas->axisRect()->rect();
    if (point.y() >= area.top() && point.y() <= area.bottom())
        m_drag = {point, point};
}

void PlotWidget::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_drag)
        return;
    m_drag->to = event->pos();
    redraw();
}

void PlotWidget::mouseReleaseEvent(QMouseEvent* event)
{
    if (!m_drag || event->button() != Qt::LeftButton)
        return;
    const auto [first, last] =
        std::minmax({m_canvas->nearestBar(m_drag->from), m_canvas->nearestBar(event->pos())});
    m_drag.reset();
    emit barsChosen(first, last);
    if (m_deferred)
        setPlot(*std::exchange(m_deferred, {}));
    else
        redraw();
}

void PlotWidget::wheelEvent(QWheelEvent* event)
{
    if (m_scrollBar->isVisible())
        m_scrollBar->event(event);
    else
        event->ignore();
}

QSize sizeOnPaper(const Plot& plot)
{
    const int rows = std::min(int(plot.categories.size()), MostRowsOnPaper);
    return {960, rows > 0 ? std::max(rows, 5) * RowHeight + AxisAndLegendHeight : 440};
}

void paintOnPaper(const Plot& plot, QPainter& painter, const QRect& area)
{
    const Theme theme = Theme::paper();
    if (plot.isEmpty()) {
        painter.setPen(theme.mutedText);
        painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap, plot.emptyReason);
        return;
    }
    PlotCanvas canvas;
    canvas.plot = plot;
    if (const int shown = PlotCanvas::rowsThatFit(area.height()); shown < plot.categories.size())
        canvas.plot.valueAxis.title +=
            QString{" (the first %1 of %2)"}.arg(shown).arg(toQString(formatCount(plot.categories.size())));
    canvas.build(theme, area.size(), 0);

    // QCustomPlot draws only with a painter of its own. A picture keeps lines and text as they are.
    QPicture picture;
    QCPPainter recorder{&picture};
    canvas.toPainter(&recorder, area.width(), area.height());
    recorder.end();
    painter.drawPicture(area.topLeft(), picture);
}

} // namespace dwell
