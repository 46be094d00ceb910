/* Dwell's probe, for C11 and C++. SPDX-License-Identifier: MIT
 *
 * No set-up is needed. Without a recorder a macro costs one branch and does not evaluate its arguments.
 * Define DWELL_DISABLE to compile everything out. None of this may be used in a signal handler.
 *
 *   DWELL_ZONE("decode");            times the rest of the scope
 *   DWELL_ZONE_BEGIN("decode");      the same, until the matching
 *   DWELL_ZONE_END();
 *   DWELL_ZONE_VALUE(bytes);         gives the innermost zone an integer
 *   DWELL_ZONE_TAG("DL");            tags the innermost zone and the zones inside it
 *   DWELL_FRAME("slot");             ends one iteration and starts the next
 *   DWELL_PLOT("backlog", 17.0);     a point of a series
 *   DWELL_MESSAGE(text);             marks a moment; the text is copied
 *   DWELL_THREAD_NAME(text);         names the calling thread, recorded or not
 */
#ifndef DWELL_DWELL_H
#define DWELL_DWELL_H

#include <stdint.h>

#ifdef DWELL_DISABLE

/* The arguments still count as used. */
#define DWELL_IGNORE_(argument) ((void)(0 && ((void)(argument), 0)))
#define DWELL_ZONE(name) DWELL_IGNORE_(name)
#define DWELL_ZONE_BEGIN(name) DWELL_IGNORE_(name)
#define DWELL_ZONE_END() ((void)0)
#define DWELL_ZONE_VALUE(value) DWELL_IGNORE_(value)
#define DWELL_ZONE_TAG(tag) DWELL_IGNORE_(tag)
#define DWELL_FRAME(name) DWELL_IGNORE_(name)
#define DWELL_PLOT(name, value) (DWELL_IGNORE_(name), DWELL_IGNORE_(value))
#define DWELL_MESSAGE(text) DWELL_IGNORE_(text)
#define DWELL_THREAD_NAME(text) DWELL_IGNORE_(text)

#else

#define DWELL_ZONE(name)                                                                                     \
    __attribute__((cleanup(dwell_leave_scope_), unused)) const uint32_t DWELL_JOIN_(                         \
        dwell_zone_, __COUNTER__) = DWELL_RECORDING_ ? dwell_zone_begin(DWELL_NAME_(name)) : 0
#define DWELL_ZONE_BEGIN(name) DWELL_IF_RECORDING_(dwell_zone_begin(DWELL_NAME_(name)))
#define DWELL_ZONE_END() DWELL_IF_RECORDING_(dwell_zone_end())
#define DWELL_ZONE_VALUE(value) DWELL_IF_RECORDING_(dwell_zone_value(DWELL_CAST_(int64_t, value)))
#define DWELL_ZONE_TAG(tag) DWELL_IF_RECORDING_(dwell_zone_tag(DWELL_NAME_(tag)))
#define DWELL_FRAME(name) DWELL_IF_RECORDING_(dwell_frame(DWELL_NAME_(name)))
#define DWELL_PLOT(name, value) DWELL_IF_RECORDING_(dwell_plot(DWELL_NAME_(name), DWELL_CAST_(double, value)))
#define DWELL_MESSAGE(text) DWELL_IF_RECORDING_(dwell_message(text))
#define DWELL_THREAD_NAME(text) dwell_thread_name(text)

/* The rest is how the macros work, and may change. */

#ifdef __cplusplus
#define DWELL_CAST_(type, value) static_cast<type>(value)
extern "C" {
#else
#define DWELL_CAST_(type, value) ((type)(value))
#endif

#if __has_attribute(noplt)
#define DWELL_API_ __attribute__((visibility("default"), nothrow, noplt))
#else
#define DWELL_API_ __attribute__((visibility("default"), nothrow))
#endif

/* Points to a word that is not 0 while a recorder listens. */
__attribute__((visibility("default"))) extern const uint32_t* dwell_gate;

DWELL_API_ uint32_t dwell_name(const char* text);
/* Returns a token for dwell_zone_leave. */
DWELL_API_ uint32_t dwell_zone_begin(uint32_t name);
DWELL_API_ void dwell_zone_leave(uint32_t token);
DWELL_API_ void dwell_zone_end(void);
DWELL_API_ void dwell_zone_value(int64_t value);
DWELL_API_ void dwell_zone_tag(uint32_t name);
DWELL_API_ void dwell_frame(uint32_t name);
DWELL_API_ void dwell_plot(uint32_t name, double value);
DWELL_API_ void dwell_message(const char* text);
DWELL_API_ void dwell_thread_name(const char* text);

static __inline__ __attribute__((always_inline, unused)) void dwell_leave_scope_(const uint32_t* token)
{
    if (__builtin_expect(*token != 0, 0))
        dwell_zone_leave(*token);
}

static __inline__ __attribute__((always_inline, unused)) uint32_t dwell_literal_(uint32_t* known,
                                                                                 const char* text)
{
    uint32_t name = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (__builtin_expect(name == 0, 0)) {
        name = dwell_name(text);
        __atomic_store_n(known, name, __ATOMIC_RELAXED);
    }
    return name;
}

#ifdef __cplusplus
}
#endif

#define DWELL_PASTE_(left, right) left##right
#define DWELL_JOIN_(left, right) DWELL_PASTE_(left, right)
#define DWELL_RECORDING_                                                                                     \
    __builtin_expect(__atomic_load_n(__atomic_load_n(&dwell_gate, __ATOMIC_RELAXED), __ATOMIC_RELAXED) != 0, \
                     0)
#define DWELL_IF_RECORDING_(call) (DWELL_RECORDING_ ? DWELL_CAST_(void, call) : DWELL_CAST_(void, 0))

/* A literal is looked up once. Any other expression may change, so it is looked up on every call. */
#define DWELL_NAME_(name)                                                                                    \
    __extension__({                                                                                          \
        static uint32_t dwell_known_;                                                                        \
        (#name)[0] == '"' ? dwell_literal_(&dwell_known_, name) : dwell_name(name);                          \
    })

#endif /* DWELL_DISABLE */
#endif /* DWELL_DWELL_H */
