#pragma once

#include "collectors/remote/Remote.h"
#include "core/base/Time.h"

#include <optional>
#include <string>
#include <vector>

namespace dwell {

struct RecordingOutcome;

struct RecordOptions {
    std::string output; // empty: a name that does not exist yet
    bool force = false;
    std::vector<std::string> command;
    std::optional<int> pid;
    std::optional<Nanos> duration;
    bool follow = false;
    std::string directory;
    std::vector<std::string> environment; // NAME=VALUE
    std::optional<std::int64_t> bufferBytes;
    std::string level = "auto";        // the highest to try: "auto", "tracepoints", "switches" or "proc"
    std::optional<std::string> config; // the path of an AIR configuration
    bool noStacks = false;
    bool noPreload = false;
    std::optional<int> rate;
    std::string sampler = "auto";       // or "timers"
    std::vector<std::string> deadlines; // NAME=LIMIT or NAME=LIMIT/PERIOD
    std::optional<Nanos> keep;
    std::optional<std::int64_t> mostBytes;
    bool quiet = false;
    std::optional<int> repeat;
    bool usesPkexec = false;

    Remote remote;
    std::vector<std::string> typed;    // the words after "record", for the other machine
    std::vector<std::string> sysroots; // on this machine
    std::string keptAs;                // the recording's name on the other machine
    std::string progressFile;          // rewritten for the window
};

// What a session is named after if no name is given: "xz".
std::string sessionStemFor(const RecordOptions& options);

// The last lines of `dwell record`.
void summarizeRecording(const std::string& path, const RecordingOutcome& outcome);

// `dwell record`. Returns the exit status and throws nothing.
int runRecord(const RecordOptions& options);

} // namespace dwell
