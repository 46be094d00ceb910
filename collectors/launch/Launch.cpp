#include "collectors/launch/Launch.h"

#include "collectors/launch/Privileges.h"
#include "core/base/Text.h"

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <sstream>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace dwell {
namespace {

struct Failure {
    int error = 0;
    int isOfDirectory = 0;
};

// execvp reports "permission denied" for a missing command too, if a folder in PATH is closed to the user.
bool isOnPath(const std::string& program, const std::vector<std::string>& variables)
{
    const auto path =
        std::ranges::find_if(variables, [](const std::string& text) { return text.starts_with("PATH="); });
    std::istringstream folders{path == variables.end() ? "/bin:/usr/bin" : path->substr(5)};
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (::access((std::filesystem::path{folder} / program).c_str(), F_OK) == 0)
            return true;
    }
    return false;
}

template <typename Call>
auto retried(const Call& call)
{
    auto result = call();
    while (result < 0 && errno == EINTR)
        result = call();
    return result;
}

// The parent has threads, so nothing here may allocate.
[[noreturn]] void runChild(int socket, const std::string& directory, char** words, char** variables,
                           const Signals& signals)
{
    char go = 0;
    if (retried([&] { return ::read(socket, &go, 1); }) != 1 || !dropRaisedCapabilities())
        ::_exit(RecorderFailedStatus);
    Failure failure{.isOfDirectory = !directory.empty() && ::chdir(directory.c_str()) != 0};
    if (failure.isOfDirectory == 0) {
        signals.restoreInChild();
        environ = variables; // so that a PATH among them is the one searched
        ::execvp(words[0], words);
    }
    failure.error = errno;
    ::send(socket, &failure, sizeof failure, MSG_NOSIGNAL);
    ::_exit(RecorderFailedStatus);
}

} // namespace

std::vector<std::string> environmentWith(const std::vector<std::string>& changes)
{
    std::vector<std::string> variables;
    for (char** variable = environ; *variable != nullptr; ++variable)
        variables.emplace_back(*variable);
    for (const std::string& change : changes) {
        const std::size_t equals = change.find('=');
        if (equals == 0 || equals == std::string::npos)
            throw Error{fmt::format("'{}' sets no environment variable", toPrintable(change)),
                        "write it as NAME=VALUE"};
        const auto isReplaced = [&](const std::string& old) {
            return old.starts_with(change.substr(0, equals + 1));
        };
        if (std::ranges::any_of(variables, isReplaced))
            std::ranges::replace_if(variables, isReplaced, change);
        else
            variables.push_back(change);
    }
    return variables;
}

std::vector<char*> pointersTo(std::vector<std::string>& texts)
{
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (std::string& text : texts)
        pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> splitAtNulls(const std::string& bytes)
{
    std::vector<std::string> texts;
    std::istringstream stream{bytes};
    for (std::string text; std::getline(stream, text, '\0');)
        texts.push_back(text);
    return texts;
}

Launch::Launch(Command command, int inherited, const Signals& signals) : m_command{std::move(command)}
{
    std::vector<std::string> environment = environmentWith(m_command.environment);
    std::vector<char*> variables = pointersTo(environment);
    std::vector<char*> words = pointersTo(m_command.words);

    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error{"cannot start a process: " + describeErrno(errno), "raise the limit on open files"};
    m_socket = FileDescriptor{ends[0]};
    const FileDescriptor childEnd{ends[1]};
    m_pid = ::fork();
    if (m_pid < 0)
        throw Error{"cannot start a process: " + describeErrno(errno),
                    "check the limits on processes and memory"};
    if (m_pid == 0) {
        m_socket.reset();
        ::fcntl(inherited, F_SETFD, 0);
        runChild(childEnd.get(), m_command.directory, words.data(), variables.data(), signals);
    }
}

Launch::~Launch()
{
    m_socket.reset();
    if (!m_isRunning)
        retried([this] { return ::waitpid(m_pid, nullptr, 0); });
}

void Launch::release()
{
    ::send(m_socket.get(), "!", 1, MSG_NOSIGNAL);
    Failure failure;
    m_isRunning = retried([&] { return ::read(m_socket.get(), &failure, sizeof failure); }) != sizeof failure;
    m_socket.reset();
    if (m_isRunning)
        return;

    const std::string reason = describeErrno(failure.error);
    const std::string program = toPrintable(m_command.words.front());
    if (failure.isOfDirectory != 0) {
        throw LaunchError{
            RecorderFailedStatus,
            fmt::format("cannot run in the folder '{}': {}", toPrintable(m_command.directory), reason),
            "choose another with --directory"};
    }
    if (program.find('/') == std::string::npos &&
        !isOnPath(m_command.words.front(), environmentWith(m_command.environment))) {
        throw LaunchError{NotFoundStatus, fmt::format("cannot run '{}': command not found", program),
                          "check its name and PATH, or give its path"};
    }
    if (failure.error != ENOENT) {
        throw LaunchError{CannotRunStatus, fmt::format("cannot run '{}': {}", program, reason),
                          "check that it is a program that you may execute"};
    }
    throw LaunchError{NotFoundStatus, fmt::format("cannot run '{}': {}", program, reason),
                      "check its path and, if it is a script, its interpreter"};
}

} // namespace dwell
