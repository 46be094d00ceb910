#include "app/gui/charts/PlotWidget.h"

#include "app/gui/base/Strings.h"
#include "app/gui/charts/PlotCanvas.h"
#include "app/gui/widgets/Dialogs.h"
#include "app/gui/widgets/Widgets.h"

#include <QPicture>
#include <QScrollBar>
#include <QToolTip>

namespace dwell {
namespace {

// QMouseEvent::pos rounds, which on a scaled screen would take the far half of a pixel for the next one.
QPoint pixelUnder(const QMouseEvent& event)
{
    return {qFloor(event.position().x()), qFloor(event.position().y())};
}

} // namespace

PlotWidget::PlotWidget() : m_canvas{new PlotCanvas}, m_scrollBar{new QScrollBar}
{
    QBoxLayout* row = makeRow(this, 0);
    row->addWidget(m_canvas, 1);
    row->addWidget(m_scrollBar);
    m_scrollBar->hide();
    setMinimumSize(260, 130);
    setFocusPolicy(Qt::StrongFocus);
    connect(m_scrollBar, &QScrollBar::valueChanged, this, &PlotWidget::redraw);
}

const Plot& PlotWidget::plot() const
{
    return m_canvas->plot();
}

void PlotWidget::setPlot(Plot plot)
{
    if (m_drag) {
        m_deferred = std::move(plot);
        return;
    }
    setCursor(plot.edges.empty() ? Qt::ArrowCursor : Qt::CrossCursor);
    if (plot.barCount() != this->plot().barCount())
        m_keyed.reset();
    m_canvas->setPlot(std::move(plot));
    redraw();
}

void PlotWidget::setMarked(std::optional<TimeRange> stretch)
{
    if (std::exchange(m_marked, stretch) != stretch)
        redraw();
}

void PlotWidget::setMarkedRows(const std::vector<std::size_t>& rows)
{
    if (std::exchange(m_markedRows, rows) != rows)
        redraw();
}

QRect PlotWidget::areaOfBar(std::size_t bar) const
{
    return m_canvas->facetAt({}).areaOfBar(bar);
}

void PlotWidget::redraw()
{
    {
        const QSignalBlocker blocker{m_scrollBar};
        m_scrollBar->setPageStep(rowsThatFit(height()));
        m_scrollBar->setMaximum(std::max(0, int(plot().categories.size()) - m_scrollBar->pageStep()));
        m_scrollBar->setVisible(m_scrollBar->maximum() > 0);
    }
    m_canvas->shaded = m_marked;
    m_canvas->markedRows = m_markedRows;
    if (m_drag || m_keyed) {
        const auto [first, last] = barsInHand();
        if (!plot().edges.empty())
            m_canvas->shaded = {plot().edges[first], plot().edges[last + 1]};
        m_canvas->markedRows.resize(last + 1 - first);
        std::iota(m_canvas->markedRows.begin(), m_canvas->markedRows.end(), first);
    }
    m_canvas->setBufferDevicePixelRatio(devicePixelRatioF());
    m_canvas->build(Theme::of(palette()), size(), m_scrollBar->value());
    m_canvas->replot(QCustomPlot::rpQueuedRefresh);
}

std::pair<std::size_t, std::size_t> PlotWidget::barsInHand() const
{
    if (!m_drag)
        return std::minmax({m_keyed->first, m_keyed->second});
    const Facet& facet = m_canvas->facetAt(m_drag->from);
    return std::minmax({facet.nearestBar(m_drag->from), facet.nearestBar(m_drag->to)});
}

bool PlotWidget::event(QEvent* event)
{
    switch (event->type()) {
    case QEvent::Resize:
    case QEvent::Show:
    case QEvent::PaletteChange:
    case QEvent::ScreenChangeInternal: redraw(); break;
    case QEvent::FocusOut:
        if (std::exchange(m_keyed, {}))
            redraw();
        break;
    case QEvent::ToolTip: {
        const auto* help = static_cast<QHelpEvent*>(event);
        if (const QString text = m_canvas->facetAt(help->pos()).describe(help->pos()); !text.isEmpty())
            QToolTip::showText(help->globalPos(), toRichText(text), this,
                               {help->pos() - QPoint{1, 1}, QSize{3, 3}});
        return true;
    }
    default: break;
    }
    return QWidget::event(event);
}

void PlotWidget::mousePressEvent(QMouseEvent* event)
{
    const QPoint point = pixelUnder(*event);
    if (event->button() != Qt::LeftButton || plot().isEmpty())
        return;
    // A drag over a tail often starts just beyond its end.
    const Facet& facet = m_canvas->facetAt(point);
    const QRect area = facet.hasRows() ? facet.areaOfBar(facet.nearestBar(point)) : facet.box().rect();
    if (point.y() >= area.top() && point.y() <= area.bottom())
        m_drag = {point, point};
    m_keyed.reset();
}

void PlotWidget::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_drag)
        return;
    m_drag->to = pixelUnder(*event);
    redraw();
}

