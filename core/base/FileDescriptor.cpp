#include "core/base/FileDescriptor.h"

#include <array>
#include <cerrno>

#include <fcntl.h>

namespace dwell {

std::optional<std::string> readFile(const std::string& path)
{
    const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!file)
        return std::nullopt;
    std::string content;
    std::array<char, 4096> buffer;
    for (;;) {
        const ssize_t size = ::read(file.get(), buffer.data(), buffer.size());
        if (size == 0)
            return content;
        if (size > 0)
            content.append(buffer.data(), std::size_t(size));
        else if (errno != EINTR)
            return std::nullopt;
    }
}

} // namespace dwell
