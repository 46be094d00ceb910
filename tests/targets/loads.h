/* The loads of the benchmarks, in C and C++, so that Dwell and its peers run the same. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

static __thread uint64_t randomState = 88172645463325252U;

static inline double secondsOn(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline uint64_t readCounter(void)
{
    uint64_t ticks = 0;
#if defined(__x86_64__)
    ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

static inline uint64_t nextRandom(void)
{
    randomState ^= randomState << 13;
    randomState ^= randomState >> 7;
    return randomState ^= randomState << 17;
}

static inline void work(void)
{
    const uint64_t choice = nextRandom();
    for (uint64_t left = choice % 100000 == 0 ? 20000 : 4 + (choice >> 32) % 24; left > 0; --left)
        nextRandom();
    __asm__ volatile("" : : : "memory");
}

#define BRANCH(ZONE, name)                                                                                   \
    {                                                                                                        \
        ZONE(name);                                                                                          \
        {                                                                                                    \
            ZONE("first leaf");                                                                              \
            work();                                                                                          \
        }                                                                                                    \
        {                                                                                                    \
            ZONE("second leaf");                                                                             \
            work();                                                                                          \
        }                                                                                                    \
    }

/* One thread, six names, three depths, and about 20 ns of work for each zone. */
#define W1(ZONE, zones)                                                                                      \
    for (long round = 0; round < (zones) / 10; ++round) {                                                    \
        ZONE("round");                                                                                       \
        BRANCH(ZONE, "read")                                                                                 \
        BRANCH(ZONE, "compute")                                                                              \
        BRANCH(ZONE, "write")                                                                                \
    }

/* Prints the CPU nanoseconds of a call, and of two counter reads, for each round. The two alternate, so that
 * a drifting machine affects both. */
enum { CALLS_IN_A_ROUND = 100000 };
#define COST(rounds, call)                                                                                   \
    for (long round = 0; round < (rounds); ++round) {                                                        \
        const double start = secondsOn(CLOCK_THREAD_CPUTIME_ID);                                             \
        for (int index = 0; index < CALLS_IN_A_ROUND; ++index) {                                             \
            call;                                                                                            \
        }                                                                                                    \
        printCost(start);                                                                                    \
    }

static inline void printCost(double start)
{
    const double middle = secondsOn(CLOCK_THREAD_CPUTIME_ID);
    for (int index = 0; index < CALLS_IN_A_ROUND; ++index) {
        const uint64_t first = readCounter();
        __asm__ volatile("" : : "r"(readCounter() - first));
    }
    const double end = secondsOn(CLOCK_THREAD_CPUTIME_ID);
    printf("%.3f %.3f\n", (middle - start) * 1e9 / (double)CALLS_IN_A_ROUND,
           (end - middle) * 1e9 / (double)CALLS_IN_A_ROUND);
}

/* What metric calls are given. */
enum { INPUT_COUNT = 1024 };
struct Inputs {
    int64_t values[INPUT_COUNT];
    int64_t sizes[INPUT_COUNT];
};

static inline void makeInputs(struct Inputs* inputs)
{
    for (int index = 0; index < INPUT_COUNT; ++index) {
        inputs->values[index] = (int64_t)(nextRandom() % 1000);
        inputs->sizes[index] = 512 << nextRandom() % 4;
    }
}

/* Times each call after the first, in slots of `burst` calls and `pause` microseconds of other work. Prints
 * the nanoseconds at p99.99 and at worst, first of the calls and then of as many timings of nothing. */
#define WORST_CASE(slots, burst, pause, call)                                                                \
    do {                                                                                                     \
        static struct Tail ofCalls, ofNothing;                                                               \
        const double start = secondsOn(CLOCK_MONOTONIC);                                                     \
        const uint64_t firstTick = readCounter();                                                            \
        for (long slot = -1; slot < (slots); ++slot) {                                                       \
            for (long index = 0; index < (slot < 0 ? 1 : (burst)); ++index) {                                \
                const uint64_t before = readCounter();                                                       \
                {                                                                                            \
                    call;                                                                                    \
                }                                                                                            \
                const uint64_t between = readCounter();                                                      \
                const uint64_t after = readCounter();                                                        \
                addToTail(&ofCalls, slot < 0 ? 0 : between - before);                                        \
                addToTail(&ofNothing, after - between);                                                      \
            }                                                                                                \
            for (const double end = secondsOn(CLOCK_MONOTONIC) + (double)(pause) / 1e6;                      \
                 secondsOn(CLOCK_MONOTONIC) < end;)                                                          \
                work();                                                                                      \
        }                                                                                                    \
        const double nanosPerTick =                                                                          \
            (secondsOn(CLOCK_MONOTONIC) - start) * 1e9 / (double)(readCounter() - firstTick);                \
        printTail(&ofCalls, nanosPerTick);                                                                   \
        printTail(&ofNothing, nanosPerTick);                                                                 \
    } while (0)

enum { TAIL_TICKS = 1 << 18 };
struct Tail {
    uint64_t total;
    uint64_t longest;
    uint32_t counts[TAIL_TICKS];
};

static inline void addToTail(struct Tail* tail, uint64_t ticks)
{
    ++tail->total;
    ++tail->counts[ticks < TAIL_TICKS ? ticks : TAIL_TICKS - 1];
    tail->longest = ticks > tail->longest ? ticks : tail->longest;
}

static inline void printTail(const struct Tail* tail, double nanosPerTick)
{
    uint64_t ticks = TAIL_TICKS - 1;
    for (uint64_t above = tail->counts[ticks]; above <= tail->total / 10000; above += tail->counts[ticks])
        --ticks;
    printf("%.0f %.0f\n", (double)ticks * nanosPerTick, (double)tail->longest * nanosPerTick);
}

/* Every load ends with this: its seconds, CPU seconds and peak KiB. */
static inline void printUsage(double start)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.6f %.6f %ld\n", secondsOn(CLOCK_MONOTONIC) - start, secondsOn(CLOCK_PROCESS_CPUTIME_ID),
           usage.ru_maxrss);
}
