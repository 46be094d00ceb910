#pragma once

#include "collectors/symbols/elf/Fields.h"
#include "core/base/FileDescriptor.h"

#include <atomic>
#include <ctime>
#include <memory>

namespace dwell {

enum class Links { Follow, RefuseLast };

// For paths that a target or a session names: it opens no FIFO or device. With a `root`, such as a process's
// /proc/PID/root, the path and its links stay below that folder.
FileDescriptor openRegularFile(const std::string& path, const FileDescriptor* root = nullptr,
                               Links links = Links::Follow);

// The path that the file has now, with no links in it.
std::string pathOf(const FileDescriptor& file);

// A private, writable view of a file. It outlasts the file's name and needs no descriptor. If somebody
// truncates the file, what is gone reads as zeros instead of raising SIGBUS.
class MappedFile {
public:
    // Both return null on failure.
    static std::unique_ptr<MappedFile> map(const FileDescriptor& file);
    static std::unique_ptr<MappedFile> copy(ByteSpan bytes);

    explicit MappedFile(std::span<std::byte> pages) : m_bytes{pages} {}
    MappedFile(const MappedFile&) = delete;
    ~MappedFile();

    std::span<std::byte> bytes() const { return m_bytes; }
    // Whether it was overwritten in place, so that the view now shows another file.
    bool hasChanged() const;

private:
    std::span<std::byte> m_bytes;
    std::atomic<std::byte*>* m_guard = nullptr;
    FileDescriptor m_descriptor; // while there are some to spare
    timespec m_modified{};
    std::string m_head;
};

} // namespace dwell
