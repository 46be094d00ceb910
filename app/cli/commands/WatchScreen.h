#pragma once

#include "app/cli/commands/WatchFeed.h"

namespace dwell {

// Runs the terminal view until a key, a signal or the duration ends it.
void showInTerminal(WatchFeed& feed, const WatchOptions& options, Signals& signals);

// The keys, one to a line.
std::string_view describeWatchKeys();

} // namespace dwell
