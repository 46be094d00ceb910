#pragma once

#include "collectors/probe/include/dwell/detail/config.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dwell {

struct AirFilter {
    std::string name;
    std::vector<std::string> items;
};

struct AirBuckets {
    // Ascending. Bucket n takes values from edges[n] up to, and without, edges[n + 1].
    std::vector<std::int64_t> edges;
    std::uint32_t base = 0; // of an exponential scale
};

// With what it inherits from its group and from the defaults.
struct AirNode {
    std::string name;
    std::string group;
    std::uint32_t type = 0; // a dwell_metric_type, or DWELL_TYPE_LATENCY
    std::size_t filter = 0;
    AirBuckets buckets;
    bool isBuilt = true;
    bool isOn = true;
    std::uint32_t sampling = 0; // a queue keeps one call in this many; 0 if that is not set
};

struct AirConfig {
    bool isBuilt = true; // if not, no node is either
    std::optional<std::uint32_t> periodSeconds;
    std::vector<AirFilter> filters;
    std::vector<AirNode> nodes;
};

// Reads either dialect. Throws Error, whose text starts with "FILE:LINE:COLUMN: ".
AirConfig parseAirConfig(std::string_view bytes, const std::string& fileName);

// The file's bytes. Throws Error if they cannot be read, or are too many.
std::string readAirFile(const std::string& path);
AirConfig readAirConfig(const std::string& path);

} // namespace dwell
