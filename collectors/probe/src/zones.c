/* Keeps each thread's stack of open zones. SPDX-License-Identifier: MIT */
#include "writer.h"

#include <dwell/detail/events.h>
#include <dwell/dwell.h>

#include <errno.h>
#include <stdio.h>

/* An open zone's number is its id, or 0: a serial number, then a hash of its place, then a bit that is set.
 */
enum { PLACE_BITS = 12, PLACE_MASK = (1 << PLACE_BITS) - 2, ID_OF_TOO_DEEP = 2 };

/* From this depth on, each new zone is checked against those that may have been forgotten. */
enum { SUSPICIOUS_DEPTH = 64 };

static inline struct dwell_record* open_zone(const struct dwell_slot* slot, uint32_t depth)
{
    return record_at(slot->stack + depth * RECORD);
}

static inline uint32_t push_zone(struct dwell_slot* slot, uint32_t name, uint32_t id, uint64_t time)
{
    const uint32_t depth = slot->depth;
    struct dwell_record* zone = open_zone(slot, depth);
    zone->tag = tag_of(DWELL_KIND_ZONE, depth - slot->hidden, name);
    zone->number = id;
    zone->time = time;
    STORE(slot->depth, depth + 1);
    return depth + 1;
}

static SLOW uint32_t begin_slowly(uint32_t name, uint32_t id)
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
            return push_zone(slot, name, id, now(slot));
        *open_zone(slot, slot->depth) = (struct dwell_record){0, 0, id};
        ++slot->hidden;
    }
    /* It is only counted, so that ends still match their beginnings. */
    STORE(slot->depth, slot->depth + 1);
    return slot->depth;
}

static inline int can_begin_quickly(const struct dwell_slot* slot, uint32_t name)
{
    return is_current(slot) && slot->depth < slot->capacity && slot->uses_counter &&
           (switches_of(name) & DWELL_ZONE_OFF) == 0;
}

