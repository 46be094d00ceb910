/* SPDX-License-Identifier: MIT */
#define TRACY_ENABLE 1
#include "../dropins/tracy/tracy/TracyC.h"

TracyCZoneCtx ___tracy_emit_zone_begin(const struct ___tracy_source_location_data* location, int32_t active)
{
    if (!active || !DWELL_RECORDING_)
        return dwell_tracy_context_(0);
    return ___tracy_emit_zone_begin_alloc(dwell_name(dwell_tracy_either_(location->name, location->function)),
                                          1);
}

TracyCZoneCtx ___tracy_emit_zone_begin_callstack(const struct ___tracy_source_location_data* location,
                                                 int32_t depth, int32_t active)
{
    (void)depth;
    return ___tracy_emit_zone_begin(location, active);
}

/* A location is the id of its name. */
uint64_t ___tracy_alloc_srcloc(uint32_t line, const char* file, size_t file_size, const char* function,
                               size_t function_size, ...)
{
    return ___tracy_alloc_srcloc_name(line, file, file_size, function, function_size, NULL, 0);
}

uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char* file, size_t file_size, const char* function,
                                    size_t function_size, const char* name, size_t name_size, ...)
{
    (void)line, (void)file, (void)file_size;
    if (!dwell_has_recorder())
        return 0;
    return name_size > 0 ? dwell_passing_name(name, name_size) : dwell_passing_name(function, function_size);
}

TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t location, int32_t active)
{
    return dwell_tracy_context_(active && location != 0 ? dwell_zone_open((uint32_t)location, NULL) : 0);
}

TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t location, int32_t depth, int32_t active)
{
    (void)depth;
    return ___tracy_emit_zone_begin_alloc(location, active);
}

void ___tracy_emit_zone_end(TracyCZoneCtx context)
{
    TracyCZoneEnd(context);
}

void ___tracy_emit_zone_text(TracyCZoneCtx context, const char* text, size_t size)
{
    TracyCZoneText(context, text, size);
}

void ___tracy_emit_zone_name(TracyCZoneCtx context, const char* text, size_t size)
{
    TracyCZoneName(context, text, size);
}

void ___tracy_emit_zone_value(TracyCZoneCtx context, uint64_t value)
{
    TracyCZoneValue(context, value);
}

void ___tracy_emit_frame_mark(const char* name)
{
    TracyCFrameMarkNamed(name);
}

void ___tracy_emit_plot(const char* name, double value)
{
    TracyCPlot(name, value);
}

void ___tracy_startup_profiler(void) {}

void ___tracy_shutdown_profiler(void) {}
