#pragma once

#include "collectors/probe/src/layout.h"
#include "core/base/FileDescriptor.h"

#include <algorithm>
#include <memory>
#include <vector>

namespace dwell {

// The target may write to shared memory at any moment, so each value is read once, and then checked.
template <typename Word>
Word load(const Word& shared)
{
    return __atomic_load_n(&shared, __ATOMIC_ACQUIRE);
}

template <typename Word>
void store(Word& shared, std::type_identity_t<Word> value)
{
    __atomic_store_n(&shared, value, __ATOMIC_RELEASE);
}

// The recorder's hold on the shared memory of probes. Only one recorder has it at a time.
class Arena {
public:
    struct Location {
        std::string path;
        std::uint64_t inode = 0;
    };

    // Null, with errno set, if a limit forbids it. Throws Error for a size out of range.
    static std::unique_ptr<Arena> create(std::optional<std::int64_t> bufferBytes);
    // Those that the process has open.
    static std::vector<Location> findIn(int pid);
    // Null if it is gone or not ready yet. Throws Error if another recorder has it, or it is too new.
    static std::unique_ptr<Arena> open(const Location& location, int pid);
    // The same without becoming its recorder, which is enough for names and switches.
    static std::unique_ptr<Arena> visit(const Location& location, int pid);

    Arena(FileDescriptor file, std::size_t size);
    Arena(const Arena&) = delete;
    ~Arena();

    // For a child to inherit. It does not share our lock.
    FileDescriptor reopen() const;
    std::uint64_t inode() const { return m_inode; }
    bool isRecordedByAnother() const;

    void openGate(bool useCounter);
    void closeGate();
    // Whether the label and the open gate are as we left them.
    bool isIntact() const;
    std::uint32_t epoch() const { return m_epoch; }

    dwell_arena& header() const { return *m_header; }
    std::size_t slotsUsed() const
    {
        return std::min<std::size_t>(load(m_header->slots_used), DWELL_SLOT_COUNT);
    }
    std::size_t blockCount() const { return (m_size - DWELL_POOL_OFFSET) / DWELL_BLOCK_SIZE; }

    bool isPosition(std::uint32_t position) const
    {
        return position % sizeof(dwell_record) == 0 && position > 0 &&
               dwell_block_at(position) < blockCount();
    }
    const char* pool() const { return &at<char>(0); }
    // The position must have been checked.
    template <typename Item>
    Item& at(std::uint32_t position) const
    {
        return *reinterpret_cast<Item*>(reinterpret_cast<char*>(m_header) + DWELL_POOL_OFFSET + position);
    }
    void freeBlockAt(std::uint32_t position);
    // Empty if there is no such name.
    std::optional<std::string> name(std::uint32_t id) const;

private:
    bool lock();

    FileDescriptor m_file;
    std::size_t m_size;
    std::uint64_t m_inode = 0;
    dwell_arena* m_header;
    std::uint32_t m_epoch = 0;
};

} // namespace dwell
