/* Tells ThreadSanitizer, in a program that has it, what it cannot see. SPDX-License-Identifier: MIT */
#ifndef DWELL_SANITIZERS_H
#define DWELL_SANITIZERS_H

#include <stddef.h>

/* NOLINTBEGIN: the sanitizer's own names */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL void AnnotateBenignRaceSized(const char* file, int line, const volatile void* start, size_t size,
                                      const char* description);
OPTIONAL void __tsan_mutex_pre_lock(void* mutex, unsigned flags);
OPTIONAL void __tsan_mutex_post_lock(void* mutex, unsigned flags, int levels);
OPTIONAL int __tsan_mutex_pre_unlock(void* mutex, unsigned flags);
OPTIONAL void __tsan_mutex_post_unlock(void* mutex, unsigned flags);
#undef OPTIONAL
/* NOLINTEND */

/* Slots and blocks pass from one thread to the next by way of the recorder, which is another process. */
static inline void excuse_races_in(void* start, size_t size)
{
    if (AnnotateBenignRaceSized != NULL)
        AnnotateBenignRaceSized("", 0, start, size, "memory shared with Dwell's recorder");
}

/* As in <sanitizer/tsan_interface.h>. */
enum { TSAN_TRY_LOCK = 1 << 4, TSAN_LOCK_LEVELS = 1 << 6, TSAN_UNLOCK_ALL_LEVELS = 1 << 7 };

static inline void announce_lock(void* mutex, int levels)
{
    __tsan_mutex_pre_lock(mutex, TSAN_TRY_LOCK);
    __tsan_mutex_post_lock(mutex, TSAN_TRY_LOCK | TSAN_LOCK_LEVELS, levels);
}

static inline int announce_unlock(void* mutex, unsigned flags)
{
    const int levels = __tsan_mutex_pre_unlock(mutex, flags);
    __tsan_mutex_post_unlock(mutex, 0);
    return levels;
}

/* For a mutex that only the kernel unlocks, when its thread ends. */
static inline void pretend_unlocked(void* mutex)
{
    if (__tsan_mutex_pre_lock == NULL)
        return;
    /* After a fork beside other threads, the sanitizer has not seen it being locked. */
    announce_lock(mutex, 1);
    if (announce_unlock(mutex, TSAN_UNLOCK_ALL_LEVELS) == 1)
        return;
    /* It has, and lists the mutex in the program's own reports until there are as many unlocks as locks. */
    announce_lock(mutex, 2);
    announce_unlock(mutex, 0);
    announce_unlock(mutex, 0);
}

#endif
