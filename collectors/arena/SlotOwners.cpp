#include "collectors/arena/SlotOwners.h"

#include "collectors/arena/Arena.h"

#include <fmt/core.h>

#include <filesystem>

#include <sys/stat.h>

namespace dwell {
namespace {

std::uint64_t namespaceOf(const std::string& process)
{
    struct stat status{};
    return ::stat(fmt::format("/proc/{}/ns/pid", process).c_str(), &status) == 0 ? status.st_ino : 0;
}

// NSpid lists a task's ids from our namespace inwards.
int innermostId(const std::filesystem::path& task)
{
    const std::string status = readFile(task / "status").value_or("");
    const std::size_t line = status.find("\nNSpid:");
    if (line == std::string::npos)
        return 0;
    return int(std::strtol(status.c_str() + status.rfind('\t', status.find('\n', line + 1)), nullptr, 10));
}

} // namespace

SlotOwners::SlotOwners(SessionBuilder& builder, ThreadDirectory& directory)
    : m_builder{builder}, m_directory{directory}, m_ownNamespace{namespaceOf("self")}
{
}

std::variant<ThreadId, SlotOwners::Doubt> SlotOwners::identify(const dwell_slot& slot, Nanos time,
                                                               bool takesAll)
{
    const int pid = load(slot.pid);
    const int tid = load(slot.tid);
    const std::uint64_t pidNamespace = load(slot.pid_namespace);
    if (pid <= 0 || tid <= 0)
        return Doubt::Stranger;
    if (pidNamespace != m_ownNamespace) {
        if (const std::optional<ThreadId> thread = translate(pidNamespace, pid, tid, time))
            return *thread;
        return Doubt::NotYet;
    }
    if (!takesAll && !m_directory.findProcess(pid) && !m_directory.findProcess(load(slot.parent_pid)))
        return Doubt::Stranger;
    return m_directory.threadAt(pid, tid, time);
}

std::optional<ThreadId> SlotOwners::translate(std::uint64_t pidNamespace, int pid, int tid, Nanos time)
{
    for (const ProcessId process : m_directory.liveProcesses()) {
        const int hostPid = m_builder.process(process).pid;
        const std::filesystem::path folder = fmt::format("/proc/{}", hostPid);
        // A probe that has no /proc cannot tell its namespace.
        if ((pidNamespace != 0 && namespaceOf(std::to_string(hostPid)) != pidNamespace) ||
            innermostId(folder) != pid)
            continue;
        m_foreignProcesses[{pidNamespace, pid}] = process;
        std::error_code gone;
        for (std::filesystem::directory_iterator task{folder / "task", gone}, end; task != end;
             task.increment(gone)) {
            if (innermostId(task->path()) == tid)
                return m_directory.threadAt(hostPid, std::stoi(task->path().filename()), time);
        }
    }
    return std::nullopt;
}

ThreadId SlotOwners::addForeign(const dwell_slot& slot, Nanos time)
{
    const int pid = load(slot.pid);
    const auto [entry, isNew] = m_foreignProcesses.try_emplace({load(slot.pid_namespace), pid});
    if (isNew)
        entry->second = m_builder.addProcess({.pid = pid, .start = time});
    m_builder.addNote(
        "Threads in another PID namespace ended before they could be identified. They are listed "
        "apart, with the ids that they had there.");
    return *m_foreignThreads
                .insert(m_builder.addThread({.process = entry->second, .tid = load(slot.tid), .start = time}))
                .first;
}

} // namespace dwell
