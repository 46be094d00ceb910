#include "app/cli/recording/RemoteSide.h"

#include "app/cli/recording/Supervisor.h"
#include "collectors/launch/Launch.h"
#include "collectors/recorder/Placement.h"
#include "collectors/remote/RemoteProcesses.h"
#include "collectors/remote/Ssh.h"
#include "core/base/Units.h"
#include "storage/session/SessionReader.h"
#include "storage/session/StagedFile.h"

#include <fmt/core.h>

#include <filesystem>
#include <sstream>

#include <fcntl.h>

namespace dwell {
namespace {

constexpr Nanos ReportPeriod = 100 * Millisecond;

bool isThere(const std::string& path)
{
    return ::access(path.c_str(), F_OK) == 0;
}

std::int64_t bytesIn(const std::string& path)
{
    std::error_code error;
    const auto size = std::filesystem::file_size(path, error);
    return error ? 0 : std::int64_t(size);
}

std::optional<std::int64_t> numberIn(const std::string& path)
{
    std::int64_t number = 0;
    return std::istringstream{readFile(path).value_or("")} >> number ? std::optional{number} : std::nullopt;
}

bool answer(std::string_view line)
{
    return writeWhole(STDOUT_FILENO, std::string{line} + '\n');
}

// Open only while the recorder runs.
FileDescriptor openSignalPipe(const KeptRecording& recording)
{
    return FileDescriptor{::open(recording.signals().c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC)};
}

std::optional<std::string> awaitLine(Inbox& input)
{
    for (; !input.isClosed(); input.fill(Second)) {
        if (std::optional<std::string> line = input.takeLine())
            return line;
    }
    return std::nullopt;
}

// Signals that came too late may be in front of it.
bool awaitReceipt(Inbox& input)
{
    while (const std::optional<std::string> line = awaitLine(input)) {
        if (*line == "received")
            return true;
    }
    return false;
}

void takeRequest(const KeptRecording& recording, Inbox& input)
{
    std::size_t configSize = 0;
    std::size_t wordsSize = 0;
    std::istringstream{awaitLine(input).value_or("")} >> configSize >> wordsSize;
    while (input.size() < configSize + wordsSize && !input.isClosed())
        input.fill(Second);
    if (wordsSize == 0 || input.size() < configSize + wordsSize)
        throw Error{"the request did not arrive", ""};
    recording.create();
    writeExport(recording.config(), input.take(configSize));
    writeExport(recording.request(), input.take(wordsSize));
}

// False if the connection went first.
bool reportUntilOver(const KeptRecording& recording, Inbox& input)
{
    for (; !input.isClosed(); input.fill(ReportPeriod)) {
        if (isThere(recording.request())) {
            answer("waiting");
            continue;
        }
        const FileDescriptor signals = openSignalPipe(recording);
        if (!signals)
            return true;
        while (const std::optional<std::string> line = input.takeLine())
            writeWhole(signals.get(), std::string(1, char(std::strtol(line->c_str(), nullptr, 10))));
        const Nanos now = monotonicNow();
        answer(!isThere(recording.session())
                   ? "starting"
                   : fmt::format("recording {} {}", now - numberIn(recording.startTime()).value_or(now),
                                 bytesIn(recording.session()) + bytesIn(recording.session() + "-wal")));
    }
    return false;
}

void handOver(const KeptRecording& recording, Inbox& input)
{
    std::string path = recording.session();
    // A recorder that was killed, or a board that lost power, leaves the last commits in the log.
    if (isThere(path + "-wal")) {
        path += ".whole";
        SessionReader{recording.session()}.saveAs(path, true);
    }
    if (const std::string output = readFile(recording.output()).value_or(""); !output.empty())
        writeWhole(STDERR_FILENO, output + (output.ends_with('\n') ? "" : "\n"));

    const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!file && errno != ENOENT)
        throw Error{fmt::format("cannot read {}: {}", path, describeErrno(errno)), ""};
    answer(fmt::format("done {} {}", numberIn(recording.exitStatus()).value_or(RecorderFailedStatus),
                       bytesIn(path)));
    for (Inbox content{file.get()}; file && content.fill(Second);) {
        if (!writeWhole(STDOUT_FILENO, content.take()))
            return;
    }
    if (!file || awaitReceipt(input))
        recording.remove();
}

void followRecording(const KeptRecording& recording, bool isNew)
{
    Inbox input{STDIN_FILENO};
    if (isNew)
        takeRequest(recording, input);
    else if (!isThere(recording.folder()) || isThere(recording.request()))
        throw Error{"there is no recording " + recording.folder(), "leave the name out to list them"};
    if (reportUntilOver(recording, input))
        handOver(recording, input);
    else if (::unlink(recording.request().c_str()) == 0)
        recording.remove(); // it never began
}

void listKeptRecordings()
{
    for (const std::string& name : KeptRecording::names()) {
        const KeptRecording recording{name};
        answer(fmt::format(
            "{}  {}{}", name,
            formatBytes(double(bytesIn(recording.session()) + bytesIn(recording.session() + "-wal"))),
            openSignalPipe(recording) ? ", still recording" : ""));
    }
    answer("");
}

} // namespace

void runRemoteSide(const std::vector<std::string>& words)
{
    const std::string verb = words.empty() ? "" : words.front();
    if (verb == "run" && words.size() == 2)
        return superviseRecorder(KeptRecording{words[1]});

    ::signal(SIGPIPE, SIG_IGN);
    answer(fmt::format("\n{}", RemoteGreeting));
    if (verb == "processes")
        writeWhole(STDOUT_FILENO, describeProcessesForRemote());
    else if (verb == "list")
        listKeptRecordings();
    else if ((verb == "new" || verb == "follow") && words.size() == 2)
        followRecording(KeptRecording{words[1]}, verb == "new");
    else
        throw Error{"'dwell remote' is for Dwell on another machine to run", "use 'dwell record --host'"};
}

void adaptToRemoteSide(RecordOptions& options)
{
    const KeptRecording recording{options.keptAs};
    options.output = escapeSessionName(recording.session());
    if (options.config)
        options.config = recording.config();
    options.remote = {};
    options.repeat.reset();
}

} // namespace dwell
