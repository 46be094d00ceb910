#pragma once

#include "core/model/Catalog.h"

namespace dwell {

// What a recording by this user on this machine would get from each source, found by trying them. Takes a
// tenth of a second at most. A remedy is a command that can be copied, where one exists.
std::vector<SourceStatus> checkSources();

SourceStatus checkPolling();

} // namespace dwell
