#pragma once

#include "core/model/Catalog.h"
#include "core/model/Track.h"

namespace dwell {

// A plot may be of Bytes or Percent. Its unit is one of the session's facts.
void setPlotUnit(SessionInfo& info, std::string_view plot, Unit unit);
Unit unitOf(const Catalog& catalog, const Track& track);

} // namespace dwell
