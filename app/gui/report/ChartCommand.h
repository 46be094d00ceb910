#pragma once

#include <span>
#include <string>

namespace dwell {

// What `dwell chart` runs: --chart=NAME --output=FILE [--OPTION=VALUE]... -- SESSION. Needs a QApplication.
// Prints notes on standard error, and throws Error.
void runChartCommand(std::span<const std::string_view> arguments);

struct SelectionRequest;

// Of a selection as `dwell` passes it on. Returns false for any other option.
bool readSelectionOption(SelectionRequest& selection, std::string_view name, const std::string& value);

} // namespace dwell
