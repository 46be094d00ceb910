// Work of a known length, under a name of the caller's choosing.
#ifndef DWELL_TEST_BURN_H
#define DWELL_TEST_BURN_H

#include <time.h>

static inline long long readNanos(clockid_t clock)
{
    struct timespec time = {0, 0};
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

// Defines a function that stays in user mode for about so many milliseconds, and returns the CPU time it
// took. It seldom reads its CPU clock: on a busy machine that ends its turn before a tick can fire its
// timers.
#define BURNER(name)                                                                                         \
    __attribute__((noinline)) long long name(int millis)                                                     \
    {                                                                                                        \
        const long long start = readNanos(CLOCK_THREAD_CPUTIME_ID);                                          \
        long long used = 0;                                                                                  \
        while (used < millis * 1000000LL) {                                                                  \
            const long long end = readNanos(CLOCK_MONOTONIC) + millis * 1000000LL - used;                    \
            while (readNanos(CLOCK_MONOTONIC) < end) {                                                       \
                for (volatile unsigned count = 0; count < 20000 + sizeof #name;)                             \
                    count = count + 1;                                                                       \
            }                                                                                                \
            used = readNanos(CLOCK_THREAD_CPUTIME_ID) - start;                                               \
        }                                                                                                    \
        return used;                                                                                         \
    }

#endif
