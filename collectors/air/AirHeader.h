#pragma once

#include "collectors/air/AirConfig.h"

namespace dwell {

constexpr std::string_view AirHeaderName = "dwell_air_config.h";

// What air/Air.h and air/Air_c.h include. Included alone, it configures native metrics.
std::string airHeaderOf(const AirConfig& config);

} // namespace dwell
