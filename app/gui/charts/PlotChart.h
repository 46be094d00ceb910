#pragma once

#include "app/gui/base/Chart.h"
#include "app/gui/charts/Plot.h"

#include <memory>

namespace dwell {

// Calls the function, and adds to the scope what was lost, so that no exported picture hides it.
Plot computePlot(PlotFunction* function, const Snapshot& data, const Selection& selection,
                 const PlotOptions& options, std::stop_token stop);

std::unique_ptr<Chart> makePlotChart(Plot plot, std::optional<QSize> size = {});

} // namespace dwell
