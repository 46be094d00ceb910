#include "collectors/proc/ProcessList.h"

#include "collectors/proc/ProcFiles.h"
#include "core/base/Text.h"

#include <array>
#include <csignal>

#include <pwd.h>
#include <sys/stat.h>

namespace dwell {
namespace {

std::string nameOfUser(uid_t user)
{
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 4096> buffer;
    ::getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found);
    return found != nullptr ? toValidUtf8(found->pw_name) : std::to_string(user);
}

} // namespace

bool mayAttach(int pid)
{
    // Whoever may signal a process may watch it. What else is allowed shows when each source is tried.
    return pid > 0 && ::kill(pid, 0) == 0;
}

std::vector<RunningProcess> listProcesses()
{
    std::vector<RunningProcess> processes;
    std::map<uid_t, std::string> users;
    for (const auto [pid, inode] : listPids()) {
        const auto stat = readStat(pid);
        struct stat folder{};
        if (!stat || stat->isKernelThread || stat->isZombie() ||
            ::stat(procPath(pid, "").c_str(), &folder) != 0)
            continue;
        const auto [user, isNew] = users.try_emplace(folder.st_uid);
        if (isNew)
            user->second = nameOfUser(folder.st_uid);
        processes.push_back({.pid = pid,
                             .parentPid = stat->parentPid,
                             .user = user->second,
                             .name = toValidUtf8(stat->name),
                             .command = toValidUtf8(readCommandLine(pid)),
                             .cpuTime = stat->cpuTime,
                             .threadCount = stat->threadCount,
                             .mayAttach = mayAttach(pid)});
    }
    return processes;
}

} // namespace dwell
