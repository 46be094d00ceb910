#include "app/cli/recording/RecordCommand.h"

#include "app/cli/recording/RemoteCommands.h"
#include "collectors/recorder/CountingSink.h"
#include "collectors/recorder/Placement.h"
#include "collectors/recorder/Recorder.h"
#include "core/analyses/Caveats.h"
#include "core/base/Text.h"
#include "storage/session/Retention.h"
#include "storage/session/SessionEdits.h"
#include "storage/session/SessionReader.h"
#include "storage/session/StagedFile.h"
#include "storage/writer/SessionWriter.h"

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>

#include <fcntl.h>
#include <unistd.h>

namespace dwell {
namespace {

// A stream that is closed would otherwise pass its number to the session file, and our messages with it.
// The target still finds it closed.
void reserveStandardStreams()
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
        if (::fcntl(stream, F_GETFD) < 0)
            ::open("/dev/null", O_RDWR | O_CLOEXEC);
    }
}

void say(const std::string& message)
{
    std::fputs(("dwell: " + message + "\n").c_str(), stderr);
}

Source levelNamed(const std::string& name)
{
    if (name == "auto" || name == "tracepoints")
        return Source::Tracepoints;
    if (name == "switches")
        return Source::Switches;
    if (name == "proc")
        return Source::Proc;
    throw Error{fmt::format("there is no level '{}'", toPrintable(name)),
                "choose auto, tracepoints, switches or proc"};
}

StackOptions stacksFor(const RecordOptions& options)
{
    const bool wantsTimers = options.sampler == "timers";
    if (options.noStacks && (options.rate || wantsTimers))
        throw Error{"--rate and --sampler have no use with --no-stacks", "leave out one or the other"};
    if (options.rate && (options.rate < 1 || options.rate > HighestSampleRate))
        throw Error{fmt::format("a rate of {} is out of range", *options.rate),
                    fmt::format("choose from 1 to {} samples a second", HighestSampleRate)};
    if (wantsTimers && options.pid)
        throw Error{"CPU timers cannot be put into a process that runs already",
                    "launch it, or leave out --sampler"};
    if (wantsTimers && options.noPreload)
        throw Error{"CPU timers need the library that --no-preload leaves out", "leave out one or the other"};
    using enum StackOptions::Sampler;
    return {options.noStacks ? None : wantsTimers ? Timers : Best, options.rate, !options.noPreload};
}

RecordingPlan planFor(const RecordOptions& options)
{
    if (options.command.empty() && !options.pid)
        throw Error{"there is nothing to record", "give a command after --, or a process with --pid"};
    if (options.pid && !options.command.empty())
        throw Error{"a command and --pid cannot be recorded together", "give one of them"};
    if (options.pid && (!options.directory.empty() || !options.environment.empty() || options.bufferBytes))
        throw Error{"--directory, --env and --buffer apply only to a command", "leave them out with --pid"};
    if (options.duration && *options.duration <= 0)
        throw Error{"the duration must be longer than zero", "give one such as 10s"};
    return {.command = {options.command, options.directory, options.environment},
            .pid = options.pid,
            .duration = options.duration,
            .follow = options.follow,
            .bufferBytes = options.bufferBytes,
            .highestLevel = levelNamed(options.level),
            .config = options.config ? std::optional{readAirConfig(*options.config)} : std::nullopt,
            .stacks = stacksFor(options),
            .onFailure = say};
}

std::string_view describe(Source level)
{
    if (level == Source::Proc)
        return "polling /proc";
    return level == Source::Switches ? "switch records" : "switch records and wake-ups";
}

void explainStacks(const RecordingOutcome& outcome)
{
    const auto& [name, availability, detail, remedy] = outcome.stacks;
    if (availability == Availability::Missing)
        return say(toPrintable(
            fmt::format("no call stacks: {}{}", detail, remedy.empty() ? "" : "; try: " + remedy)));
    for (const std::string& sentence : outcome.unsampled)
        say(toPrintable(sentence));
}

void explainLosses(const std::string& path)
{
    try {
        for (const std::string& sentence : caveats(*SessionReader{path}.snapshot(), {}, Basis::Everything))
            say(toPrintable(sentence));
    } catch (const Error& error) {
        say(error.what());
    }
}

// Counts as lost what the probe made after the session had ended early, and returns how much that is.
std::int64_t countUnstored(const std::string& path, Nanos start, std::int64_t probeEvents)
{
    std::int64_t count = 0;
    try {
        const SnapshotPtr data = SessionReader{path}.snapshot();
        count = data->range().begin == start ? probeEvents - probeEventsIn(data->catalog()) : 0;
        if (count <= 0)
            return 0;
        const Nanos end = data->range().end;
        saveFinalGap(path, start, {Source::Probe, {}, {end - 1, end}, GapReason::NotObserved, count});
    } catch (const Error& error) {
        if (count > 0)
            say(fmt::format("{} found no room, which the session cannot note: {}",
                            countOf(count, "later probe event"), error.what()));
        return 0;
    }
    return count;
}

