#include "app/gui/views/PlotPanel.h"

#include "app/gui/charts/PlotChart.h"
#include "app/gui/views/ExportMenu.h"

namespace dwell {

PlotPanel::PlotPanel(SessionModel& session, std::string_view name, const QString& title,
                     PlotFunction* function)
    : Panel{session, name, title}, m_function{function}, m_plot{new PlotWidget}
{
    setContent(m_plot, new ExportMenu{*this, title, [this] { return makePlotChart(m_plot->plot()); }});
}

void PlotPanel::setOptions(const PlotOptions& options)
{
    if (std::exchange(m_options, options) != options)
        invalidate();
}

void PlotPanel::selectRangeByDragging()
{
    connect(m_plot, &PlotWidget::barsChosen, this, [this](std::size_t first, std::size_t last) {
        if (first == last)
            return;
        Selection selection = session().selection();
        selection.range = {m_plot->plot().edges[first], m_plot->plot().edges[last + 1]};
        session().select(std::move(selection));
    });
}

Panel::Work PlotPanel::work()
{
    return [this, function = m_function, options = m_options](
               const Snapshot& snapshot, const Selection& selection, std::stop_token stop) -> Presentation {
        return [this, plot = computePlot(function, snapshot, selection, options, stop)]() mutable {
            setHeading(plot.title, plot.scope);
            setFootnote(plot.note);
            plot.isEmpty() ? showEmpty(plot.emptyReason) : showContent();
            m_plot->setPlot(std::move(plot));
        };
    };
}

} // namespace dwell
