#pragma once

#include "app/gui/charts/PlotWidget.h"
#include "app/gui/views/Panel.h"

namespace dwell {

class PlotPanel : public Panel {
    Q_OBJECT

public:
    PlotPanel(SessionModel& session, std::string_view name, const QString& title, PlotFunction* function);

    PlotWidget& plotWidget() const { return *m_plot; }
    const PlotOptions& options() const { return m_options; }
    void setOptions(const PlotOptions& options);

    // For a plot over time.
    void selectRangeByDragging();

private:
    Work work() override;

    PlotFunction* m_function;
    PlotOptions m_options;
    PlotWidget* m_plot;
};

} // namespace dwell
