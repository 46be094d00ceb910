#pragma once

#include <span>
#include <string_view>

namespace dwell {

// What `dwell chart` runs: --chart=NAME --output=FILE [--OPTION=VALUE]... -- SESSION. Needs a QApplication.
// Prints notes on standard error, and throws Error.
void runChartCommand(std::span<const std::string_view> arguments);

} // namespace dwell
