#pragma once

class QWidget;

namespace dwell {

// What `dwell doctor` says. It checks again whenever it comes into view, since the user may have applied a
// fix.
QWidget* makeReadinessList();

} // namespace dwell
