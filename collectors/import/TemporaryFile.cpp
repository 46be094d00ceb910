#include "collectors/import/TemporaryFile.h"

#include "core/base/Error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include <fcntl.h>
#include <sys/statvfs.h>

namespace dwell {
namespace {

std::string temporaryFolder()
{
    if (const char* chosen = std::getenv("TMPDIR"); chosen != nullptr && *chosen != '\0')
        return chosen;
    return ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

Error cannotWrite(int number)
{
    return {
        fmt::format("cannot write a temporary file in '{}': {}", temporaryFolder(), describeErrno(number)),
        number == EFBIG ? "raise 'ulimit -f'"
                        : "set TMPDIR to a folder with as much room as the unpacked trace takes"};
}

std::uint64_t freeBytesBeside(int file)
{
    struct statvfs disk{};
    return ::fstatvfs(file, &disk) == 0 && disk.f_blocks > 0 ? std::uint64_t{disk.f_bavail} * disk.f_frsize
                                                             : UINT64_MAX;
}

} // namespace

void TemporaryFile::append(const void* bytes, std::size_t count)
{
    if (!m_file) {
        std::string path = temporaryFolder() + "/dwell-XXXXXX";
        m_file = FileDescriptor{::mkostemp(path.data(), O_CLOEXEC)};
        if (!m_file)
            throw cannotWrite(errno);
        ::unlink(path.c_str());
        constexpr std::uint64_t MostSpare = std::uint64_t{256} << 20;
        m_spareBytes = std::min(freeBytesBeside(m_file.get()) / 20, MostSpare);
    }
    if (freeBytesBeside(m_file.get()) < count + m_spareBytes)
        throw cannotWrite(ENOSPC);
    for (std::size_t done = 0; done < count;) {
        const ssize_t written = ::write(m_file.get(), static_cast<const char*>(bytes) + done, count - done);
        if (written < 0 && errno != EINTR)
            throw cannotWrite(errno);
        done += std::size_t(std::max<ssize_t>(written, 0));
    }
    m_size += std::int64_t(count);
}

void TemporaryFile::read(std::int64_t offset, void* bytes, std::size_t count) const
{
    if (readAt(m_file.get(), offset, bytes, count) != count)
        throw cannotWrite(EIO);
}

std::size_t readAt(int descriptor, std::int64_t offset, void* bytes, std::size_t count)
{
    std::size_t done = 0;
    while (done < count) {
        const ssize_t got =
            ::pread(descriptor, static_cast<char*>(bytes) + done, count - done, offset + std::int64_t(done));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            throw Error{"reading failed: " + describeErrno(errno), "check the disk"};
        done += std::size_t(std::max<ssize_t>(got, 0));
    }
    return done;
}

} // namespace dwell
