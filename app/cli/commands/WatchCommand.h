#pragma once

#include "core/base/Time.h"

#include <optional>
#include <string>

namespace dwell {

struct WatchOptions {
    std::string subject; // a pid or a session
    std::string output;  // where to keep the session; empty: nowhere
    bool force = false;
    bool json = false;
    bool threads = false;
    std::string stats;
    std::string figures = "cumulative"; // or "period"
    std::optional<Nanos> period;
    std::optional<Nanos> duration;
};

// `dwell watch`. Throws Error.
void runWatch(WatchOptions options);

} // namespace dwell
