/* Writes records to a thread's chain of blocks. SPDX-License-Identifier: MIT */
#ifndef DWELL_WRITER_H
#define DWELL_WRITER_H

#include "internal.h"

#pragma GCC visibility push(hidden)
/* Like slot_for_event, when the thread's slot is not current. */
struct dwell_slot* dwell_slot_slowly(void);
void dwell_drop_event(struct dwell_slot* slot);
/* Moves to a new block. When there is none, the event is dropped and counted. */
int dwell_make_room(struct dwell_slot* slot, uint32_t size);
/* Writes a message or a zone's text, in as many pieces as it takes. */
void dwell_write_text(struct dwell_slot* slot, uint64_t time, uint32_t tag, const char* text, size_t size);
#pragma GCC visibility pop

enum { RECORD = sizeof(struct dwell_record) };

static inline struct dwell_record* record_at(uint32_t position)
{
    return (struct dwell_record*)(dwell_pool + position);
}

static inline struct dwell_block* block_of(uint32_t position)
{
    return (struct dwell_block*)record_at(dwell_block_at(position) * DWELL_BLOCK_SIZE);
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
    return slot->epoch == PEEK(*PEEK(dwell_epoch));
}

/* For an event that stands alone. Without a slot, it is counted as dropped. */
static inline struct dwell_slot* slot_for_event(void)
{
    return LIKELY(is_current(dwell_own_slot)) ? dwell_own_slot : dwell_slot_slowly();
}

static inline uint32_t switches_of(uint32_t name)
{
    return PEEK(dwell_shared->switches[name]) | PEEK(dwell_shared->switches[0]);
}

static inline void put(struct dwell_slot* slot, struct dwell_record record, const void* more, uint32_t size)
{
    const uint32_t head = slot->head;
    *record_at(head) = record;
    if (size > 0)
        memcpy(record_at(head + RECORD), more, size);
    STORE(slot->head, head + RECORD + (size + RECORD - 1) / RECORD * RECORD);
}

static inline void write_record(struct dwell_slot* slot, struct dwell_record record, const void* more,
                                uint32_t size)
{
    if (LIKELY(slot->head + RECORD + size <= slot->limit) || dwell_make_room(slot, RECORD + size))
        put(slot, record, more, size);
}

static inline void write_with_extra(struct dwell_slot* slot, uint64_t time, uint32_t tag, uint64_t number)
{
    const struct dwell_extra extra = {number, 0};
    write_record(slot, (struct dwell_record){time, tag, 0}, &extra, sizeof extra);
}

#endif
