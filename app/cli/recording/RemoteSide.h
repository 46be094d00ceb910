#pragma once

#include "app/cli/recording/RecordCommand.h"

// What ssh runs on the recorded machine. All but `run` answer with RemoteGreeting first.
//
//   dwell remote processes      the machine's processes
//   dwell remote list           a line for each kept recording, then an empty one
//   dwell remote new NAME       reads "SIZE SIZE", then a configuration and the words for `dwell record`,
//                               which so pass through no shell; goes on as `follow`
//   dwell remote run NAME       records, on the streams of this second request
//   dwell remote follow NAME    says "waiting", "starting" or "recording NANOS BYTES" several times a second,
//                               and takes signal numbers; then says "done STATUS BYTES" and sends the
//                               session. It deletes its copy only when told "received".
namespace dwell {

// Throws Error.
void runRemoteSide(const std::vector<std::string>& words);

// The user's options, as the recorder on that machine must take them.
void adaptToRemoteSide(RecordOptions& options);

} // namespace dwell
