#include "app/cli/recording/RemoteCommands.h"

#include "app/cli/recording/KeptRecording.h"
#include "collectors/air/AirConfig.h"
#include "collectors/recorder/Recorder.h"
#include "collectors/remote/Ssh.h"
#include "collectors/symbols/AddSymbols.h"
#include "core/base/Remarks.h"
#include "core/base/Text.h"
#include "core/base/Units.h"
#include "core/model/Keys.h"
#include "storage/session/SessionFile.h"
#include "storage/session/SessionReader.h"
#include "storage/session/SymbolRewrite.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include <fcntl.h>

namespace dwell {
namespace {

// The recorder gives the first two their meaning.
constexpr int MostSignalsPassedOn = 2;

// The command shares the terminal, so this prints whole lines, and ever more seldom.
class RemoteProgress {
public:
    explicit RemoteProgress(const RecordOptions& options) : m_options{options} {}
    ~RemoteProgress()
    {
        if (!m_options.progressFile.empty())
            ::unlink(m_options.progressFile.c_str());
    }

    void beginStage(Nanos quietFor)
    {
        m_pause = Second;
        m_nextLine = monotonicNow() + quietFor;
        m_nextFile = 0;
    }

    void show(const std::string& text)
    {
        const Nanos now = monotonicNow();
        if (!m_options.progressFile.empty() && now >= m_nextFile) {
            std::ofstream{m_options.progressFile} << text;
            m_nextFile = now + 200 * Millisecond;
        }
        if (!m_options.quiet && now >= m_nextLine) {
            printRemark(text);
            m_pause = std::min(2 * m_pause, 30 * Second);
            m_nextLine = now + m_pause;
        }
    }

private:
    const RecordOptions& m_options;
    Nanos m_pause = Second;
    Nanos m_nextLine = 0;
    Nanos m_nextFile = 0;
};

std::string nameForNewRecording(const RecordOptions& options)
{
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, 32> time{};
    std::strftime(time.data(), time.size(), "%Y%m%d-%H%M%S", ::localtime_r(&now, &local));
    return fmt::format("{}-{}-{:06x}", sessionStemFor(options), time.data(), std::random_device{}() >> 8);
}

RecordingOutcome outcomeOf(const Snapshot& session)
{
    const SessionInfo& info = session.info();
    const auto isFact = [&](const char* name, std::string_view value) {
        const auto fact = info.facts.find(name);
        return fact != info.facts.end() && fact->second == value;
    };
    RecordingOutcome outcome{.duration = session.range().length(),
                             .areStacksFromTimers = isFact("sampler", "timers")};
    for (const Source level : {Source::Switches, Source::Tracepoints})
        outcome.level = isFact("level", keyOf(level)) ? level : outcome.level;
    for (const Gap& gap : session.catalog().gaps)
        outcome.lostEvents += gap.lostEvents;
    const auto stacks = std::ranges::find(info.sources, StacksSourceName, &SourceStatus::name);
    outcome.stacks.availability = stacks != info.sources.end() ? stacks->availability : Availability::Missing;
    return outcome;
}

// Follows a recording on another machine to its end, and brings the session here.
class RemoteRecording {
public:
    RemoteRecording(const RecordOptions& options, std::string path, Signals& signals)
        : m_options{options},
          m_isNew{options.keptAs.empty()},
          m_name{m_isNew ? nameForNewRecording(options) : options.keptAs},
          m_path{std::move(path)},
          m_signals{signals},
          m_progress{options}
    {
        const KeptRecording checksTheName{m_name};
        const StagedSession checksThePath{m_path, options.force};
        for (const std::string& place : options.sysroots) {
            if (::access(place.c_str(), R_OK) != 0)
                throw Error{fmt::format("cannot read the sysroot '{}': {}", place, describeErrno(errno)),
                            "name a folder on this machine"};
        }
    }

    int run()
    {
        bool hasSession = false;
        try {
            connect();
            const std::int64_t size = awaitEnd();
            hasSession = size > 0;
            if (hasSession)
                receive(size);
        } catch (const Error& error) {
            if (!m_isKeptThere)
                throw;
            throw Error{error.what(), fmt::format("the recording is safe there{}. Get it with: {}",
                                                  m_isOver ? "" : ", and goes on", fetchCommand())};
        }
        m_connection->send("received\n");
        // The command's last lines may still be on their way.
        while (m_streams && !m_streams->exitStatus()) {
            if (const auto signal = m_signals.waitUntil(monotonicNow() + Second);
                signal && signal->number != SIGCHLD)
                break;
        }
        m_connection->close();
        if (hasSession)
            finishSession();
        else if (!m_isNew)
            throw Error{"that recording never began, so there is nothing to fetch", ""};
        return m_status;
    }

private:
    const std::string& host() const { return m_options.remote.host; }

    void connect()
    {
        m_progress.beginStage(2 * Second);
        m_connection.emplace(m_options.remote, (m_isNew ? "new " : "follow ") + m_name,
                             SshConnection::Prompts::InTerminal, [this] { takeSignals(); });
        m_progress.beginStage(0);
        if (!m_isNew)
            return;
        const std::string config = m_options.config ? readAirFile(*m_options.config) : "";
        std::string words;
        for (const std::string& word : m_options.typed)
            words += word + '\0';
        m_connection->send(fmt::format("{} {}\n{}{}", config.size(), words.size(), config, words));
    }

