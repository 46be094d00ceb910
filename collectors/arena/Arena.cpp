#include "collectors/arena/Arena.h"

#include "collectors/probe/src/registry.h"
#include "collectors/proc/RaisedLimit.h"
#include "core/base/Error.h"
#include "core/base/Units.h"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <span>

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace dwell {
namespace {

constexpr int Seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
constexpr std::int64_t SmallestBuffer = std::int64_t{8} * DWELL_BLOCK_SIZE;
constexpr std::int64_t LargestBuffer = std::int64_t{DWELL_MOST_BLOCKS} * DWELL_BLOCK_SIZE;

Error cannotShare()
{
    return {"cannot set up shared memory for the probe: " + describeErrno(errno),
            "check 'ulimit -a', or use a smaller --buffer"};
}

// Shared memory counts as a file against the limit on file sizes. Returns the size that this allows, or 0.
std::uint64_t resize(int file, std::uint64_t wanted)
{
    constexpr std::uint64_t WordOfBlocks = std::uint64_t{32} * DWELL_BLOCK_SIZE;
    const RaisedLimit limit{RLIMIT_FSIZE};
    if (limit.value() < DWELL_POOL_OFFSET + WordOfBlocks) {
        errno = EFBIG;
        return 0;
    }
    const std::uint64_t size =
        std::min<std::uint64_t>(wanted, limit.value() - (limit.value() - DWELL_POOL_OFFSET) % WordOfBlocks);
    return ::ftruncate(file, off_t(size)) == 0 ? size : 0;
}

} // namespace

std::unique_ptr<Arena> Arena::create(std::optional<std::int64_t> bufferBytes)
{
    if (bufferBytes && (bufferBytes < SmallestBuffer || bufferBytes > LargestBuffer))
        throw Error{
            fmt::format("a buffer of {} is out of range", formatBytes(double(*bufferBytes))),
            fmt::format("choose from {} to {}", formatBytes(SmallestBuffer), formatBytes(LargestBuffer))};
    const auto blocks =
        bufferBytes ? std::uint32_t(*bufferBytes / DWELL_BLOCK_SIZE) : dwell_default_block_count();
    const std::uint64_t wanted = DWELL_POOL_OFFSET + dwell_pool_size(blocks);
    FileDescriptor file{::memfd_create(DWELL_ARENA_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    const std::uint64_t size = file ? resize(file.get(), wanted) : 0;
    if (size == 0 || ::fcntl(file.get(), F_ADD_SEALS, Seals) != 0)
        return nullptr;
    auto arena = std::make_unique<Arena>(std::move(file), size);
    arena->lock();
    // Probes work out the pool's size for themselves, and are kept from what is missing of it.
    if (size < wanted)
        std::ranges::fill(std::span{arena->header().blocks_taken}.subspan(arena->blockCount() / 32), ~0U);
    arena->header().first_blocks = bufferBytes ? blocks : std::uint32_t{DWELL_BLOCKS_AT_FIRST};
    arena->header().block_count = blocks;
    arena->header().version = DWELL_LAYOUT_VERSION;
    arena->header().magic = DWELL_MAGIC;
    return arena;
}

std::vector<Arena::Location> Arena::findIn(int pid)
{
    constexpr std::string_view Link = "/memfd:" DWELL_ARENA_NAME " (deleted)";
    const std::string folder = fmt::format("/proc/{}/fd/", pid);
    const std::unique_ptr<DIR, int (*)(DIR*)> files{::opendir(folder.c_str()), ::closedir};
    std::vector<Location> found;
    for (const dirent* entry = nullptr; files && (entry = ::readdir(files.get())) != nullptr;) {
        std::array<char, Link.size() + 1> target{};
        struct stat status{};
        const ssize_t size = ::readlinkat(::dirfd(files.get()), entry->d_name, target.data(), target.size());
        if (size > 0 && std::string_view{target.data(), std::size_t(size)} == Link &&
            ::fstatat(::dirfd(files.get()), entry->d_name, &status, 0) == 0)
            found.push_back({folder + entry->d_name, status.st_ino});
    }
    return found;
}

std::unique_ptr<Arena> Arena::open(const Location& location, int pid)
{
    std::unique_ptr<Arena> arena = visit(location, pid);
    if (arena && !arena->lock())
        throw Error{fmt::format("process {} is already being recorded", pid), "stop that recording first"};
    return arena;
}

std::unique_ptr<Arena> Arena::visit(const Location& location, int pid)
{
    // Sealing rules out any other kind of file, and a truncation that would crash us.
    FileDescriptor file{::open(location.path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
    struct stat status{};
    std::array<std::uint32_t, 2> label{};
    const int seals = ::fcntl(file.get(), F_GET_SEALS);
    if (seals < 0 || (seals & Seals) != Seals || ::fstat(file.get(), &status) != 0 ||
        status.st_ino != location.inode ||
        ::pread(file.get(), label.data(), sizeof label, 0) != sizeof label || label[0] != DWELL_MAGIC)
        return nullptr;
    if (label[1] != DWELL_LAYOUT_VERSION)
        throw Error{fmt::format("process {} uses a probe from a newer release of Dwell", pid),
                    "upgrade Dwell"};
    if (status.st_size <= DWELL_POOL_OFFSET ||
        std::uint64_t(status.st_size) > DWELL_POOL_OFFSET + dwell_pool_size(DWELL_MOST_BLOCKS))
        return nullptr;
    return std::make_unique<Arena>(std::move(file), status.st_size);
}

Arena::Arena(FileDescriptor file, std::size_t size)
    : m_file{std::move(file)},
      m_size{size},
      m_header{static_cast<dwell_arena*>(
          ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, m_file.get(), 0))}
{
    if (m_header == MAP_FAILED)
        throw cannotShare();
    ::madvise(m_header, size, MADV_DONTDUMP);
    struct stat status{};
    ::fstat(m_file.get(), &status);
    m_inode = status.st_ino;
}

Arena::~Arena()
{
    if (m_epoch != 0)
        closeGate();
    ::munmap(m_header, m_size);
}

bool Arena::lock()
{
    const flock whole{.l_type = F_WRLCK, .l_len = 1};
    return ::fcntl(m_file.get(), F_OFD_SETLK, &whole) == 0;
}

bool Arena::isRecordedByAnother() const
{
    flock whole{.l_type = F_WRLCK, .l_len = 1};
    return ::fcntl(m_file.get(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

FileDescriptor Arena::reopen() const
{
    // Programs assume that low numbers are theirs.
    constexpr int HighNumber = 200;
    FileDescriptor low{::open(fmt::format("/proc/self/fd/{}", m_file.get()).c_str(), O_RDWR | O_CLOEXEC)};
    if (!low)
        throw cannotShare();
    FileDescriptor high{::fcntl(low.get(), F_DUPFD_CLOEXEC, HighNumber)};
    return high ? std::move(high) : std::move(low);
}

void Arena::openGate(bool useCounter)
{
    m_epoch = load(m_header->last_epoch) % 0x7fffffff + 1;
    store(m_header->last_epoch, m_epoch);
    store(m_header->recorder_pid, ::getpid());
    store(m_header->use_counter, useCounter ? 1 : 0);
    store(m_header->dropped_without_slot, 0);
    store(m_header->pool_is_empty, 0);
    store(m_header->gate, m_epoch);
    store(m_header->metric_gate, dwell_next_metric_gate(m_header));
}

void Arena::closeGate()
{
    store(m_header->metric_gate, 0);
    store(m_header->gate, 0);
}

bool Arena::isIntact() const
{
    return load(m_header->magic) == DWELL_MAGIC && load(m_header->version) == DWELL_LAYOUT_VERSION &&
           load(m_header->gate) == m_epoch;
}

void Arena::freeBlockAt(std::uint32_t position)
{
    if (!isPosition(position))
        return;
    const std::uint32_t block = dwell_block_at(position);
    __atomic_fetch_and(&m_header->blocks_taken[block / 32], ~(1U << block % 32), __ATOMIC_RELEASE);
    if (load(m_header->pool_is_empty) != 0)
        store(m_header->pool_is_empty, 0);
}

std::optional<std::string> Arena::name(std::uint32_t id) const
{
    const std::size_t offset = std::size_t{id} * DWELL_NAME_UNIT;
    if (id == 0 || offset >= DWELL_NAME_BYTES || offset > load(m_header->name_bytes_used))
        return std::nullopt;
    const char* text = m_header->names + offset;
    if (load(text[-1]) != 0)
        return std::nullopt; // the middle of another
    return std::string{text,
                       ::strnlen(text, std::min<std::size_t>(DWELL_LONGEST_NAME, DWELL_NAME_BYTES - offset))};
}

} // namespace dwell
