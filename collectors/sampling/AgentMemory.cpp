#include "collectors/sampling/AgentMemory.h"

#include "collectors/arena/Arena.h"
#include "collectors/proc/Machine.h"
#include "core/base/Error.h"
#include "core/base/Installation.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <random>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>

namespace dwell {
namespace {

static_assert(sizeof(dwell_agent_header) <= DWELL_AGENT_HEADER_SIZE);

// A quarter of a second of the deepest stacks, at the usual 250 ticks a second.
constexpr int BlocksPerCore = 16;
// A writer that has held its block for this long was killed.
constexpr Nanos LongestWrite = 5 * Second;
// A time that is further from ours comes from another time namespace.
constexpr Nanos LongestDelay = 60 * Second;
constexpr std::uint64_t MostLostInOneTurn = 1'000'000'000;

template <std::size_t Size>
void copyText(char (&room)[Size], const std::string& text)
{
    text.copy(room, Size - 1);
}

} // namespace

AgentMemory::AgentMemory(std::optional<Nanos> timerPeriod, bool locksHaveStacks)
{
    findLibrary();
    Dl_info loader{};
    struct stat status{};
    if (::dladdr(reinterpret_cast<void*>(::getauxval(AT_BASE)), &loader) == 0 ||
        ::stat(loader.dli_fname, &status) != 0)
        throw Error{"the dynamic loader cannot be found", ""};
    m_settings.loader_device = status.st_dev;
    m_settings.loader_inode = status.st_ino;
    m_settings.timer_period = timerPeriod.value_or(0);
    m_settings.flags = (timerPeriod ? DWELL_AGENT_TIMERS : 0) | (locksHaveStacks ? DWELL_AGENT_SITES : 0) |
                       (m_clock ? DWELL_AGENT_COUNTER : 0);
    m_settings.brief_bits =
        std::uint32_t(std::log2(250 * Microsecond / (m_clock ? m_clock->nanosPerTick() : 1)));
    m_settings.block_count =
        std::uint32_t(std::clamp<int>(onlineCores() * BlocksPerCore, 32, DWELL_AGENT_MOST_BLOCKS));
    m_settings.cookie = std::random_device{}();

    m_settings.segment =
        ::shmget(IPC_PRIVATE, dwell_agent_size(m_settings.block_count), IPC_CREAT | SHM_NORESERVE | 0600);
    void* memory =
        m_settings.segment < 0 ? reinterpret_cast<void*>(-1) : ::shmat(m_settings.segment, nullptr, 0);
    const int error = errno;
    ::shmctl(m_settings.segment, IPC_RMID, nullptr);
    if (memory == reinterpret_cast<void*>(-1))
        throw Error{"System V shared memory cannot be made: " + describeErrno(error), ""};
    copyText(m_settings.variable,
             fmt::format("{}={}:{}", DWELL_AGENT_VARIABLE, m_settings.segment, m_settings.cookie));

    m_header = static_cast<dwell_agent_header*>(memory);
    m_header->settings = m_settings;
    m_header->read_at = m_readAt = monotonicNow();
    m_header->is_open = 1;
    m_blocks.resize(m_settings.block_count);
}

AgentMemory::~AgentMemory()
{
    close();
    ::shmdt(m_header);
}

void AgentMemory::findLibrary()
{
    std::string path = std::filesystem::path{examplePath()}.replace_filename("libdwell-agent.so");
    m_library = FileDescriptor{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    if (!m_library)
        throw Error{fmt::format("{} cannot be read: {}", path, describeErrno(errno)), ""};
    // LD_PRELOAD has no way to quote these.
    if (path.find_first_of(" :$") != std::string::npos || path.size() >= sizeof m_settings.library) {
        // The descriptors of a raised recorder are closed to its command.
        if (::prctl(PR_GET_DUMPABLE) != 1)
            throw Error{fmt::format("{} cannot be preloaded from a path with a space, : or $", path), ""};
        path = fmt::format("/proc/{}/fd/{}", ::getpid(), m_library.get());
    }
    copyText(m_settings.library, path);
}

std::span<const AgentMemory::Record> AgentMemory::read()
{
    // A thread's earlier record can appear in a block that we have passed, but then its later one is too new.
    const Nanos now = monotonicNow();
    for (std::uint32_t index = 0; index < m_blocks.size(); ++index)
        readBlock(index, now);
    // Zeros would otherwise pass for a program that has nothing to say.
    if (!m_isOverwritten && load(m_header->settings.cookie) != m_settings.cookie) {
        m_isOverwritten = true;
        ++m_damagedCount;
    }
    std::ranges::stable_sort(m_records, {}, [](const Record& record) { return record.head.time; });
    store(m_header->read_at, m_readAt = now);
    return m_records;
}

void AgentMemory::readBlock(std::uint32_t index, Nanos now)
{
    Block& block = m_blocks[index];
    if (const std::uint64_t state = load(m_header->blocks[index].state);
        std::exchange(block.state, state) != state)
        block.changedAt = now;
    const std::size_t used = std::min<std::size_t>(block.state & DWELL_AGENT_USED, DWELL_AGENT_BLOCK_SIZE);
    const std::byte* bytes = reinterpret_cast<const std::byte*>(m_header) + dwell_agent_size(index);
    while (block.readBytes < used) {
        const std::size_t rest = used - block.readBytes;
        dwell_agent_record head{};
        std::memcpy(&head, bytes + block.readBytes, std::min(sizeof head, rest));
        if (head.size < sizeof head || head.size > rest) {
            ++m_damagedCount;
            block.readBytes = used;
            return;
        }
        if (head.time > now && head.time <= monotonicNow())
            return;
        if (head.time > now || head.time < m_readAt - LongestDelay)
            head.time = now;
        m_records.push_back({head, {bytes + block.readBytes + sizeof head, head.size - sizeof head}});
        block.readBytes += (head.size + 7) / 8 * 8;
    }
}

void AgentMemory::release()
{
    m_records.clear();
    for (std::size_t index = 0; index < m_blocks.size(); ++index) {
        Block& block = m_blocks[index];
        const std::size_t used =
            std::min<std::size_t>(block.state & DWELL_AGENT_USED, DWELL_AGENT_BLOCK_SIZE);
        const bool isLocked = (block.state & DWELL_AGENT_LOCKED) != 0;
        if (block.readBytes < used || (isLocked ? m_readAt < block.changedAt + LongestWrite : used == 0))
            continue;
        const std::uint64_t empty = (block.state / DWELL_AGENT_ROUND + 1) * DWELL_AGENT_ROUND;
        std::uint64_t expected = block.state;
        if (__atomic_compare_exchange_n(&m_header->blocks[index].state, &expected, empty, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
            block.readBytes = 0;
    }
}

std::int64_t AgentMemory::takeLostSamples()
{
    return std::int64_t(
        std::min(__atomic_exchange_n(&m_header->lost_samples, 0, __ATOMIC_RELAXED), MostLostInOneTurn));
}

void AgentMemory::close()
{
    store(m_header->is_open, 0);
}

} // namespace dwell
