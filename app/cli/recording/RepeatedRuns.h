#pragma once

#include "app/cli/recording/RecordCommand.h"
#include "core/compare/Sides.h"

namespace dwell {

// `dwell record --repeat`: `options.output` is a folder. Returns the exit status and throws nothing.
int runRepeatedly(const RecordOptions& options);

// Records both in turns, each into the folder that it names, without their input and output. Throws Error if
// a run fails or is stopped.
void recordInterleaved(const BySide<RecordOptions>& sides);

} // namespace dwell
