#pragma once

#include "core/model/Imports.h"

#include <algorithm>

namespace dwell {

inline bool hasImportedWakeUps(const SessionInfo& info)
{
    const auto wakeUps = std::ranges::find(info.sources, WakeUpsSourceName, &SourceStatus::name);
    return wakeUps != info.sources.end() && wakeUps->availability != Availability::Missing;
}

} // namespace dwell
