#pragma once

#include "collectors/air/AirConfig.h"

namespace dwell::airconfig {

// From the values of Bounds and Scale. Throws Mistake.
AirBuckets readBuckets(std::string_view bounds, std::string_view scale);

} // namespace dwell::airconfig
