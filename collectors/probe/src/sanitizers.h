/* Tells ThreadSanitizer, in a program that has it, what it cannot see. SPDX-License-Identifier: MIT */
#ifndef DWELL_SANITIZERS_H
#define DWELL_SANITIZERS_H

#include <stddef.h>

/* NOLINTBEGIN: the sanitizer's own names */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL void AnnotateBenignRaceSized(const char* file, int line, const volatile void* start, size_t size,
                                      const char* description);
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

/* For a mutex that only the kernel unlocks, when its thread ends. */
static inline void pretend_unlocked(void* mutex)
{
    if (__tsan_mutex_pre_unlock != NULL && __tsan_mutex_post_unlock != NULL) {
        __tsan_mutex_pre_unlock(mutex, 0);
        __tsan_mutex_post_unlock(mutex, 0);
    }
}

#endif
