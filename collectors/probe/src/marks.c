/* Frames, plots, messages and the stamps of requests. SPDX-License-Identifier: MIT */
#include "tally.h"
#include "writer.h"

#include <dwell/dwell.h>

/* Null unless the event is wanted. */
static inline struct dwell_slot* slot_unless(uint32_t name, uint32_t off)
{
    struct dwell_slot* slot = slot_for_event();
    return LIKELY(slot != NULL && (switches_of(name) & off) == 0) ? slot : NULL;
}

void dwell_frame(uint32_t name)
{
    struct dwell_slot* slot = slot_unless(name, DWELL_MARKS_OFF);
    if (slot != NULL)
        write_record(slot, (struct dwell_record){now(slot), tag_of(DWELL_KIND_FRAME, 0, name), 0}, NULL, 0);
}

void dwell_plot(uint32_t name, double value)
{
    struct dwell_slot* slot = slot_unless(name, DWELL_MARKS_OFF);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (slot != NULL)
        write_with_extra(slot, now(slot), tag_of(DWELL_KIND_PLOT, 0, name), bits);
}

void dwell_message(const char* text)
{
    struct dwell_slot* slot = slot_unless(0, DWELL_MARKS_OFF);
    const uint32_t size = text != NULL ? (uint32_t)strnlen(text, DWELL_LONGEST_MESSAGE) : 0;
    if (slot != NULL)
        write_record(slot, (struct dwell_record){now(slot), DWELL_KIND_MESSAGE, size}, text, size);
}

static inline void stamp(uint32_t name, uint32_t stage, uint32_t step, uint64_t index, uint64_t key)
{
    struct dwell_slot* slot = slot_unless(name, DWELL_NODE_OFF);
    const struct dwell_extra extra = {index, key};
    if (slot != NULL)
        write_record(slot, (struct dwell_record){now(slot), tag_of(DWELL_KIND_REQUEST, stage, name), step},
                     &extra, sizeof extra);
    if (watched_node_of(name) != NULL)
        dwell_tally_stamp(name, stage, step, index, key);
}

void dwell_request_begin(uint32_t name, uint64_t index, uint64_t key)
{
    stamp(name, DWELL_STAMP_BEGIN, 0, index, key);
}

void dwell_request_step(uint32_t name, uint32_t step, uint64_t index, uint64_t key)
{
    stamp(name, DWELL_STAMP_STEP, step, index, key);
}

void dwell_request_end(uint32_t name, uint64_t index, uint64_t key)
{
    stamp(name, DWELL_STAMP_END, 0, index, key);
}

void dwell_request_stage(uint32_t name, uint32_t stage, uint32_t step, uint64_t index, uint64_t key)
{
    if (stage < DWELL_STAMP_BEGIN)
        stamp(name, stage, step, index, key);
}
