// A target that writes anything to the memory that it shares with the recorder. An input is a list of steps,
// so that most of what it writes is well-formed enough to be read.
#include "collectors/arena/ArenaReader.h"
#include "collectors/probe/src/registry.h"
#include "collectors/wrappers/JournalReader.h"
#include "tests/fuzz/CheckedSession.h"
#include "tests/fuzz/Targets.h"

#include <cstring>

#include <sys/mman.h>
#include <sys/stat.h>

namespace dwell::fuzz {
namespace {

constexpr std::uint32_t Threads = 2;
constexpr std::uint32_t BlocksOfThread = 4; // its stack, its cells, and two for records
constexpr int UnusedPid = 1 << 23;          // above the kernel's limit

enum Verb : std::uint8_t { Write, Open, Scribble, Command, Count, Die, Pass, Commit, VerbCount };

struct Step {
    std::uint8_t verb = Write;
    std::uint8_t place = 0; // a thread, or a part of the memory
    std::uint16_t time = 0; // in microseconds from the start, or an offset
    std::uint32_t tag = 0;
    std::uint32_t number = 0;
    std::uint32_t timeMask = 0; // its lowest bits say which of these two are times too
    dwell_extra extra{};
};

template <typename Item>
std::span<char> bytesOf(Item* items, std::size_t count = 1)
{
    return {reinterpret_cast<char*>(items), count * sizeof(Item)};
}

class Rig {
public:
    Rig()
    {
        const std::size_t size = DWELL_POOL_OFFSET + std::size_t{Threads} * BlocksOfThread * DWELL_BLOCK_SIZE;
        FileDescriptor file{::memfd_create("ring", MFD_CLOEXEC)};
        expect(::ftruncate(file.get(), off_t(size)) == 0 && m_journal != MAP_FAILED, "there is memory");
        m_builder.info().range.begin = monotonicNow();
        m_reader.emplace(std::make_unique<Arena>(std::move(file), size),
                         ArenaReader::Context{m_tracks, m_owners, m_clock, m_config}, true);
        m_start = readBothClocks();
        m_now = m_start.time;
        m_clock.emplace(m_start, ClockReading{m_start.ticks + 1000, m_start.time + 1000}, 1);
        std::memcpy(header().names + DWELL_NAME_UNIT, "a\0..............b\xff\0.............c", 34);
        header().name_bytes_used = 4 * DWELL_NAME_UNIT;
        header().slots_used = Threads;
        header().nodes_used = 1;
        for (std::uint32_t thread = 0; thread < Threads; ++thread)
            claim(thread);
    }
    Rig(const Rig&) = delete;
    ~Rig() { ::munmap(m_journal, sizeof(dwell_journal)); }

    void take(const Step& step)
    {
        const std::uint32_t thread = step.place % Threads;
        dwell_slot& slot = header().slots[thread];
        const dwell_record record{stampOf(thread, step.time), step.tag, step.number};
        switch (step.verb % VerbCount) {
        case Write: write(thread, record, step); break;
        case Open: {
            const auto depth = std::uint32_t(step.extra.first % 4);
            arena().at<dwell_record>(positionOf(thread, 0) + depth * sizeof record) = record;
            slot.depth = depth + 1;
            break;
        }
        case Scribble: scribble(step); break;
        case Command: {
            const std::uint32_t given = header().commands_given++;
            header().commands[given % DWELL_COMMAND_COUNT] = {stampOf(0, step.time), given + 1, step.tag % 8,
                                                              step.tag / 8, step.number};
            break;
        }
        case Count: {
            const auto value = std::int64_t(step.extra.second);
            auto& cell = arena().at<dwell_cell>(dwell_block_at(positionOf(thread, 1)) * DWELL_BLOCK_SIZE +
                                                (1 + step.time % 4) * sizeof(dwell_cell));
            cell = {0,
                    step.tag,
                    value,
                    value,
                    cell.sum + step.extra.second,
                    cell.count + step.number,
                    step.extra.first};
            slot.cell_count = std::max<std::uint32_t>(slot.cell_count, 1 + step.time % 4);
            break;
        }
        case Die:
            if (step.number % 2 == 0)
                slot.alive[0] = DWELL_OWNER_DIED;
            else
                claim(thread);
            break;
        case Pass: pass(step.time, false); break;
        default:
            pass(step.time, false);
            m_reader->pollMetrics(m_now);
            m_reader->prepareCommit(m_now);
            release(m_now - Millisecond);
            m_builder.commit(m_now);
        }
    }

