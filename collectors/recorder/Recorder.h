#pragma once

#include "collectors/air/AirConfig.h"
#include "collectors/launch/Launch.h"
#include "collectors/sampling/StackOptions.h"
#include "core/builders/Sink.h"

#include <functional>

namespace dwell {

struct RecordingPlan {
    Command command;
    std::optional<int> pid; // to attach to, in place of a command
    std::optional<Nanos> duration;
    bool follow = false;
    std::optional<std::int64_t> bufferBytes;
    Source highestLevel = Source::Tracepoints;
    std::optional<AirConfig> config;
    StackOptions stacks;
    std::vector<NamedDeadline> deadlines;

    // Optional. A sentence from it ends the recording, and leaves the target running.
    std::function<std::optional<std::string>()> reasonToStop;

    // Both are optional. The second is also for a reason to stop, and is called at once, though a launched
    // target is still waited for.
    std::function<void()> onFirstCommit;
    std::function<void(const std::string& message)> onFailure;
};

struct RecordingOutcome {
    int status = 0; // for the recorder to exit with
    // Set if the sink gave out: how many events the probe made in all, stored or not.
    std::optional<std::int64_t> probeEvents;
    Nanos start = 0;
    bool isStored = false; // if not, the rest is unset
    Source level = Source::Proc;
    Nanos duration = 0;
    std::int64_t lostEvents = 0;
    bool hasDamage = false;            // and so lost more than that
    std::vector<std::string> warnings; // sentences
    std::string leftRunning;           // a sentence, or empty
    SourceStatus stacks;
    bool areStacksFromTimers = false;
    std::vector<std::string> unsampled; // sentences
};

// Launches or attaches, and records until the target ends or a signal or the plan says stop. It waits for the
// children of this process. Throws Error, with nothing committed, if the recording cannot begin.
RecordingOutcome record(const RecordingPlan& plan, Sink& sink, Signals& signals);

} // namespace dwell
