#include "core/analyses/misses/MissTables.h"
#include "core/builders/SampleBuilder.h"
#include "storage/session/SessionReader.h"
#include "storage/writer/SessionWriter.h"
#include "tests/bench/Bench.h"

#include <random>
#include <utility>

namespace dwell::bench {
namespace {

constexpr Nanos Period = 10 * Microsecond;
constexpr Deadline SlotDeadline{8 * Microsecond};
constexpr std::int64_t SlotCount = 10'000'000;
constexpr std::int64_t MissCount = 10'000;

// Each slot has nine zones inside it, and one in a hundred a sample. Every chunk of slots has a miss. In half
// of them a zone takes long, and in the others another thread has the CPU.
void writeSlots(const std::string& path, const Retention& retention)
{
    SessionWriter writer{path, true, retention};
    SessionBuilder builder{writer};
    const ProcessId process = builder.addProcess({});
    const ThreadId thread = builder.addThread({process});
    const TrackId track = builder.addTrack({.thread = thread});
    const auto laneOf = [&](Role role, ThreadId owner) {
        return &builder.lane(builder.addTrack({.role = role, .source = Source::Switches, .thread = owner}));
    };
    LaneWriter* running = laneOf(Role::Running, thread);
    LaneWriter* runnable = laneOf(Role::Runnable, thread);
    LaneWriter* hog = laneOf(Role::Running, builder.addThread({process}));
    SampleBuilder samples{builder, Source::Sampler};
    const NameId slot = builder.intern("slot");
    const NameId step = builder.intern("step");
    builder.setDeadline(slot, SlotDeadline);
    LaneWriter& outer = builder.lane(track, 0);
    LaneWriter& steps = builder.lane(track, 1);
    std::minstd_rand random{unsigned(path.size())};
    for (std::int64_t index = 0; index < SlotCount; ++index) {
        Nanos time = index * Period;
        Nanos runsSince = time;
        for (int place = 0; place < 9; ++place) {
            const bool isPlanted = place == 4 && index % (SlotCount / MissCount) == 500;
            const Nanos end = time + (isPlanted ? SlotDeadline.limit + 1 : 20 + Nanos(random() % 64));
            if (isPlanted && index / (SlotCount / MissCount) % 2 == 0) {
                running->append({.start = std::exchange(runsSince, end), .end = time, .value = 0});
                runnable->append({time, end});
                hog->append({.start = time, .end = end, .value = 0});
            }
            steps.append({std::exchange(time, end), end, step});
        }
        outer.append({index * Period, time, slot, NameId::None, time - index * Period});
        running->append({.start = runsSince, .end = time, .value = 0});
        if (index % 100 == 0)
            samples.addSample(thread, time - 1, StackId::Empty, Millisecond);
        if (index % 500'000 == 0)
            builder.commit(time);
    }
    builder.finish(0);
}

void benchDeadlines()
{
    const std::string path = scratchPath("slots.dwell");
    const double plain = secondsOf([&] { writeSlots(path, {}); });
    for (const std::optional<Nanos> period : {std::optional<Nanos>{}, {Period}}) {
        std::size_t found = 0;
        const double seconds = secondsOf([&] {
            found = missesTable(*SessionReader{path}.snapshot(),
                                {.deadline = Deadline{SlotDeadline.limit, period}}, {})
                        .rows.size();
        });
        report({.work = "explain " + std::to_string(found) + " misses in 100 M zones" +
                        (period ? ", periodic" : ""),
                .unit = "s",
                .ours = seconds,
                .atMost = 2});
    }
    report({.work = "store 100 M zones within 16 MiB",
            .unit = "s",
            .ours = secondsOf([&] { writeSlots(path, {.mostBytes = 16 << 20}); }),
            .referenceName = "no limit",
            .reference = plain});
}

[[maybe_unused]] const int deadlines = registerBenchmark("deadlines", benchDeadlines);

} // namespace
} // namespace dwell::bench
