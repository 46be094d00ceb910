#include "app/cli/recording/Supervisor.h"

#include "collectors/launch/ChildProcess.h"
#include "collectors/launch/Launch.h"
#include "collectors/remote/Inbox.h"
#include "core/base/Installation.h"
#include "storage/session/StagedFile.h"

#include <thread>

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

namespace dwell {
namespace {

constexpr Nanos SupervisorPeriod = 50 * Millisecond;
constexpr off_t MostKeptOutput = 16 << 20;

// Copies one of the command's output streams to ours or, once the connection is gone, to a file.
class Relay {
public:
    Relay(int stream, int spool) : m_stream{stream}, m_spool{spool}
    {
        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0)
            throw Error{"cannot make a pipe: " + describeErrno(errno), "raise the limit on open files"};
        m_source = FileDescriptor{ends[0]};
        m_commandsEnd = FileDescriptor{ends[1]};
    }

    int commandsEnd() const { return m_commandsEnd.get(); }

    void start()
    {
        m_commandsEnd.reset();
        m_thread = std::jthread{[this](const std::stop_token& stop) { copyUntil(stop); }};
    }

    // After what has been printed so far.
    void finish() { m_thread = {}; }

    // A process that was left running would die of its next line if nobody read it.
    void leaveReaderBehind()
    {
        if (const FileDescriptor source = std::move(m_source); source && ::fork() == 0) {
            ::dup2(source.get(), STDIN_FILENO);
            ::closefrom(STDOUT_FILENO);
            for (Inbox rest{STDIN_FILENO}; !rest.isClosed(); rest.take())
                rest.fill(3600 * Second);
            ::_exit(0);
        }
    }

private:
    void copyUntil(const std::stop_token& stop)
    {
        Inbox printed{m_source.get()};
        while (m_source && !printed.isClosed() && !stop.stop_requested()) {
            if (printed.fill(SupervisorPeriod))
                deliver(printed.take());
        }
        int left = 0;
        if (m_source && ::ioctl(m_source.get(), FIONREAD, &left) == 0) {
            while (printed.size() <= std::size_t(left) && printed.fill(0)) {
            }
            deliver(printed.take());
        }
        if (printed.isClosed())
            m_source.reset();
    }

    void deliver(const std::string& bytes)
    {
        if (m_isConnected && writeWhole(m_stream, bytes))
            return;
        // If the other stream stays open, only the reader has left, as in `| head`. The command should know.
        pollfd errors{STDERR_FILENO};
        if (std::exchange(m_isConnected, false) && m_stream == STDOUT_FILENO && ::poll(&errors, 1, 1000) == 0)
            m_source.reset();
        else if (::lseek(m_spool, 0, SEEK_END) < MostKeptOutput)
            writeWhole(m_spool, bytes);
    }

    int m_stream;
    int m_spool;
    bool m_isConnected = true;
    FileDescriptor m_source;
    FileDescriptor m_commandsEnd;
    std::jthread m_thread;
};

} // namespace

void superviseRecorder(const KeptRecording& recording)
{
    // The pipe has its reader before the request goes, so that the recording is never taken for finished.
    FileDescriptor signalPipe{::open(recording.signals().c_str(), O_RDWR | O_CLOEXEC)};
    const std::optional<std::string> request = readFile(recording.request());
    if (!signalPipe || !request || ::unlink(recording.request().c_str()) != 0)
        throw Error{"there is no request in " + recording.folder(), ""};
    writeExport(recording.startTime(), std::to_string(monotonicNow()));
    std::vector<std::string> words = splitAtNulls(*request);
    words.insert(words.begin(), {commandLinePath(), "record", "--kept-as=" + recording.name()});

    Signals signals;
    const FileDescriptor spool{
        ::open(recording.output().c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
    std::array relays{Relay{STDOUT_FILENO, spool.get()}, Relay{STDERR_FILENO, spool.get()}};
    ChildProcess recorder{
        words,
        {.streams = {STDIN_FILENO, relays[0].commandsEnd(), relays[1].commandsEnd()}, .hasOwnSession = true}};
    std::ranges::for_each(relays, &Relay::start);

    for (Inbox requested{signalPipe.get()}; !recorder.exitStatus();) {
        const auto signal = signals.waitUntil(monotonicNow() + SupervisorPeriod);
        if (signal && signal->number != SIGCHLD && signal->number != SIGHUP)
            recorder.signal(signal->number);
        requested.fill(0);
        for (const char number : requested.take())
            recorder.signal(number);
    }
    writeWhole(FileDescriptor{::creat(recording.exitStatus().c_str(), 0600)}.get(),
               std::to_string(*recorder.exitStatus()));
    // Before the relays, which a dead connection may hold up for long.
    signalPipe.reset();
    std::ranges::for_each(relays, &Relay::finish);
    std::ranges::for_each(relays, &Relay::leaveReaderBehind);
}

} // namespace dwell
