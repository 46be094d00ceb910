/* Gives each name an id that all processes in the arena share. SPDX-License-Identifier: MIT */
#include "internal.h"

#include <dwell/dwell.h>

#include <string.h>

static uint32_t hash_of(const char* text, size_t length)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t index = 0; index < length; ++index)
        hash = (hash ^ (unsigned char)text[index]) * 16777619U;
    return hash;
}

static uint32_t store_name(struct dwell_arena* arena, const char* text, size_t length)
{
    const uint32_t size = ((uint32_t)length / DWELL_NAME_UNIT + 1) * DWELL_NAME_UNIT;
    uint32_t used = PEEK(arena->name_bytes_used);
    do {
        if (used > DWELL_NAME_BYTES - DWELL_NAME_UNIT - size)
            return DWELL_NO_ROOM_FOR_NAME;
    } while (!SWAP_IF(arena->name_bytes_used, used, used + size));
    memcpy(arena->names + DWELL_NAME_UNIT + used, text, length);
    return used / DWELL_NAME_UNIT + 1;
}

uint32_t dwell_name(const char* text)
{
    /* A fuller table would be slow. Past this, a name may be stored twice, which is harmless. */
    enum { MOST_PROBES = 64 };
    dwell_start();
    struct dwell_arena* arena = dwell_shared;
    if (arena == NULL)
        return DWELL_NO_ROOM_FOR_NAME;
    text = text != NULL ? text : "(null)";
    const size_t length = strnlen(text, DWELL_LONGEST_NAME);
    const uint32_t hash = hash_of(text, length);

    uint32_t stored = 0;
    for (uint32_t probe = 0; probe < MOST_PROBES; ++probe) {
        uint32_t* bucket = &arena->name_buckets[(hash + probe) % DWELL_NAME_BUCKETS];
        uint32_t id = LOAD(*bucket);
        if (id == 0) {
            stored = stored != 0 ? stored : store_name(arena, text, length);
            if (stored == DWELL_NO_ROOM_FOR_NAME || SWAP_IF(*bucket, id, stored))
                return stored;
        }
        const size_t offset = (size_t)(id % DWELL_NO_ROOM_FOR_NAME) * DWELL_NAME_UNIT;
        if (offset + length < DWELL_NAME_BYTES && memcmp(arena->names + offset, text, length) == 0 &&
            arena->names[offset + length] == 0)
            return id;
    }
    return stored != 0 ? stored : store_name(arena, text, length);
}
