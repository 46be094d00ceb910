#include "core/builders/ZoneBuilder.h"
#include "storage/writer/SessionWriter.h"
#include "tests/bench/Bench.h"

#include <filesystem>
#include <random>

namespace dwell::bench {
namespace {

constexpr int ThreadCount = 10;
constexpr int Depths = 5;

// Bursts of very different lengths, with idle gaps of very different lengths between them.
class BurstyThread {
public:
    BurstyThread(SessionBuilder& builder, ProcessId process, int number)
        : m_zones{builder, builder.addTrack({.role = Role::Zones,
                                             .thread = builder.addThread(
                                                 {.process = process,
                                                  .tid = 1000 + number,
                                                  .kernelName = "worker-" + std::to_string(number)})})},
          m_random{std::uint_fast32_t(number + 1)}
    {
        for (const char* name :
             {"request", "batch", "parse", "plan", "read", "write", "hash", "copy", "crc", "pack"})
            m_names.push_back(builder.intern(name));
    }

    Nanos now() const { return m_now; }
    std::int64_t zoneCount() const { return m_zoneCount; }

    void addBurst()
    {
        for (auto left = 1 + m_random() % (1U << m_random() % 10); left > 0; --left)
            addZone(0);
        m_now += 10 * Nanos(m_random() % (1U << (8 + m_random() % 14)));
    }

private:
    void addZone(int depth)
    {
        const Nanos start = m_now += 10 * Nanos(1 + m_random() % 4);
        const auto choice = m_random();
        if (depth + 1 < Depths) {
            for (int child = choice % 4 == 0 ? 2 : 1; child > 0; --child)
                addZone(depth + 1);
        }
        m_now += 10 * Nanos(2 + choice / 8 % 32) + (choice / 256 % 500'000 == 0 ? 3 * Millisecond : 0);
        m_zones.add(depth, start, m_now, m_names[std::size_t(depth) * 2 + choice / 4 % 2]);
        ++m_zoneCount;
    }

    ZoneBuilder m_zones;
    std::minstd_rand m_random;
    std::vector<NameId> m_names;
    Nanos m_now = 0;
    std::int64_t m_zoneCount = 0;
};

} // namespace

std::string burstySession(std::int64_t zoneCount)
{
    std::string path = scratchPath("bursty-" + std::to_string(zoneCount) + ".dwell");
    if (std::filesystem::exists(path))
        return path;
    SessionWriter writer{path, false};
    SessionBuilder builder{writer};
    builder.info().command = "bursty";
    const ProcessId process = builder.addProcess({.pid = 1000, .name = "bursty"});
    std::vector<BurstyThread> threads;
    threads.reserve(ThreadCount);
    for (int number = 0; number < ThreadCount; ++number)
        threads.emplace_back(builder, process, number);
    for (std::int64_t total = 0; total < zoneCount;) {
        BurstyThread& earliest = *std::ranges::min_element(threads, {}, &BurstyThread::now);
        total -= earliest.zoneCount();
        earliest.addBurst();
        total += earliest.zoneCount();
    }
    builder.finish(0);
    return path;
}

} // namespace dwell::bench
