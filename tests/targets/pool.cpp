// A pool of three threads with serial phases. It prints how long the others were idle in those.
// usage: pool sleep|spin|marks|nested [ROUNDS], where more rounds are shorter
#include <dwell/dwell.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int ThreadCount = 3;
constexpr std::int64_t Millisecond = 1'000'000;

std::string_view mode;
int roundCount = 2;
std::atomic<int> started;
std::atomic<int> finished;
volatile std::uint64_t sink;

std::int64_t now(clockid_t clock)
{
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * Millisecond + time.tv_nsec;
}

[[gnu::noinline]] void burn(std::int64_t length)
{
    for (const std::int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + length;
         now(CLOCK_THREAD_CPUTIME_ID) < end;) {
        for (int step = 0; step < 100'000; ++step)
            sink = sink * 3 + 1;
    }
}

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
            burn(Millisecond / 10);
        DWELL_IDLE_END();
    }
}

// Each of these zones lies between two calls, and is named for what the thread should be in it.
void nest()
{
    const auto be = [](const char* state) {
        DWELL_ZONE(state);
        burn(Millisecond);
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
    burn(500 * Millisecond / roundCount);
    sink = 1;
}

extern "C" [[gnu::noinline]] void solve()
{
    burn(120 * Millisecond / roundCount);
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
        const std::int64_t begin = now(CLOCK_MONOTONIC);
        assemble();
        serial += now(CLOCK_MONOTONIC) - begin;
        ++started;
        started.notify_all();
        solve();
    }
    std::printf("%lld\n", static_cast<long long>(serial) * (ThreadCount - 1));
}
