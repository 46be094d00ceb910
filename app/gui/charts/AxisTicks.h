#pragma once

#include "app/gui/charts/Plot.h"

namespace dwell {

// Round values from `low` to `high`: at least one, and not many more than `wanted`.
QList<double> ticksOf(const PlotAxis& axis, double low, double high, int wanted);

// With all the digits that tell a tick from its neighbours, and no more.
QString tickLabel(double value, Unit unit);

} // namespace dwell
