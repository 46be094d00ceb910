/* Calls for the drop-in headers. They may change. SPDX-License-Identifier: MIT
 *
 * Text has a size and needs no terminator. It is copied at once. */
#ifndef DWELL_DETAIL_EVENTS_H
#define DWELL_DETAIL_EVENTS_H

#include "base.h"

#include <stdarg.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The gate is also open while the program subscribes to its own figures. This tells the two apart. */
DWELL_API_ int dwell_has_recorder(void);

/* For names that are made at run time. They get only part of the room for names, and leave the rest to
 * literals. */
DWELL_API_ uint32_t dwell_passing_name(const char* text, size_t size);

/* Zones with an id, which is 0 if the zone is not recorded. An id that is not open on the calling thread is
 * ignored. Where the caller may forget to close the zone, `place` is the address of its stack frame:
 * the same zone piling up in one place was forgotten. */
DWELL_API_ uint32_t dwell_zone_open(uint32_t name, const void* place);
DWELL_API_ void dwell_zone_close(uint32_t id);
DWELL_API_ void dwell_zone_set_value(uint32_t id, int64_t value);
DWELL_API_ void dwell_zone_rename(uint32_t id, const char* text, size_t size);
DWELL_API_ void dwell_zone_add_text(uint32_t id, const char* text, size_t size);
/* Gives the formatted text to one of the two above. */
DWELL_API_ void dwell_zone_format(void (*use)(uint32_t, const char*, size_t), uint32_t id, const char* format,
                                  va_list arguments) __attribute__((format(printf, 3, 0)));

/* Frames with gaps between them. */
DWELL_API_ void dwell_frame_start(uint32_t name);
DWELL_API_ void dwell_frame_end(uint32_t name);

DWELL_API_ void dwell_sized_message(const char* text, size_t size);

enum dwell_plot_unit { DWELL_PLOT_NUMBER, DWELL_PLOT_BYTES, DWELL_PLOT_PERCENT };
DWELL_API_ void dwell_plot_unit(uint32_t name, enum dwell_plot_unit unit);

/* Call these after allocating and before freeing. The pool is a name, or 0. */
DWELL_API_ void dwell_memory_allocated(uint32_t pool, uintptr_t address, size_t size);
DWELL_API_ void dwell_memory_freed(uint32_t pool, uintptr_t address);
DWELL_API_ void dwell_memory_discarded(uint32_t pool);

/* Each acquisition of a lock is a request, with a step for the wait and one for the hold. */
enum dwell_lock_event {
    DWELL_LOCK_WAITING,
    DWELL_LOCK_ACQUIRED,
    DWELL_LOCK_TAKEN_AT_ONCE,
    DWELL_LOCK_RELEASED
};
DWELL_API_ void dwell_lock_event(uint32_t name, const volatile void* lock, enum dwell_lock_event event,
                                 int is_shared);

#ifdef __cplusplus
}
#endif

#endif
