#pragma once

#include "app/cli/recording/KeptRecording.h"

namespace dwell {

// Runs the requested `dwell record` on our standard streams, and stands between it and them, so that a
// connection that drops neither kills the command nor ends the recording. Throws Error.
void superviseRecorder(const KeptRecording& recording);

} // namespace dwell
