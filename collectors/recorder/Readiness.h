#pragma once

#include "core/model/Catalog.h"

namespace dwell {

// What a recording by this user on this machine would get from each source, found by trying them. Takes about
// a tenth of a second. A remedy is a command that can be copied, where one exists.
std::vector<SourceStatus> checkSources();

// Two of those, which are the same for any target.
SourceStatus checkProbe();
SourceStatus checkPolling();

} // namespace dwell