uint32_t dwell_zone_begin(uint32_t name)
{
    struct dwell_slot* slot = dwell_own_slot;
    if (LIKELY(can_begin_quickly(slot, name)))
        return push_zone(slot, name, 0, dwell_read_counter());
    return begin_slowly(name, 0);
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

static inline uint32_t next_id(struct dwell_slot* slot, const void* place)
{
    const uint32_t hash = (uint32_t)(uintptr_t)place * 2654435761U >> (32 - PLACE_BITS);
    return ++slot->serial << PLACE_BITS | hash | 1;
}

/* A forgotten zone ends with the one around it. With none around it, the stack would fill up. */
static void abandon_repeats(struct dwell_slot* slot, uint32_t name, uint32_t id)
{
    enum { NEAR_THE_TOP = 8, TOO_MANY = 8 };
    uint32_t repeats = 0;
    uint32_t lowest = 0;
    for (uint32_t depth = slot->depth; depth > 0 && (repeats > 0 || slot->depth - depth < NEAR_THE_TOP);
         --depth) {
        const struct dwell_record* zone = open_zone(slot, depth - 1);
        if (zone->number != 0 && ((zone->number ^ id) & PLACE_MASK) == 0 &&
            (zone->tag == 0 || zone->tag >> DWELL_NAME_SHIFT == name)) {
            ++repeats;
            lowest = depth - 1;
        }
    }
    const uint64_t end = now(slot);
    while (repeats >= TOO_MANY && slot->depth > lowest)
        pop_zone(slot, end, DWELL_KIND_ABANDONED);
}

static SLOW uint32_t open_slowly(uint32_t name, const void* place)
{
    struct dwell_slot* slot = slot_for_event();
    if (slot == NULL)
        return 0;
    const uint32_t id = next_id(slot, place);
    if (place != NULL && slot->depth >= SUSPICIOUS_DEPTH && slot->depth <= slot->capacity)
        abandon_repeats(slot, name, id);
    const uint32_t depth = begin_slowly(name, id);
    return depth > slot->capacity ? ID_OF_TOO_DEEP : id;
}

uint32_t dwell_zone_open(uint32_t name, const void* place)
{
    struct dwell_slot* slot = dwell_own_slot;
    if (!LIKELY(can_begin_quickly(slot, name) && slot->depth < SUSPICIOUS_DEPTH))
        return open_slowly(name, place);
    const uint32_t id = next_id(slot, place);
    push_zone(slot, name, id, dwell_read_counter());
    return id;
}

/* 0 if no open zone has this id. */
static uint32_t token_of(const struct dwell_slot* slot, uint32_t id)
{
    if (!is_current(slot) || id == 0)
        return 0;
    if (id == ID_OF_TOO_DEEP)
        return slot->depth > slot->capacity ? slot->depth : 0;
    uint32_t token = slot->depth < slot->capacity ? slot->depth : slot->capacity;
    while (token > 0 && open_zone(slot, token - 1)->number != id)
        --token;
    return token;
}

void dwell_zone_close(uint32_t id)
{
    struct dwell_slot* slot = dwell_own_slot;
    const uint32_t depth = slot->depth;
    if (LIKELY(depth - 1 < slot->capacity && open_zone(slot, depth - 1)->number == id && id != 0))
        end_zone(slot, depth);
    else
        end_slowly(slot, token_of(slot, id));
}

/* Null unless the zone is being recorded. Annotations name their zone by its start, so losing the zone cannot
 * pass them on to the next. */
static inline struct dwell_record* recorded_zone(const struct dwell_slot* slot, uint32_t token)
{
    return is_current(slot) && token - 1 < slot->capacity && open_zone(slot, token - 1)->tag != 0
               ? open_zone(slot, token - 1)
               : NULL;
}

static inline uint32_t tag_about(const struct dwell_record* zone, enum dwell_kind kind, uint32_t name)
{
    return tag_of(kind, zone->tag % (1U << DWELL_NAME_SHIFT) >> DWELL_DEPTH_SHIFT, name);
}

static inline void set_value(struct dwell_slot* slot, uint32_t token, int64_t value)
{
    const struct dwell_record* zone = recorded_zone(slot, token);
    if (zone != NULL)
        write_with_extra(slot, zone->time, tag_about(zone, DWELL_KIND_VALUE, 0), (uint64_t)value);
}

void dwell_zone_value(int64_t value)
{
    set_value(dwell_own_slot, dwell_own_slot->depth, value);
}

void dwell_zone_set_value(uint32_t id, int64_t value)
{
    set_value(dwell_own_slot, token_of(dwell_own_slot, id), value);
}

void dwell_zone_tag(uint32_t name)
{
    struct dwell_slot* slot = dwell_own_slot;
    const struct dwell_record* zone = recorded_zone(slot, slot->depth);
    if (zone != NULL)
        write_record(slot, (struct dwell_record){zone->time, tag_about(zone, DWELL_KIND_TAG, name), 0}, NULL,
                     0);
}

void dwell_zone_add_text(uint32_t id, const char* text, size_t size)
{
    struct dwell_slot* slot = dwell_own_slot;
    const struct dwell_record* zone = recorded_zone(slot, token_of(slot, id));
    if (zone != NULL)
        dwell_write_text(slot, zone->time, tag_about(zone, DWELL_KIND_TEXT, 0), text, size);
}

/* A name that finds no room is kept as text. */
void dwell_zone_rename(uint32_t id, const char* text, size_t size)
{
    struct dwell_record* zone = recorded_zone(dwell_own_slot, token_of(dwell_own_slot, id));
    if (zone == NULL)
        return;
    const uint32_t name = dwell_passing_name(text, size);
    if (name != DWELL_NO_ROOM_FOR_NAME)
        STORE(zone->tag, tag_about(zone, DWELL_KIND_ZONE, name));
    else
        dwell_zone_add_text(id, text, size);
}

void dwell_zone_format(void (*use)(uint32_t, const char*, size_t), uint32_t id, const char* format,
                       va_list arguments)
{
    if (id == 0)
        return;
    char text[DWELL_LONGEST_MESSAGE + 1];
    const int saved_errno = errno;
    const int size = vsnprintf(text, sizeof text, format, arguments);
    errno = saved_errno;
    if (size >= 0)
        use(id, text, size < DWELL_LONGEST_MESSAGE ? (size_t)size : DWELL_LONGEST_MESSAGE);
}
