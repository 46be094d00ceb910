#pragma once

#include <string>

namespace dwell {

struct AirHeaderOptions {
    std::string config;
    std::string folder;
};

// `dwell air-header`. Throws Error.
void runAirHeader(const AirHeaderOptions& options);

} // namespace dwell
