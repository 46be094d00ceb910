#pragma once

#include "core/base/FileDescriptor.h"

#include <cstdint>

namespace dwell {

// A file without a name, in TMPDIR or else /var/tmp, which unlike /tmp is rarely kept in memory. It is made
// by the first append, and stops short of filling its disk. These throw Error.
class TemporaryFile {
public:
    void append(const void* bytes, std::size_t count);
    void read(std::int64_t offset, void* bytes, std::size_t count) const;
    std::int64_t size() const { return m_size; }

    FileDescriptor release() { return std::move(m_file); }

private:
    FileDescriptor m_file;
    std::int64_t m_size = 0;
    std::uint64_t m_spareBytes = 0;
};

// Returns how many bytes it read, which is fewer than `count` only at the file's end. Throws Error.
std::size_t readAt(int descriptor, std::int64_t offset, void* bytes, std::size_t count);

} // namespace dwell
