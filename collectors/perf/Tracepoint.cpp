#include "collectors/perf/Tracepoint.h"

#include "collectors/proc/ProcFiles.h"

#include <fmt/core.h>

#include <system_error>

#include <linux/mount.h>
#include <sys/syscall.h>

namespace dwell {
namespace {

// A mount that is attached nowhere, so that nobody else sees it and it goes away with its descriptor.
FileDescriptor mountTracefsPrivately()
{
    const FileDescriptor context{int(::syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC))};
    if (!context || ::syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0)
        return {};
    return FileDescriptor{int(::syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY))};
}

} // namespace

Tracepoint Tracepoint::load(const std::string& name)
{
    const std::string file = "/events/" + name + "/format";
    std::optional<std::string> format = readFile("/sys/kernel/tracing" + file);
    if (!format && errno == ENOENT) {
        if (const FileDescriptor mount = mountTracefsPrivately())
            format = readFile(fmt::format("/proc/self/fd/{}{}", mount.get(), file));
    }
    if (!format)
        throw std::system_error{errno, std::generic_category()};
    return Tracepoint{std::move(*format)};
}

std::optional<std::uint64_t> Tracepoint::id() const
{
    return findNumber(m_format, "ID");
}

std::optional<std::size_t> Tracepoint::offsetOf(const std::string& field, std::size_t size) const
{
    const std::string label = " " + field + ";\toffset:";
    const std::size_t position = m_format.find(label);
    if (position == std::string::npos)
        return std::nullopt;
    std::string_view rest = std::string_view{m_format}.substr(position + label.size());
    const auto offset = takeNumber(rest);
    if (!offset || !rest.starts_with(fmt::format(";\tsize:{};", size)))
        return std::nullopt;
    return *offset;
}

} // namespace dwell
