// The worked examples of AIR's behaviour, as AIR's users write them.
#include <air/Air.h>

#include <thread>

#include <sys/syscall.h>
#include <unistd.h>

void subscribe();
extern "C" void log_natively();

namespace {

// While it is set, this is the thread's time in nanoseconds.
thread_local long pretendedTime;

struct Startup {
    Startup() noexcept
    {
        airlog("Early", "base", 0, 1);
        airlog("Stopped", "base", 0, 1);
    }
} startup;

void logMetrics()
{
    for (const int step : {5, -7, 1})
        airlog("Balance", "base", 7, static_cast<uint64_t>(step));
    airlog("Balance", "base", 9, 0);
    airlog("Balance", "base", 11, 2);
    airlog("Disk", "read", 0, 512);
    airlog("Disk", "read", 0, 512);
    for (const unsigned depth : {1U, 2U, 6U})
        airlog("Depth", "base", 0, depth);
    airlog("Busy", "read", 0, 30);
    airlog("Busy", "write", 0, 10);
    for (const int value : {-21, -20, -1, 0, 19, 39, 40})
        airlog("Linear", "base", 0, static_cast<uint64_t>(value));
    for (const int value : {-9, -8, -3, -2, 0, 1, 2, 3, 26, 27})
        airlog("Across", "base", 0, static_cast<uint64_t>(value));
    for (const int value : {-16, -15, -8, -7, -2, -1})
        airlog("Negative", "base", 0, static_cast<uint64_t>(value));
    airlog("Removed", "base", 0, 1);
    airlog("Stopped", "base", 0, 1);
    for (int call = 0; call < 100000; ++call)
        airlog("Thinned", "base", 0, 4);
    for (int call = 0; call < 501; ++call)
        airlog("Early", "base", 0, 1);
}

void logTrips(uint64_t index, std::initializer_list<long> durations)
{
    for (const long duration : durations) {
        pretendedTime = 1000;
        airlog("Trip", "queued", index, 1);
        std::thread{[=] {
            pretendedTime = 1000 + duration;
            airlog("Trip", "issued", index, 1);
            airlog("Trip", "done", index, 1);
            pretendedTime = 0;
        }}.join();
    }
    pretendedTime = 0;
}

bool mayPretend;

} // namespace

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept // NOLINT(readability-inconsistent-*)
{
    if (pretendedTime == 0 || !mayPretend)
        return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
    *time = {pretendedTime / 1000000000, pretendedTime % 1000000000};
    return 0;
}

// With an argument, latencies are timed by a pretended clock.
int main(int argc, char**)
{
    mayPretend = argc > 1;
    air_initialize();
    air_activate();
    subscribe();
    logMetrics();
    log_natively();
    logTrips(0, {10, 20, 30, 40, 50, 60, 70, 400});
    logTrips(1, {10, 10, 10, 1000});
    // A skipped stage, and a key that begins twice.
    airlog("Trip", "queued", 2, 5);
    airlog("Trip", "queued", 2, 5);
    airlog("Trip", "done", 2, 5);
    air_deactivate();
    air_finalize();
}
