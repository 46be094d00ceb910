#pragma once

#include <string>
#include <string_view>

namespace dwell {

std::string_view version();

// Where the other programs of this installation are, relative to the running one. They may be absent.
std::string commandLinePath();
std::string windowPath();
std::string examplePath();

} // namespace dwell