    void takeSignals()
    {
        while (const auto signal = m_signals.waitUntil(0)) {
            if (signal->number == SIGCHLD)
                continue;
            if (!m_isKeptThere)
                throw LaunchError{128 + signal->number, "stopped before the recording began", ""};
            if (m_isOver || ++m_signalCount > MostSignalsPassedOn)
                throw Error{"stopped before the session had arrived from " + host(), ""};
            m_connection->send(fmt::format("{}\n", signal->number));
        }
    }

    // Returns the size of the session, or 0 if the recorder made none.
    std::int64_t awaitEnd()
    {
        constexpr int MostReportsOfWaiting = 20;
        for (int reportsAfterFailure = 0;;) {
            std::istringstream report{m_connection->receiveLine()};
            std::string state;
            std::int64_t first = 0;
            std::int64_t bytes = 0;
            report >> state >> first >> bytes;
            m_isKeptThere = true;
            if (state == "done") {
                m_isOver = true;
                m_status = int(first);
                return bytes;
            }
            if (state == "recording") {
                m_progress.show(fmt::format("{} on {}: {}, {}", m_signalCount > 0 ? "stopping" : "recording",
                                            host(), formatDuration(double(first)),
                                            formatBytes(double(bytes))));
            } else if (state == "waiting" && !m_streams) {
                m_streams = m_connection->startAlongside(
                    "run " + m_name,
                    {m_options.pid ? ChildSetup::Nothing : STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
            } else if (state == "waiting" && m_streams->exitStatus() &&
                       ++reportsAfterFailure > MostReportsOfWaiting) {
                m_isKeptThere = false;
                throw Error{"cannot start the recorder on " + host(),
                            "its ssh server must allow two sessions at once"};
            }
        }
    }

    void receive(std::int64_t size)
    {
        StagedSession staged{m_path, m_options.force};
        const auto require = [this](bool hasWorked) {
            if (!hasWorked)
                throw Error{fmt::format("cannot write '{}': {}", m_path, describeErrno(errno)), ""};
        };
        FileDescriptor file{::open(staged.path().c_str(), O_WRONLY | O_CLOEXEC)};
        m_progress.beginStage(Second);
        for (std::int64_t done = 0; done < size;) {
            m_progress.show(fmt::format("fetching {} from {}: {}%", formatBytes(double(size)), host(),
                                        done / (size / 100 + 1)));
            const std::string piece = m_connection->receiveSome(std::size_t(size - done));
            require(writeWhole(file.get(), piece));
            done += std::ssize(piece);
        }
        // The other copy is about to be deleted.
        require(::fsync(file.get()) == 0);
        file.reset();
        SessionReader{staged.path()}.snapshot();
        staged.publish();
    }

    void finishSession()
    {
        if (!m_options.sysroots.empty()) {
            m_progress.beginStage(Second);
            m_progress.show("adding symbols from the sysroot");
            SymbolReport report;
            rewriteSymbols(m_path, [&](StackTable& table) {
                report = addSymbols(table, {.paths = m_options.sysroots});
                return !report.improved.empty();
            });
            std::istringstream lines{m_options.quiet ? "" : report.text(5)};
            for (std::string line; std::getline(lines, line);)
                printRemark(line);
        }
        if (!m_options.quiet)
            summarizeRecording(m_path, outcomeOf(*SessionReader{m_path}.snapshot()));
    }

    std::string fetchCommand() const
    {
        std::vector<std::string> words{"dwell", "fetch", "--host", host()};
        if (!m_options.remote.program.empty())
            words.insert(words.end(), {"--remote-dwell", m_options.remote.program});
        for (const std::string& place : m_options.sysroots)
            words.insert(words.end(), {"--sysroot", place});
        // The window's name for it means nothing to the user.
        if (m_options.progressFile.empty())
            words.insert(words.end(), {m_options.force ? "-fo" : "-o", m_path});
        words.push_back(m_name);
        return toShellWords(words);
    }

    const RecordOptions& m_options;
    bool m_isNew;
    std::string m_name;
    std::string m_path;
    Signals& m_signals;
    RemoteProgress m_progress;
    std::optional<SshConnection> m_connection;
    std::unique_ptr<ChildProcess> m_streams; // the ssh that carries the command's
    bool m_isKeptThere = false;
    bool m_isOver = false;
    int m_signalCount = 0;
    int m_status = 0;
};

} // namespace

int recordRemotely(const RecordOptions& options, const std::string& path, Signals& signals)
{
    return RemoteRecording{options, path, signals}.run();
}

void runFetch(RecordOptions options)
{
    // The window shows the command at the end of a sentence.
    if (options.keptAs.ends_with('.'))
        options.keptAs.pop_back();
    Signals signals;
    if (!options.keptAs.empty()) {
        recordRemotely(
            options, options.output.empty() ? unusedPath(options.keptAs, ".dwell") : options.output, signals);
        return;
    }
    SshConnection connection{options.remote, "list", SshConnection::Prompts::InTerminal, [&] {
                                 if (const auto signal = signals.waitUntil(0);
                                     signal && signal->number != SIGCHLD)
                                     throw Error{"stopped", ""};
                             }};
    int count = 0;
    for (std::string line; !(line = connection.receiveLine()).empty(); ++count)
        fmt::print("{}\n", toPrintable(line));
    connection.close();
    if (count == 0)
        printRemark("no recording is kept on " + options.remote.host);
}

} // namespace dwell
