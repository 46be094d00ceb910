#include "core/analyses/blame/BlameTables.h"
#include "core/builders/SampleBuilder.h"
#include "core/builders/StackBuilder.h"
#include "storage/session/SessionReader.h"
#include "storage/writer/SessionWriter.h"
#include "tests/bench/Bench.h"
#include "tests/support/Users.h"

#include <random>

namespace dwell::bench {
namespace {

// Each thread works and sleeps for about 10 ms in turn, and is sampled at 1 kHz in one of 20,000 stacks.
void writePool(const std::string& path, int threadCount, std::int64_t sampleCount)
{
    SessionWriter writer{path, true};
    SessionBuilder session{writer};
    StackBuilder stacks;
    SampleBuilder samples{session, Source::Sampler};
    std::mt19937_64 random{1};
    std::vector<StackId> all{StackId::Empty};
    while (all.size() < 20'000) {
        const FunctionId function = stacks.function(ModuleId::None, "f" + std::to_string(random() % 2000));
        all.push_back(stacks.push(all[random() % all.size()], stacks.siteOf(ModuleId::None, function)));
    }
    session.addStacks(stacks.takeAdditions());
    const ProcessId process = session.addProcess({.pid = 1, .name = "pool"});
    for (int tid = 1; tid <= threadCount; ++tid) {
        const ThreadId thread = session.addThread({.process = process, .tid = tid});
        LaneWriter& running = session.lane(
            session.addTrack({.role = Role::Running, .source = Source::Switches, .thread = thread}));
        Nanos time = 0;
        for (std::int64_t left = sampleCount / threadCount; left > 0;) {
            const Nanos start = time += Nanos(random() % (20 * Millisecond));
            for (std::uint64_t burst = 1 + random() % 19; burst > 0 && left > 0; --burst, --left)
                samples.addSample(thread, time += Millisecond, all[random() % all.size()], Millisecond);
            running.append({start, time + 1});
        }
    }
    session.finish(0);
}

// With phases of 12 ms, against what the program timed itself.
void measureBlameError(const char* work, test::User user)
{
    if (!test::whyUnavailable(user).isEmpty())
        return;
    const test::UserFolder folder{user};
    const double truth = folder.record({"--", folder.target("pool"), "sleep", "40"}).output.toDouble();
    const double charged =
        test::rowWhere(test::reportRows(folder.session(), "idle"), "function", "assemble")["idle_ns"]
            .toDouble();
    report({.work = work, .unit = "%", .ours = 100 * std::abs(charged / truth - 1), .atMost = 10});
}

void benchBlame()
{
    measureBlameError("error of idle blame, with switch records", test::User::Ordinary);
    measureBlameError("the same with perf events refused", test::User::PerfRefused);
    const std::string path = scratchPath("pool.dwell");
    writePool(path, 256, 10'000'000);
    report({.work = "idle blame, 10 M samples on 256 threads",
            .unit = "s",
            .ours = secondsOf([&] { idleTable(*SessionReader{path}.snapshot(), {}, {}); }),
            .atMost = 2});
}

const int registeredBlame = registerBenchmark("blame", benchBlame);

} // namespace
} // namespace dwell::bench
