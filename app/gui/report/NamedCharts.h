#pragma once

#include "app/gui/base/Chart.h"
#include "app/gui/charts/Plot.h"

#include <memory>

namespace dwell {

std::vector<std::string_view> chartNames();
// The chart that `dwell chart` knows by this name. Throws Error, which lists the names.
std::unique_ptr<Chart> makeChart(std::string_view name, const SnapshotPtr& data, const Selection& selection,
                                 const PlotOptions& options);

} // namespace dwell
