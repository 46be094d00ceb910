#include "app/gui/charts/PlotChart.h"

#include "app/gui/base/Strings.h"
#include "app/gui/charts/PlotWidget.h"
#include "core/analyses/Caveats.h"
#include "core/lanes/Omissions.h"

#include <QGuiApplication>
#include <QPainter>

namespace dwell {
namespace {

class PlotChart : public Chart {
public:
    PlotChart(Plot plot, std::optional<QSize> size) : m_plot{std::move(plot)}, m_size{size} {}

    QString chartTitle() const override { return m_plot.title; }
    QString chartScope() const override { return m_plot.scope; }
    QSize chartSize() const override
    {
        const QSize size = sizeOnPaper(m_plot);
        return m_size.value_or(size + QSize{0, noteHeight(size.width())});
    }
    void paintChart(QPainter& painter, const QRect& area) const override
    {
        const QRect plot = area.adjusted(0, 0, 0, -std::min(noteHeight(area.width()), area.height() / 2));
        paintOnPaper(m_plot, painter, plot);
        painter.setFont(QGuiApplication::font());
        painter.setPen(Theme::paper().mutedText);
        painter.drawText(QRect{plot.bottomLeft(), area.bottomRight()}, Qt::TextWordWrap | Qt::AlignBottom,
                         m_plot.note);
    }
    Table chartTable() const override { return m_plot.table; }

private:
    int noteHeight(int width) const
    {
        const QFontMetrics metrics{QGuiApplication::font()};
        return m_plot.note.isEmpty()
                   ? 0
                   : metrics.boundingRect({0, 0, width, 0}, Qt::TextWordWrap, m_plot.note).height() + 6;
    }

    Plot m_plot;
    std::optional<QSize> m_size;
};

} // namespace

Plot computePlot(PlotFunction* function, const Snapshot& data, const Selection& selection,
                 const PlotOptions& options, std::stop_token stop)
{
    Plot plot = function(data, selection, options, stop);
    if (const std::int64_t lost = lostEvents(data, selection); lost > 0)
        plot.scope += toQString("; " + countOf(lost, "event") + " lost");
    if (!data.omissions().counts().empty())
        plot.scope += "; lacks detail that was dropped";
    if (data.info().state == SessionState::Interrupted)
        plot.scope += "; incomplete session";
    return plot;
}

std::unique_ptr<Chart> makePlotChart(Plot plot, std::optional<QSize> size)
{
    return std::make_unique<PlotChart>(std::move(plot), size);
}

} // namespace dwell