    void finish()
    {
        pass(0xffff, true);
        m_reader->close(m_now);
        release(Forever);
        m_tracks.requests.finish(m_now);
        m_tracks.timers.finish(m_tracks.idleZones, m_now);
        m_builder.finish(m_now);
    }

private:
    Arena& arena() { return m_reader->arena(); }
    dwell_arena& header() { return arena().header(); }

    static std::uint32_t positionOf(std::uint32_t thread, std::uint32_t block)
    {
        return (thread * BlocksOfThread + block) * DWELL_BLOCK_SIZE + sizeof(dwell_block);
    }

    // The second thread reads the cycle counter.
    std::uint64_t stampOf(std::uint32_t thread, std::uint64_t microseconds) const
    {
        return (thread == 0 ? std::uint64_t(m_start.time) : m_start.ticks) + microseconds * Microsecond;
    }

    void claim(std::uint32_t thread)
    {
        struct stat pids{};
        ::stat("/proc/self/ns/pid", &pids);
        dwell_slot& slot = header().slots[thread];
        m_heads[thread] = positionOf(thread, 2);
        slot = {.epoch = arena().epoch(),
                .uses_counter = thread,
                .head = m_heads[thread],
                .capacity = DWELL_MOST_DEPTH,
                .stack = positionOf(thread, 0),
                .state = (slot.state / DWELL_SLOT_PHASES + 1) * DWELL_SLOT_PHASES + DWELL_SLOT_LIVE,
                .entered = std::uint64_t(m_now),
                .pid_namespace = pids.st_ino,
                .pid = UnusedPid,
                .tid = UnusedPid + int(thread),
                .tail = m_heads[thread],
                .first_cell_block = positionOf(thread, 1)};
    }

    void write(std::uint32_t thread, const dwell_record& record, const Step& step)
    {
        std::uint32_t& head = m_heads[thread];
        // Blocks are left early, so that short inputs reach the next.
        if (head % DWELL_BLOCK_SIZE > 256) {
            const std::uint32_t block = dwell_block_at(head);
            const std::uint32_t next = positionOf(thread, (block % BlocksOfThread) ^ 1);
            arena().at<dwell_block>(block * DWELL_BLOCK_SIZE) = {std::exchange(head, next), next};
        }
        const std::uint32_t kind = record.tag % (1U << DWELL_DEPTH_SHIFT);
        const bool isAlone = kind == DWELL_KIND_ZONE || kind == DWELL_KIND_TAG || kind == DWELL_KIND_FRAME ||
                             kind == DWELL_KIND_IDLE;
        const auto [first, second] = step.extra;
        arena().at<dwell_record>(head) = record;
        if ((step.timeMask & 4) != 0)
            arena().at<dwell_record>(head).time = first;
        arena().at<dwell_extra>(head + sizeof record) = {
            (step.timeMask & 1) != 0 ? stampOf(thread, first) : first,
            (step.timeMask & 2) != 0 ? stampOf(thread, second) : second};
        header().slots[thread].head = head += sizeof record + (isAlone ? 0 : sizeof step.extra);
    }

