#pragma once

#include "app/gui/views/Panel.h"

class QTabWidget;

namespace dwell {

// The findings as sentences that link to their evidence: the weightiest, and the rest behind a fold. Evidence
// that no view has a place for joins `details`.
Panel* makeFindingsPanel(SessionModel& session, QTabWidget& details);

} // namespace dwell
