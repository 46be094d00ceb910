#pragma once

#include <string_view>

namespace dwell {

// Writes one line to standard error, after the program's name. The text cannot steer a terminal.
void printRemark(std::string_view text);

} // namespace dwell
