/* The functions that language bindings call in place of Tracy's macros. The probe exports them.
 * SPDX-License-Identifier: MIT */
#ifndef DWELL_TRACY_BINDINGS_H
#define DWELL_TRACY_BINDINGS_H

#include <dwell/detail/optional.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ___tracy_source_location_data {
    const char* name;
    const char* function;
    const char* file;
    uint32_t line;
    uint32_t color;
};

struct ___tracy_c_zone_context {
    uint32_t id;
    int32_t active;
};
typedef struct ___tracy_c_zone_context TracyCZoneCtx;

DWELL_INLINE_ TracyCZoneCtx dwell_tracy_context_(uint32_t id)
{
    const TracyCZoneCtx context = {id, id != 0};
    return context;
}

#define DWELL_NO_ZONE_ return dwell_tracy_context_(0)
DWELL_FUNCTION_(TracyCZoneCtx ___tracy_emit_zone_begin(const struct ___tracy_source_location_data* location,
                                                       int32_t active),
                DWELL_NO_ZONE_);
DWELL_FUNCTION_(TracyCZoneCtx ___tracy_emit_zone_begin_callstack(
                    const struct ___tracy_source_location_data* location, int32_t depth, int32_t active),
                DWELL_NO_ZONE_);
/* Some versions of these two end with a colour. */
DWELL_FUNCTION_(uint64_t ___tracy_alloc_srcloc(uint32_t line, const char* file, size_t file_size,
                                               const char* function, size_t function_size, ...),
                return 0);
DWELL_FUNCTION_(uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char* file, size_t file_size,
                                                    const char* function, size_t function_size,
                                                    const char* name, size_t name_size, ...),
                return 0);
DWELL_FUNCTION_(TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t location, int32_t active),
                DWELL_NO_ZONE_);
DWELL_FUNCTION_(TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t location, int32_t depth,
                                                                       int32_t active),
                DWELL_NO_ZONE_);
DWELL_FUNCTION_(void ___tracy_emit_zone_end(TracyCZoneCtx context), return);
DWELL_FUNCTION_(void ___tracy_emit_zone_text(TracyCZoneCtx context, const char* text, size_t size), return);
DWELL_FUNCTION_(void ___tracy_emit_zone_name(TracyCZoneCtx context, const char* text, size_t size), return);
DWELL_FUNCTION_(void ___tracy_emit_zone_value(TracyCZoneCtx context, uint64_t value), return);
DWELL_FUNCTION_(void ___tracy_emit_frame_mark(const char* name), return);
DWELL_FUNCTION_(void ___tracy_emit_plot(const char* name, double value), return);

/* The probe needs neither. */
DWELL_FUNCTION_(void ___tracy_startup_profiler(void), return);
DWELL_FUNCTION_(void ___tracy_shutdown_profiler(void), return);

#ifdef __cplusplus
}
#endif

#endif