void PlotWidget::mouseReleaseEvent(QMouseEvent* event)
{
    if (!m_drag || event->button() != Qt::LeftButton)
        return;
    m_drag->to = pixelUnder(*event);
    const auto [first, last] = barsInHand();
    m_drag.reset();
    emit barsChosen(first, last);
    if (m_deferred)
        setPlot(*std::exchange(m_deferred, {}));
    else
        redraw();
}

void PlotWidget::keyPressEvent(QKeyEvent* event)
{
    if (plot().isEmpty() || plot().barCount() == 0)
        return QWidget::keyPressEvent(event);
    const std::size_t last = plot().barCount() - 1;
    std::size_t bar = m_keyed ? m_keyed->second : 0;
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Up: bar -= bar > 0 ? 1 : 0; break;
    case Qt::Key_Right:
    case Qt::Key_Down: bar += m_keyed && bar < last ? 1 : 0; break;
    case Qt::Key_Home: bar = 0; break;
    case Qt::Key_End: bar = last; break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (m_keyed) {
            const auto [from, to] = barsInHand();
            m_keyed.reset();
            emit barsChosen(from, to);
            redraw();
        }
        return;
    default: return QWidget::keyPressEvent(event);
    }
    m_keyed = {m_keyed && event->modifiers().testFlag(Qt::ShiftModifier) ? m_keyed->first : bar, bar};
    m_scrollBar->setValue(std::clamp(m_scrollBar->value(), int(bar) + 1 - m_scrollBar->pageStep(), int(bar)));
    redraw();
    setAccessibleDescription(describeBar(plot(), bar));
    announce(*this, accessibleDescription().replace('\n', "   "));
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
    constexpr int Width = 960;
    constexpr int PaperWidth = 640;
    constexpr int LineHeight = 150;
    constexpr int TallestPart = 1024;
    if (plot.parts.empty()) {
        const int rows = std::min(int(plot.categories.size()), MostRowsOnPaper);
        return {Width, rows > 0 ? std::max(rows, 5) * PlotRowHeight + AxisAndLegendHeight : 440};
    }
    int height = plot.parts.size() == 1 ? 2 * LineHeight : LineHeight;
    for (const Plot& part : plot.parts) {
        const int rows = std::max(int(part.categories.size()), int(part.lines.size()));
        height = std::max(height,
                          std::min((rows + 1) * PlotRowHeight * (part.isGrouped ? 3 : 2) / 2, TallestPart));
    }
    // Bars side by side fit the text of a paper, at the size that they are read in.
    const bool isForPaper = plot.partColumns <= 2 && !plot.parts.front().categories.isEmpty();
    return {isForPaper ? PaperWidth : Width,
            height * ((int(plot.parts.size()) + plot.partColumns - 1) / plot.partColumns) +
                AxisAndLegendHeight};
}

void paintOnPaper(const Plot& plot, QPainter& painter, const QRect& area)
{
    const Theme theme = Theme::paper();
    if (plot.isEmpty()) {
        painter.setPen(theme.mutedText);
        painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap, plot.emptyReason);
        return;
    }
    Plot fitted = plot;
    if (const int shown = rowsThatFit(area.height()); shown < plot.categories.size())
        fitted.valueAxis.title +=
            QString{" (the first %1 of %2)"}.arg(shown).arg(toQString(formatCount(plot.categories.size())));
    PlotCanvas canvas;
    canvas.setPlot(std::move(fitted));
    canvas.build(theme, area.size(), 0);

    // QCustomPlot draws only with a painter of its own. A picture keeps lines and text as they are.
    QPicture picture;
    QCPPainter recorder{&picture};
    canvas.toPainter(&recorder, area.width(), area.height());
    recorder.end();
    painter.drawPicture(area.topLeft(), picture);
}

} // namespace dwell
