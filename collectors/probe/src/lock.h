/* A lock for short stretches, for which 0 is unlocked. SPDX-License-Identifier: MIT */
#ifndef DWELL_LOCK_H
#define DWELL_LOCK_H

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A real-time thread that only spun would never let the holder run. Unlike nanosleep, this is no
 * cancellation point. */
static __attribute__((noinline, cold, unused)) void wait_for_lock(int* word)
{
    const int saved_errno = errno;
    for (unsigned tries = 1;
         __atomic_load_n(word, __ATOMIC_RELAXED) || __atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE); ++tries) {
        const long pause[2] = {0, 1000};
        if (tries > 2000)
            syscall(SYS_nanosleep, pause, NULL);
    }
    errno = saved_errno;
}

/* Readers lock too, so the word may be in something that they see as const. */
static inline void lock(const int* word)
{
    if (__atomic_exchange_n((int*)word, 1, __ATOMIC_ACQUIRE))
        wait_for_lock((int*)word);
}

static inline void unlock(const int* word)
{
    __atomic_store_n((int*)word, 0, __ATOMIC_RELEASE);
}

/* Two different ones, always in the same order. */
static inline void lock_both(const int* one, const int* other)
{
    lock(one < other ? one : other);
    lock(one < other ? other : one);
}

#endif
