#include "collectors/remote/RemoteProcesses.h"

#include "collectors/launch/Launch.h"
#include "collectors/remote/Ssh.h"
#include "core/base/Text.h"

#include <fmt/core.h>

#include <sstream>

namespace dwell {

// A line for each, and then an empty one.
std::string describeProcessesForRemote()
{
    constexpr std::size_t LongestCommand = 8192;
    std::string text;
    for (const RunningProcess& each : listProcesses()) {
        text += fmt::format("{} {} {} {} {:d}\t{}\t{}\t{}\n", each.pid, each.parentPid, each.cpuTime,
                            each.threadCount, each.mayAttach, toPrintable(each.user), toPrintable(each.name),
                            toPrintable(each.command.substr(0, LongestCommand)));
    }
    return text + '\n';
}

std::vector<RunningProcess> listProcessesOn(const Remote& remote, const std::stop_token& stop)
{
    SshConnection connection{remote, "processes", SshConnection::Prompts::OnDesktop,
                             [&] { throwIfStopped(stop); }};
    std::vector<RunningProcess> processes;
    for (std::string line; !(line = connection.receiveLine()).empty();) {
        std::istringstream fields{toValidUtf8(line)};
        RunningProcess& each = processes.emplace_back();
        fields >> each.pid >> each.parentPid >> each.cpuTime >> each.threadCount >> each.mayAttach;
        if (!fields.ignore() || (processes.size() > 1 && each.pid <= processes.end()[-2].pid))
            throw Error{"the list of processes from " + remote.host + " is damaged",
                        "check its login scripts"};
        for (std::string* text : {&each.user, &each.name, &each.command})
            std::getline(fields, *text, '\t');
    }
    connection.close();
    return processes;
}

} // namespace dwell
