// A pool of three threads with serial phases. It prints how long the others were idle in those.
// usage: pool sleep|spin|marks|nested [ROUNDS], where more rounds are shorter
#include "burn.h"

#include <dwell/dwell.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int ThreadCount = 3;

std::string_view mode;
int roundCount = 2;
std::atomic<int> started;
std::atomic<int> finished;
volatile std::uint64_t sink;

BURNER(burn)

void relax()
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

[[gnu::noinline]] void await(const std::atomic<int>& counter, int wanted)
{
    if (mode == "sleep") {
        for (int seen = counter; seen < wanted; seen = counter)
            counter.wait(seen);
    } else if (mode == "spin") {
        while (counter < wanted)
            relax();
    } else {
        // Nothing but the marks tells this from work.
        DWELL_IDLE_BEGIN();
        while (counter < wanted)
            burn(1);
        DWELL_IDLE_END();
    }
}

// Each of these zones lies between two calls, and is named for what the thread should be in it.
void nest()
{
    const auto be = [](const char* state) {
        DWELL_ZONE(state);
        burn(1);
    };
    DWELL_IDLE_END();
    be("working");
    DWELL_IDLE_BEGIN();
    be("idle");
    DWELL_IDLE_BEGIN();
    be("idle");
    DWELL_IDLE_END();
    be("idle");
    DWELL_IDLE_END();
    be("working");
    DWELL_IDLE_END();
    be("working");
    DWELL_IDLE_BEGIN();
    be("idle");
}

} // namespace

extern "C" [[gnu::noinline]] void assemble()
{
    burn(500 / roundCount);
    sink = 1;
}

extern "C" [[gnu::noinline]] void solve()
{
    burn(120 / roundCount);
    ++finished;
    finished.notify_all();
}

int main(int argc, char** argv)
{
    mode = argc > 1 ? argv[1] : "sleep";
    if (argc > 2)
        roundCount = std::stoi(argv[2]);
    if (mode == "nested") {
        nest();
        return 0;
    }
    std::vector<std::jthread> workers;
    while (workers.size() + 1 < ThreadCount) {
        workers.emplace_back([] {
            for (int round = 1; round <= roundCount; ++round) {
                ++finished;
                finished.notify_all();
                await(started, round);
                solve();
            }
        });
    }
    std::int64_t serial = 0;
    for (int round = 1; round <= roundCount; ++round) {
        await(finished, (round - 1) * ThreadCount + round * (ThreadCount - 1));
        const std::int64_t begin = readNanos(CLOCK_MONOTONIC);
        assemble();
        serial += readNanos(CLOCK_MONOTONIC) - begin;
        ++started;
        started.notify_all();
        solve();
    }
    std::printf("%lld\n", static_cast<long long>(serial) * (ThreadCount - 1));
}