    void scribble(const Step& step)
    {
        dwell_arena& shared = header();
        const std::array parts{bytesOf(&shared).first(offsetof(dwell_arena, more_padding)),
                               bytesOf(shared.slots, Threads + 1),
                               bytesOf(shared.nodes).first(64),
                               bytesOf(shared.node_places, 8),
                               bytesOf(shared.switches, 8),
                               bytesOf(shared.deadlines, 2),
                               bytesOf(shared.names, 64),
                               bytesOf(shared.commands, 2),
                               bytesOf(&arena().at<char>(0), positionOf(Threads, 0) - sizeof(dwell_block)),
                               bytesOf(m_journal->taken_slots),
                               bytesOf(m_journal->thread_slots).first(offsetof(dwell_journal_slot, idle)),
                               bytesOf(m_journal->pages, 2)};
        const std::span<char> part = parts[step.place % parts.size()];
        const std::span<char> rest = part.subspan(std::size_t{step.time} * 4 % part.size());
        std::memcpy(rest.data(), &step.extra, std::min<std::size_t>(rest.size(), 4 + step.number % 13));
        shared.node_changes += step.tag % 2;
        shared.deadline_changes += step.tag % 2;
    }

    void pass(Nanos microseconds, bool isLast)
    {
        m_now += 1 + microseconds * Microsecond;
        m_reader->readHeads(m_now, isLast);
        m_clock->follow({m_start.ticks + std::uint64_t(m_now - m_start.time), m_now});
        m_reader->drain(m_now);
        m_tracks.requests.release(std::min(m_now, m_reader->unreadSince()));
        for (const auto& [slot, writer] : m_journalReader.read())
            expect(writer.newlyLost >= 0, "the journal's loss is not negative");
    }

    void release(Nanos time)
    {
        for (auto& [key, series] : m_tracks.series)
            series.release(time);
        for (auto& [key, pool] : m_tracks.pools)
            pool.release(time);
    }

