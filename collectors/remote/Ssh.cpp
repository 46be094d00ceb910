#include "collectors/remote/Ssh.h"

#include "core/base/Installation.h"
#include "core/base/Text.h"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include <sys/socket.h>

namespace dwell {
namespace {

constexpr Nanos StopCheckPeriod = 20 * Millisecond;
// The other side reports several times a second, and TCP alone may take hours to notice a pulled cable.
constexpr Nanos LongestSilence = 60 * Second;
constexpr std::size_t LongestAnswerLine = 1 << 20;
constexpr int SshFailedStatus = 255;
constexpr int NoDwellStatus = 127;

// A login without a terminal has a short PATH. The last place is our own, as on a cluster with shared
// folders, unless some other user has put a program there. Any login shell reads this line the same way.
std::string commandFor(const Remote& remote, const std::string& request)
{
    if (!remote.program.empty())
        return remote.program + " remote " + request;
    const std::array<std::string, 5> words{
        "sh", "-c",
        fmt::format(R"(for d in dwell "$HOME/.local/bin/dwell"; do command -v "$d" >/dev/null && )"
                    R"(exec "$d" remote {0}; done; case $(stat -Lc %u "$1" 2>/dev/null) in 0|$(id -u)) )"
                    R"(exec "$1" remote {0}; esac; exit {1})",
                    request, NoDwellStatus),
        "sh", commandLinePath()};
    return toShellWords(words);
}

} // namespace

std::string checkedHost(const std::string& host)
{
    const auto isOdd = [](unsigned char letter) {
        return letter <= ' ' ||
               std::string_view{"'\"`$;&|<>(){}"}.find(char(letter)) != std::string_view::npos;
    };
    if (host.empty() || host.starts_with('-') || std::ranges::any_of(host, isOdd))
        throw Error{fmt::format("'{}' is not a host", toPrintable(host)),
                    "write user@board, ssh://user@board:2222, or a name from ~/.ssh/config"};
    return host;
}

SshConnection::Channel::Channel()
{
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error{"cannot run ssh: " + describeErrno(errno), "raise the limit on open files"};
    ours = FileDescriptor{ends[0]};
    theirs = FileDescriptor{ends[1]};
}

SshConnection::SocketFolder::~SocketFolder()
{
    if (std::error_code ignored; !path.empty())
        std::filesystem::remove_all(path, ignored);
}

SshConnection::SshConnection(Remote remote, const std::string& request, Prompts prompts,
                             std::function<void()> checkStop)
    : m_remote{std::move(remote)}, m_prompts{prompts}, m_checkStop{std::move(checkStop)}
{
    checkedHost(m_remote.host);
    shareConnection();
    m_ssh = startSsh(m_sharing, commandFor(m_remote, request),
                     {m_input.theirs.get(), m_output.theirs.get(), m_errors.theirs.get()});
    for (Channel* channel : {&m_input, &m_output, &m_errors})
        channel->theirs.reset();

    std::string line;
    while (!line.starts_with(RemoteGreeting.substr(0, RemoteGreeting.find(' ') + 1)))
        line = receiveLine();
    if (line != RemoteGreeting)
        throw Error{fmt::format("{} has a release of Dwell that cannot work with this one", m_remote.host),
                    fmt::format("install {} there", version())};
    m_hasAnswered = true;
    m_lastComplaint.clear();
}

SshConnection::~SshConnection() = default;

// Through the user's shared connection if one is open, and otherwise through one of our own.
void SshConnection::shareConnection()
{
    constexpr int Nothing = ChildSetup::Nothing;
    if (startSsh({"-O", "check"}, {}, {Nothing, Nothing, Nothing})->exitStatusSoon() == 0)
        return;
    // Not under TMPDIR: a socket's path must be short.
    std::string folder = "/tmp/dwell-ssh-XXXXXX";
    if (::mkdtemp(folder.data()) == nullptr)
        return;
    m_socketFolder.path = folder;
    m_sharing = {"-oControlMaster=auto", "-oControlPersist=no", "-oControlPath=" + folder + "/socket"};
}

std::unique_ptr<ChildProcess> SshConnection::startSsh(std::vector<std::string> options,
                                                      const std::string& command,
                                                      std::array<int, 3> streams) const
{
    // What a configuration sets up for interactive logins would spoil the data, or clash with such a login.
    options.insert(options.begin(), {"ssh", "-T", "-oRemoteCommand=none", "-oClearAllForwardings=yes"});
    options.insert(options.end(), {"--", m_remote.host});
    if (!command.empty())
        options.push_back(command);
    // Ctrl-C is for the recording, and the connection is needed after it.
    return std::make_unique<ChildProcess>(
        std::move(options), ChildSetup{.streams = streams,
                                       .blockedSignals = {SIGINT, SIGQUIT, SIGTERM},
                                       .hasOwnSession = m_prompts == Prompts::OnDesktop,
                                       .remedyIfMissing = "install the openssh-client package"});
}

std::unique_ptr<ChildProcess> SshConnection::startAlongside(const std::string& request,
                                                            std::array<int, 3> streams) const
{
    return startSsh(m_sharing, commandFor(m_remote, request), streams);
}

void SshConnection::send(std::string_view bytes)
{
    // A failure shows in the next answer, with its reason.
    for (ssize_t sent = 0; !bytes.empty() && sent >= 0;
         bytes.remove_prefix(std::size_t(std::max(sent, ssize_t{}))))
        sent = ::send(m_input.ours.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::string SshConnection::receiveLine()
{
    for (;; awaitMore()) {
        if (std::optional<std::string> line = m_answers.takeLine())
            return *line;
        if (m_answers.size() > LongestAnswerLine)
            throw Error{m_remote.host + " does not answer as Dwell does", "check its login scripts"};
    }
}

std::string SshConnection::receiveSome(std::size_t most)
{
    if (m_answers.size() == 0)
        awaitMore();
    return m_answers.take(most);
}

void SshConnection::close()
{
    m_input.ours.reset();
    // ssh keeps no order between streams, so what the other side printed may follow its last answer.
    passOnComplaints(Second);
    m_ssh->exitStatusSoon();
}

void SshConnection::awaitMore()
{
    // Turns are counted, and not time, which also passes while this process is suspended.
    for (Nanos silence = 0; !m_hasAnswered || silence < LongestSilence; silence += StopCheckPeriod) {
        m_checkStop();
        passOnComplaints();
        if (m_answers.fill(StopCheckPeriod))
            return;
        if (m_answers.isClosed())
            throw failure();
    }
    throw Error{fmt::format("{} has not answered for a minute", m_remote.host), ""};
}

// At once, since ssh may be saying how to log in.
void SshConnection::passOnComplaints(Nanos wait)
{
    while (m_complaints.fill(wait)) {
        while (std::optional<std::string> line = m_complaints.takeLine()) {
            if (m_prompts == Prompts::InTerminal && !line->starts_with("dwell: "))
                writeWhole(STDERR_FILENO, *line + '\n');
            line->erase(line->find_last_not_of(".\r ") + 1);
            if (!line->empty())
                m_lastComplaint = toPrintable(*line);
        }
    }
}

Error SshConnection::failure()
{
    const int status = m_ssh->exitStatusSoon().value_or(SshFailedStatus);
    passOnComplaints();
    const std::string& host = m_remote.host;
    const std::string reason = m_lastComplaint.empty() ? "" : " (" + m_lastComplaint + ")";
    if (constexpr std::string_view Ours = "dwell: "; m_lastComplaint.starts_with(Ours))
        return {fmt::format("on {}: {}", host, m_lastComplaint.substr(Ours.size())), ""};
    if (m_hasAnswered)
        return {fmt::format("the connection to {} was lost", host), ""};
    if (status == SshFailedStatus)
        return {fmt::format("cannot connect to {}{}", host, reason),
                fmt::format("check that 'ssh {}' works in a terminal", host)};
    return {fmt::format("cannot {} dwell on {}{}", status == NoDwellStatus ? "find" : "start", host, reason),
            "install it there, or give its path with --remote-dwell"};
}

} // namespace dwell