// Two recorders that start together may choose the same name.
std::unique_ptr<SessionWriter> startSession(std::string& path, const RecordOptions& options)
{
    const Retention retention{options.keep, options.mostBytes};
    for (int number = 2;; ++number) {
        try {
            return std::make_unique<SessionWriter>(path, options.force && !options.output.empty(), retention);
        } catch (const NameTaken&) {
            if (!options.output.empty())
                throw;
            path = fmt::format("{}-{}.dwell", sessionStemFor(options), number);
        }
    }
}

} // namespace

void summarizeRecording(const std::string& path, const RecordingOutcome& outcome)
{
    const std::string_view stacks = outcome.stacks.availability == Availability::Missing ? "no stacks"
                                    : outcome.areStacksFromTimers ? "stacks from CPU timers"
                                                                  : "stacks from perf events";
    if (outcome.lostEvents > 0 || outcome.hasDamage)
        explainLosses(path);
    std::error_code error;
    const auto size = std::filesystem::file_size(path, error);
    say(fmt::format("recorded {} in {} ({}{} lost, thread states from {}, {})",
                    formatDuration(double(outcome.duration)), toPrintable(path),
                    error ? "" : formatBytes(double(size)) + ", ",
                    outcome.lostEvents > 0 ? countOf(outcome.lostEvents, "event")
                    : outcome.hasDamage    ? "some events"
                                           : "no events",
                    describe(outcome.level), stacks));
    say(fmt::format("see it with: dwell open {0}  or  dwell report {0}",
                    toPrintable(toShellWords({&path, 1}))));
}

std::string sessionStemFor(const RecordOptions& options)
{
    if (!options.pid && options.command.empty())
        return "session";
    if (options.pid && !options.remote.host.empty())
        return fmt::format("process-{}", *options.pid);
    std::string stem = options.pid ? readFile(fmt::format("/proc/{}/comm", *options.pid)).value_or("")
                                   : std::filesystem::path{options.command.front()}.filename().string();
    std::erase_if(stem, [](unsigned char letter) {
        return std::isalnum(letter) == 0 &&
               std::string_view{"_-+."}.find(char(letter)) == std::string_view::npos;
    });
    stem = stem.substr(std::min(stem.find_first_not_of("-."), stem.size()), 100);
    const std::optional<int> rank = rankOfThisProcess();
    return (stem.empty() ? "session" : stem) + (rank ? fmt::format("-rank{}", *rank) : "");
}

int runRecord(const RecordOptions& options)
{
    reserveStandardStreams();
    Signals signals;
    try {
        RecordingPlan plan = planFor(options);
        std::ranges::transform(options.deadlines, std::back_inserter(plan.deadlines), parseNamedDeadline);
        check(Retention{options.keep, options.mostBytes});
        std::string path = options.output.empty() ? unusedPath(sessionStemFor(options), ".dwell")
                                                  : expandSessionName(options.output, options.pid);
        if (!options.remote.host.empty())
            return recordRemotely(options, path, signals);
        if (options.pid && !options.quiet) {
            plan.onFirstCommit = [&] {
                say(fmt::format("recording process {}{}; Ctrl-C stops the recording and leaves it running",
                                *options.pid,
                                options.duration ? " for " + formatDuration(double(*options.duration)) : ""));
            };
        } else if (!options.quiet && ::isatty(STDERR_FILENO) != 0) {
            // The terminal is the command's from here on, so there is no line that keeps changing.
            say(fmt::format("recording {}; Ctrl-C stops it", toPrintable(options.command.front())));
        }

        std::unique_ptr<SessionWriter> writer = startSession(path, options);
        plan.reasonToStop = [&] { return writer->reasonToStop(); };
        RecordingOutcome outcome = record(plan, *writer, signals);
        std::ranges::copy(writer->notes(), std::back_inserter(outcome.warnings));
        writer.reset();
        if (outcome.probeEvents > 0)
            outcome.lostEvents += countUnstored(path, outcome.start, *outcome.probeEvents);
        if (!outcome.isStored && outcome.lostEvents > 0)
            explainLosses(path);
        if (!outcome.leftRunning.empty() && !options.quiet)
            say(toPrintable(outcome.leftRunning));
        if (outcome.isStored && !options.quiet && !options.noStacks)
            explainStacks(outcome);
        if (outcome.isStored && !options.quiet) {
            std::ranges::for_each(outcome.warnings, say);
            if (options.keptAs.empty())
                summarizeRecording(path, outcome);
        }
        return outcome.status;
    } catch (const LaunchError& error) {
        say(error.what());
        return error.status;
    } catch (const std::exception& error) {
        say(error.what());
        return RecorderFailedStatus;
    }
}

} // namespace dwell
