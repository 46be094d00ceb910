/* Keeps each thread's stack of open zones. SPDX-License-Identifier: MIT */
#include "writer.h"

#include <dwell/dwell.h>

static inline struct dwell_record* open_zone(const struct dwell_slot* slot, uint32_t depth)
{
    return record_at(slot->stack + depth * RECORD);
}

static inline uint32_t push_zone(struct dwell_slot* slot, uint32_t name, uint64_t time)
{
    const uint32_t depth = slot->depth;
    struct dwell_record* zone = open_zone(slot, depth);
    zone->tag = tag_of(DWELL_KIND_ZONE, depth - slot->hidden, name);
    zone->time = time;
    STORE(slot->depth, depth + 1);
    return depth + 1;
}

static SLOW uint32_t begin_slowly(uint32_t name)
{
    struct dwell_slot* slot = slot_for_event();
    if (slot == NULL)
        return 0;
    if (slot->capacity == 0 && slot->depth == 0) {
        if (slot->stack == 0)
            slot->stack = dwell_take_block();
        if (slot->stack != 0 && dwell_reach(slot->stack))
            STORE(slot->capacity, DWELL_MOST_DEPTH);
    }
    if (slot->depth < slot->capacity) {
        if ((switches_of(name) & DWELL_ZONE_OFF) == 0)
            return push_zone(slot, name, now(slot));
        open_zone(slot, slot->depth)->tag = 0;
        ++slot->hidden;
    }
    /* It is only counted, so that ends still match their beginnings. */
    STORE(slot->depth, slot->depth + 1);
    return slot->depth;
}

uint32_t dwell_zone_begin(uint32_t name)
{
    struct dwell_slot* slot = dwell_own_slot;
    if (LIKELY(is_current(slot) && slot->depth < slot->capacity && slot->uses_counter &&
               (switches_of(name) & DWELL_ZONE_OFF) == 0))
        return push_zone(slot, name, dwell_read_counter());
    return begin_slowly(name);
}

static void pop_zone(struct dwell_slot* slot, uint64_t end, enum dwell_kind kind)
{
    const uint32_t depth = slot->depth - 1;
    if (slot->capacity == 0) {
        dwell_drop_event(slot);
    } else if (depth >= slot->capacity) {
        STORE(slot->too_deep, slot->too_deep + 1);
    } else if (open_zone(slot, depth)->tag == 0) {
        --slot->hidden;
    } else {
        const struct dwell_record zone = *open_zone(slot, depth);
        if (kind == DWELL_KIND_LONG_ZONE && end - zone.time <= UINT32_MAX)
            write_record(slot, (struct dwell_record){zone.time, zone.tag, (uint32_t)(end - zone.time)}, NULL,
                         0);
        else
            write_with_extra(slot, zone.time, zone.tag - DWELL_KIND_ZONE + kind, end);
    }
    STORE(slot->depth, depth);
}

/* The token is the depth inside the zone. Anything deeper was begun and never ended. */
static SLOW void end_slowly(struct dwell_slot* slot, uint32_t token)
{
    if (!is_current(slot) || token == 0 || token > slot->depth)
        return;
    const uint64_t end = now(slot);
    while (slot->depth > token)
        pop_zone(slot, end, DWELL_KIND_ABANDONED);
    pop_zone(slot, end, DWELL_KIND_LONG_ZONE);
}

/* The record is published before the zone leaves the stack, so a kill in between loses nothing. */
static inline void end_zone(struct dwell_slot* slot, uint32_t token)
{
    const uint32_t head = slot->head;
    if (LIKELY(is_current(slot) && token == slot->depth && token - 1 < slot->capacity && head < slot->limit &&
               slot->uses_counter && open_zone(slot, token - 1)->tag != 0)) {
        const struct dwell_record* zone = open_zone(slot, token - 1);
        struct dwell_record* record = record_at(head);
        record->time = zone->time;
        record->tag = zone->tag;
        const uint64_t duration = dwell_read_counter() - zone->time;
        if (LIKELY(duration <= UINT32_MAX)) {
            record->number = (uint32_t)duration;
            STORE(slot->head, head + RECORD);
            STORE(slot->depth, token - 1);
            return;
        }
    }
    end_slowly(slot, token);
}

void dwell_zone_leave(uint32_t token)
{
    end_zone(dwell_own_slot, token);
}

void dwell_zone_end(void)
{
    end_zone(dwell_own_slot, dwell_own_slot->depth);
}

/* Annotations name their zone by its start, so losing the zone cannot pass them on to the next. */
static inline const struct dwell_record* innermost_zone(const struct dwell_slot* slot)
{
    const uint32_t top = slot->depth - 1;
    return is_current(slot) && top < slot->capacity && open_zone(slot, top)->tag != 0 ? open_zone(slot, top)
                                                                                      : NULL;
}

void dwell_zone_value(int64_t value)
{
    struct dwell_slot* slot = dwell_own_slot;
    const struct dwell_record* zone = innermost_zone(slot);
    if (zone != NULL)
        write_with_extra(slot, zone->time, tag_of(DWELL_KIND_VALUE, slot->depth - 1 - slot->hidden, 0),
                         (uint64_t)value);
}

void dwell_zone_tag(uint32_t name)
{
    struct dwell_slot* slot = dwell_own_slot;
    const struct dwell_record* zone = innermost_zone(slot);
    if (zone != NULL)
        write_record(slot,
                     (struct dwell_record){zone->time,
                                           tag_of(DWELL_KIND_TAG, slot->depth - 1 - slot->hidden, name), 0},
                     NULL, 0);
}
