#pragma once

#include "core/model/Catalog.h"

#include <optional>
#include <string_view>

namespace dwell {

// The word that stands for a Role, Shape, Source, GapReason, Availability, MetricType or SessionState in
// session files and reports. These words never change.
template <typename Enum>
std::string_view keyOf(Enum value);

template <typename Enum>
std::optional<Enum> fromKey(std::string_view key);

} // namespace dwell
