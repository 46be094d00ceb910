#pragma once

#include "collectors/launch/ChildProcess.h"
#include "collectors/remote/Inbox.h"
#include "collectors/remote/Remote.h"
#include "core/base/Error.h"
#include "core/base/FileDescriptor.h"

#include <functional>
#include <memory>

namespace dwell {

// The first line of each answer of `dwell remote`. Whatever a login script prints comes before it. Its number
// changes when the two sides would no longer understand each other.
constexpr std::string_view RemoteGreeting = "dwell-remote 1";

// A talk with `dwell remote` on another machine, through the user's own ssh and its configuration.
class SshConnection {
public:
    enum class Prompts { InTerminal, OnDesktop };

    // `request` passes through an unknown shell, so it must need no quotes. `checkStop` is called during
    // every wait, and may throw. Returns once the other side has answered. Throws Error.
    SshConnection(Remote remote, const std::string& request, Prompts prompts,
                  std::function<void()> checkStop);
    ~SshConnection();

    void send(std::string_view bytes);
    // Both throw Error if the connection ends or falls silent first.
    std::string receiveLine();
    std::string receiveSome(std::size_t most);
    // Lets the other side finish.
    void close();

    // A second request, with these streams, that needs no second login.
    std::unique_ptr<ChildProcess> startAlongside(const std::string& request,
                                                 std::array<int, 3> streams) const;

private:
    struct Channel {
        Channel();
        FileDescriptor ours;
        FileDescriptor theirs;
    };
    struct SocketFolder {
        ~SocketFolder();
        std::string path;
    };

    void shareConnection();
    std::unique_ptr<ChildProcess> startSsh(std::vector<std::string> options, const std::string& command,
                                           std::array<int, 3> streams) const;
    void awaitMore();
    void passOnComplaints(Nanos wait = 0);
    Error failure();

    Remote m_remote;
    Prompts m_prompts;
    std::function<void()> m_checkStop;
    SocketFolder m_socketFolder;
    std::vector<std::string> m_sharing; // options
    Channel m_input;
    Channel m_output;
    Channel m_errors;
    Inbox m_answers{m_output.ours.get()};
    Inbox m_complaints{m_errors.ours.get()};
    std::string m_lastComplaint;
    bool m_hasAnswered = false;
    std::unique_ptr<ChildProcess> m_ssh;
};

} // namespace dwell
