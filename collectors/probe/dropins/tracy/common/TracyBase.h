/* What Dwell's stand-ins for Tracy's C and C++ headers share. SPDX-License-Identifier: MIT */
#ifndef DWELL_TRACY_BASE_H
#define DWELL_TRACY_BASE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif
#ifndef TracyConcat
#define TracyConcat(left, right) DWELL_TRACY_PASTE_(left, right)
#endif
#define DWELL_TRACY_PASTE_(left, right) left##right

#if defined(TRACY_ENABLE) && !defined(DWELL_DISABLE)
#define DWELL_TRACY_ON_

#include <dwell/detail/events.h>
#include <dwell/dwell.h>

/* Keeps what it is given only while Tracy's macros are on. */
#define DWELL_TRACY_(...) __VA_ARGS__
#define DWELL_TRACY_OR_(on, off) on

DWELL_INLINE_ const char* dwell_tracy_either_(const char* name, const char* fallback)
{
    return name ? name : fallback;
}

DWELL_INLINE_ uint32_t dwell_tracy_frames_(const char* name)
{
    return dwell_name(dwell_tracy_either_(name, "frame"));
}

DWELL_INLINE_ void dwell_tracy_configure_plot_(const char* name, int format)
{
    dwell_plot_unit(dwell_name(name), format == 1   ? DWELL_PLOT_BYTES
                                      : format == 2 ? DWELL_PLOT_PERCENT
                                                    : DWELL_PLOT_NUMBER);
}

__attribute__((format(printf, 3, 4), unused)) static __inline__ void
dwell_tracy_format_(void (*use)(uint32_t, const char*, size_t), uint32_t id, const char* format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    dwell_zone_format(use, id, format, arguments);
    va_end(arguments);
}

#else

#define DWELL_TRACY_(...)
#define DWELL_TRACY_OR_(on, off) off

#endif

static __inline__ __attribute__((unused)) void dwell_tracy_name_thread_(const char* name)
{
    prctl(PR_SET_NAME, name, 0UL, 0UL, 0UL);
    DWELL_TRACY_(dwell_thread_name(name);)
}

/* The rest are expressions, which both languages use. Each evaluates its arguments once, recorded or not. */

/* The id of a new zone, or 0. Its name is a constant, or null for the function's. */
#define DWELL_TRACY_OPEN_(name, color, active, place)                                                        \
    __extension__({                                                                                          \
        static uint32_t dwell_site_;                                                                         \
        (void)(color);                                                                                       \
        (active) && DWELL_RECORDING_                                                                         \
            ? dwell_zone_open(dwell_literal_(&dwell_site_, dwell_tracy_either_(name, TracyFunction)), place) \
            : 0U;                                                                                            \
    })

#define DWELL_TRACY_FRAME_(call, name) DWELL_IF_RECORDING_(call(dwell_tracy_frames_(name)), (void)(name))
#define DWELL_TRACY_PLOT_FORMAT_(name, format, ...)                                                          \
    DWELL_IF_RECORDING_(dwell_tracy_configure_plot_(name, DWELL_CAST_(int, format)), (void)(name),           \
                        (void)(format))
#define DWELL_TRACY_MESSAGE_(text, size, extra)                                                              \
    ((void)(extra), DWELL_IF_RECORDING_(dwell_sized_message(text, size), (void)(text), (void)(size)))
#define DWELL_TRACY_LITERAL_(text, extra) ((void)(extra), DWELL_MESSAGE(text))
/* As a pointer, a new block would draw a warning about reading what is uninitialised. */
#ifdef __cplusplus
#define DWELL_TRACY_ADDRESS_(address) uintptr_t((address))
#else
#define DWELL_TRACY_ADDRESS_(address) ((uintptr_t)(address))
#endif
#define DWELL_TRACY_ALLOC_(address, size)                                                                    \
    DWELL_IF_RECORDING_(dwell_memory_allocated(0, DWELL_TRACY_ADDRESS_(address), size), (void)(address),     \
                        (void)(size))
#define DWELL_TRACY_FREE_(address)                                                                           \
    DWELL_IF_RECORDING_(dwell_memory_freed(0, DWELL_TRACY_ADDRESS_(address)), (void)(address))
#define DWELL_TRACY_POOL_ALLOC_(address, size, pool)                                                         \
    DWELL_IF_RECORDING_(dwell_memory_allocated(DWELL_NAME_(pool), DWELL_TRACY_ADDRESS_(address), size),      \
                        (void)(address), (void)(size), (void)(pool))
#define DWELL_TRACY_POOL_FREE_(address, pool)                                                                \
    DWELL_IF_RECORDING_(dwell_memory_freed(DWELL_NAME_(pool), DWELL_TRACY_ADDRESS_(address)),                \
                        (void)(address), (void)(pool))
#define DWELL_TRACY_DISCARD_(pool)                                                                           \
    DWELL_IF_RECORDING_(dwell_memory_discarded(DWELL_NAME_(pool)), (void)(pool))
#define DWELL_TRACY_IMAGE_(image, width, height, offset, flip)                                               \
    ((void)(image), (void)(width), (void)(height), (void)(offset), (void)(flip))

#endif