    CheckedSession m_session;
    SessionBuilder m_builder{m_session};
    ThreadDirectory m_directory{m_builder};
    ProbeTracks m_tracks{m_builder};
    SlotOwners m_owners{m_builder, m_directory};
    std::optional<TickClock> m_clock;
    std::optional<AirConfig> m_config;
    std::optional<ArenaReader> m_reader;
    dwell_journal* m_journal = static_cast<dwell_journal*>(
        ::mmap(nullptr, sizeof(dwell_journal), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    JournalReader m_journalReader{*m_journal};
    ClockReading m_start;
    Nanos m_now = 0;
    std::array<std::uint32_t, Threads> m_heads{};
};

std::uint32_t tagOf(dwell_kind kind, std::uint32_t depth = 0, std::uint32_t name = 1)
{
    return kind | depth << DWELL_DEPTH_SHIFT | name << DWELL_NAME_SHIFT;
}

// With a commit in the middle.
std::string ringSeed(std::vector<Step> steps)
{
    steps.insert(steps.begin() + std::ssize(steps) / 2, {Commit, 0, 100});
    const std::span<char> bytes = bytesOf(steps.data(), steps.size());
    return {bytes.begin(), bytes.end()};
}

} // namespace

bool readRing(std::string_view input)
{
    Rig rig;
    for (Step step; input.size() >= sizeof step; input.remove_prefix(sizeof step)) {
        input.copy(bytesOf(&step).data(), sizeof step);
        rig.take(step);
    }
    rig.finish();
    return true;
}

Inputs ringSeeds()
{
    constexpr std::uint64_t Site = std::uint64_t{1} << DWELL_NODE_SHIFT | std::uint64_t{2}
                                                                              << DWELL_ITEM_SHIFT;
    return {ringSeed({{Write, 1, 1, tagOf(DWELL_KIND_VALUE), 0, 0, {7}},
                      {Write, 1, 1, tagOf(DWELL_KIND_TAG)},
                      {Write, 1, 1, tagOf(DWELL_KIND_TEXT, 0, 0), 5, 0, {0x6f6c6c6568}},
                      {Write, 1, 2, tagOf(DWELL_KIND_ZONE, 1, 2), 900},
                      {Write, 1, 4, tagOf(DWELL_KIND_ABANDONED, 1), 0, 1, {5}},
                      {Write, 1, 1, tagOf(DWELL_KIND_LONG_ZONE), 0, 1, {9}},
                      {Open, 1, 20, tagOf(DWELL_KIND_ZONE)},
                      {Write, 1, 30, tagOf(DWELL_KIND_LOSS), 0, 1, {25, 3}},
                      {Write, 1, 40, tagOf(DWELL_KIND_ZONE, 1, 2), 900},
                      {Die, 1}}),
            ringSeed({{Write, 0, 1, tagOf(DWELL_KIND_FRAME)},
                      {Write, 0, 2, tagOf(DWELL_KIND_PLOT), 0, 0, {std::bit_cast<std::uint64_t>(2.5)}},
                      {Write, 0, 3, tagOf(DWELL_KIND_MESSAGE, 0, 0), 2, 0, {0x6968}},
                      {Write, 0, 4, tagOf(DWELL_KIND_IDLE)},
                      {Write, 0, 5, tagOf(DWELL_KIND_MEMORY), 0, 0, {4096, 64}},
                      {Write, 0, 6, tagOf(DWELL_KIND_MEMORY), 0, 0, {8192, 64}},
                      {Write, 1, 7, tagOf(DWELL_KIND_MEMORY, DWELL_MEMORY_FREED), 0, 0, {4096}},
                      {Write, 0, 8, tagOf(DWELL_KIND_IDLE, 1)},
                      {Write, 1, 9, tagOf(DWELL_KIND_FRAME)}}),
            ringSeed({{Write, 0, 1, tagOf(DWELL_KIND_REQUEST, DWELL_STAMP_BEGIN), 0, 0, {0, 7}},
                      {Write, 1, 2, tagOf(DWELL_KIND_REQUEST, DWELL_STAMP_STEP), 2, 0, {0, 7}},
                      {Write, 0, 3, tagOf(DWELL_KIND_REQUEST, 0, 2), 1, 0, {0, 7}},
                      {Write, 0, 4, tagOf(DWELL_KIND_TIMER), 0, 0, {1, DWELL_TIMER_STARTED}},
                      {Write, 0, 5, tagOf(DWELL_KIND_ZONE), 900},
                      {Write, 0, 4, tagOf(DWELL_KIND_TIMER), 2, 2, {1, 8}},
                      {Write, 1, 9, tagOf(DWELL_KIND_REQUEST, 1, 2), 3, 0, {0, 7}},
                      {Write, 0, 9, tagOf(DWELL_KIND_REQUEST, DWELL_STAMP_END), 0, 0, {0, 7}}}),
            ringSeed({{Scribble, 2, 0, 1, 4, 0, {1 | std::uint64_t{DWELL_DEFINED} << 32}},
                      {Scribble, 5, 0, 1, 12, 0, {1 | std::uint64_t{1} << 32, 1000}},
                      {Scribble, 9, 0, 0, 0, 0, {1}},
                      {Scribble, 10, 0, 0, 4, 0, {1 | std::uint64_t{1} << 32}},
                      {Scribble, 10, 8, 0, 4, 0, {1}},
                      {Scribble, 10, 14, 0, 0, 0, {1}},
                      {Scribble, 11, 0, 0, 4, 0, {2 | std::uint64_t{3} << 32}},
                      {Count, 0, 0, 0, 3, 0, {Site + 5, 40}},
                      {Command, 0, 5, DWELL_VERB_SWITCH + 8, DWELL_NODE_OFF},
                      {Command, 0, 6, DWELL_VERB_RESET},
                      {Write, 0, 0, tagOf(DWELL_KIND_METRIC), 0, 4, {Site + 3, 9}},
                      {Die, 0},
                      {Pass, 0, 10},
                      {Die, 0, 0, 0, 1}})};
}

} // namespace dwell::fuzz
