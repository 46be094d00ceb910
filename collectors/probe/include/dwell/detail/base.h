/* What the probe's headers share. It may change. SPDX-License-Identifier: MIT */
#ifndef DWELL_DETAIL_BASE_H
#define DWELL_DETAIL_BASE_H

#include <stdint.h>

#ifdef __cplusplus
#define DWELL_CAST_(type, value) static_cast<type>(value)
#define DWELL_KEY_(key) uint64_t((key)) /* a number or a pointer */
#define DWELL_POINTER_(type, pointer) (reinterpret_cast<type>(pointer))
#define DWELL_NULL_ nullptr
#else
#define DWELL_POINTER_(type, pointer) ((type)(pointer))
#define DWELL_NULL_ ((void*)0)
#define DWELL_CAST_(type, value) ((type)(value))
/* A pointer, which is of class 5, goes by way of an integer of its own size. */
#define DWELL_KEY_(key)                                                                                      \
    ((uint64_t)(__typeof__(__builtin_choose_expr(__builtin_classify_type(key) == 5, (uintptr_t)0,            \
                                                 (uint64_t)0)))(key))
#endif

#if __has_attribute(noplt)
#define DWELL_API_ __attribute__((visibility("default"), nothrow, noplt))
#else
#define DWELL_API_ __attribute__((visibility("default"), nothrow))
#endif

#define DWELL_INLINE_ static __inline__ __attribute__((always_inline, unused))

#ifdef __cplusplus
extern "C" {
#endif

/* Points to two words that are not 0 while a recorder or a subscriber listens. The second, for metrics, also
 * changes whenever something is switched on or off. */
__attribute__((visibility("default"))) extern const uint32_t* dwell_gate;

#ifdef __cplusplus
}
#endif

#endif
