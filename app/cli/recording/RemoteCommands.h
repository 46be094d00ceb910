#pragma once

#include "app/cli/recording/RecordCommand.h"

namespace dwell {

class Signals;

// `dwell record --host`, to a session at `path`. Returns the exit status. Throws Error.
int recordRemotely(const RecordOptions& options, const std::string& path, Signals& signals);

// `dwell fetch`: takes up the recording `options.keptAs` again or, without a name, lists them. Throws Error.
void runFetch(RecordOptions options);

} // namespace dwell
