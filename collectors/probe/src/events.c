/* Writes records. SPDX-License-Identifier: MIT */
#include "internal.h"

#include <dwell/dwell.h>

#include <string.h>

#define SLOW __attribute__((noinline, cold))

enum { RECORD = sizeof(struct dwell_record) };

static inline struct dwell_record* record_at(uint32_t position)
{
    return (struct dwell_record*)(void*)(dwell_pool + position);
}

static inline struct dwell_record* open_zone(const struct dwell_slot* slot, uint32_t depth)
{
    return record_at(slot->stack + depth * RECORD);
}

static inline uint32_t tag_of(enum dwell_kind kind, uint32_t depth, uint32_t name)
{
    return kind | depth << DWELL_DEPTH_SHIFT | name << DWELL_NAME_SHIFT;
}

static inline uint64_t now(const struct dwell_slot* slot)
{
    return LIKELY(slot->uses_counter) ? dwell_read_counter() : dwell_read_clock();
}

static inline int is_current(const struct dwell_slot* slot)
{
    return slot->epoch == PEEK(*PEEK(dwell_gate));
}

/* For an event that stands alone. Without a slot, it is counted as dropped. */
static struct dwell_slot* slot_for_event(void)
{
    if (LIKELY(is_current(dwell_own_slot)))
        return dwell_own_slot;
    struct dwell_slot* slot = dwell_join_recording();
    if (slot == NULL && PEEK(*dwell_gate) != 0)
        __atomic_add_fetch(&dwell_shared->dropped_without_slot, 1, __ATOMIC_RELAXED);
    return slot;
}

static void put(struct dwell_slot* slot, struct dwell_record record, const void* more, uint32_t size)
{
    const uint32_t head = slot->head;
    *record_at(head) = record;
    if (size > 0)
        memcpy(record_at(head + RECORD), more, size);
    STORE(slot->head, head + RECORD + (size + RECORD - 1) / RECORD * RECORD);
}

static void drop_event(struct dwell_slot* slot)
{
    if (slot->losing_since == 0)
        slot->losing_since = now(slot);
    slot->limit = 0;
    STORE(slot->dropped, slot->dropped + 1);
    if (slot->dropped % 65536 == 1)
        dwell_close_gate_if_orphaned();
}

/* Moves to a new block. When there is none, the event is dropped and counted. */
static SLOW int make_room(struct dwell_slot* slot, uint32_t size)
{
    const uint32_t head = slot->head;
    const uint32_t block_end = head != 0 ? (dwell_block_at(head) + 1) * DWELL_BLOCK_SIZE : 0;
    /* After a loss the block that was too full stays closed, so that the loss record comes first. */
    if (slot->losing_since == 0 && head + size <= block_end && dwell_reach(head)) {
        slot->limit = block_end;
        return 1;
    }
    const uint32_t fresh = head == 0 || dwell_reach(head) ? dwell_take_block() : 0;
    if (fresh == 0) {
        drop_event(slot);
        return 0;
    }
    if (head != 0)
        *(struct dwell_block*)(void*)record_at(block_end - DWELL_BLOCK_SIZE) =
            (struct dwell_block){head, fresh, 0};
    else
        slot->tail = fresh;
    STORE(slot->head, fresh);
    slot->limit = (dwell_block_at(fresh) + 1) * DWELL_BLOCK_SIZE;
    if (slot->losing_since != 0) {
        const struct dwell_extra loss = {slot->losing_since, slot->dropped};
        put(slot, (struct dwell_record){now(slot), DWELL_KIND_LOSS, 0}, &loss, sizeof loss);
        slot->losing_since = 0;
    }
    return 1;
}

static inline void write_record(struct dwell_slot* slot, struct dwell_record record, const void* more,
                                uint32_t size)
{
    if (LIKELY(slot->head + RECORD + size <= slot->limit) || make_room(slot, RECORD + size))
        put(slot, record, more, size);
}

static inline void write_with_extra(struct dwell_slot* slot, uint64_t time, uint32_t tag, uint64_t number)
{
    const struct dwell_extra extra = {number, 0};
    write_record(slot, (struct dwell_record){time, tag, 0}, &extra, sizeof extra);
}

static inline uint32_t push_zone(struct dwell_slot* slot, uint32_t name, uint64_t time)
{
    const uint32_t depth = slot->depth;
    struct dwell_record* zone = open_zone(slot, depth);
    zone->tag = tag_of(DWELL_KIND_ZONE, depth, name);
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
    if (slot->depth < slot->capacity)
        return push_zone(slot, name, now(slot));
    /* It is only counted, so that ends still match their beginnings. */
    STORE(slot->depth, slot->depth + 1);
    return slot->depth;
}

uint32_t dwell_zone_begin(uint32_t name)
{
    struct dwell_slot* slot = dwell_own_slot;
    if (LIKELY(is_current(slot) && slot->depth < slot->capacity && slot->uses_counter))
        return push_zone(slot, name, dwell_read_counter());
    return begin_slowly(name);
}

static void pop_zone(struct dwell_slot* slot, uint64_t end, enum dwell_kind kind)
{
    const uint32_t depth = slot->depth - 1;
    if (slot->capacity == 0) {
        drop_event(slot);
    } else if (depth >= slot->capacity) {
        STORE(slot->too_deep, slot->too_deep + 1);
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
               slot->uses_counter)) {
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
    return is_current(slot) && slot->depth - 1 < slot->capacity ? open_zone(slot, slot->depth - 1) : NULL;
}

void dwell_zone_value(int64_t value)
{
    struct dwell_slot* slot = dwell_own_slot;
    const struct dwell_record* zone = innermost_zone(slot);
    if (zone != NULL)
        write_with_extra(slot, zone->time, tag_of(DWELL_KIND_VALUE, slot->depth - 1, 0), (uint64_t)value);
}

void dwell_zone_tag(uint32_t name)
{
    struct dwell_slot* slot = dwell_own_slot;
    const struct dwell_record* zone = innermost_zone(slot);
    if (zone != NULL)
        write_record(slot,
                     (struct dwell_record){zone->time, tag_of(DWELL_KIND_TAG, slot->depth - 1, name), 0},
                     NULL, 0);
}

void dwell_frame(uint32_t name)
{
    struct dwell_slot* slot = slot_for_event();
    if (slot != NULL)
        write_record(slot, (struct dwell_record){now(slot), tag_of(DWELL_KIND_FRAME, 0, name), 0}, NULL, 0);
}

void dwell_plot(uint32_t name, double value)
{
    struct dwell_slot* slot = slot_for_event();
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (slot != NULL)
        write_with_extra(slot, now(slot), tag_of(DWELL_KIND_PLOT, 0, name), bits);
}

void dwell_message(const char* text)
{
    struct dwell_slot* slot = slot_for_event();
    const uint32_t size = text != NULL ? (uint32_t)strnlen(text, DWELL_LONGEST_MESSAGE) : 0;
    if (slot != NULL)
        write_record(slot, (struct dwell_record){now(slot), DWELL_KIND_MESSAGE, size}, text, size);
}
