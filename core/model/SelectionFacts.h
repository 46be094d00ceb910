#pragma once

#include <string_view>

namespace dwell {

// A selection that the user has named is a fact of the session, with this before the name.
inline constexpr std::string_view SelectionFactPrefix = "selection:";

} // namespace dwell
