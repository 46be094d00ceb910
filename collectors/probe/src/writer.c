/* The slow paths of writing a record. SPDX-License-Identifier: MIT */
#include "writer.h"

SLOW struct dwell_slot* dwell_slot_slowly(void)
{
    struct dwell_slot* slot = dwell_join_recording();
    if (slot == NULL && PEEK(*dwell_epoch) != 0)
        __atomic_add_fetch(&dwell_shared->dropped_without_slot, 1, __ATOMIC_RELAXED);
    return slot;
}

void dwell_drop_event(struct dwell_slot* slot)
{
    if (slot->losing_since == 0)
        slot->losing_since = now(slot);
    slot->limit = 0;
    STORE(slot->dropped, slot->dropped + 1);
    if (slot->dropped % 65536 == 1)
        dwell_close_gate_if_orphaned();
}

/* A program that writes a block every few milliseconds finds everything that changing blocks needs out of the
 * caches. So the limit first stands this far before the end, and passing it fetches those lines. */
enum { WARNING = 8 * RECORD };

SLOW int dwell_make_room(struct dwell_slot* slot, uint32_t size)
{
    const uint32_t head = slot->head;
    const uint32_t block_end = head != 0 ? (dwell_block_at(head) + 1) * DWELL_BLOCK_SIZE : 0;
    /* After a loss the block that was too full stays closed, so that the loss record comes first. */
    if (slot->losing_since == 0 && head + size <= block_end && dwell_reach(head)) {
        __builtin_prefetch(block_of(block_end), 1);
        __builtin_prefetch(&dwell_shared->pool_is_empty);
        __builtin_prefetch(dwell_shared->blocks_taken, 1);
        slot->limit = block_end;
        return 1;
    }
    const uint32_t fresh = head == 0 || dwell_reach(head) ? dwell_take_block() : 0;
    if (fresh == 0) {
        dwell_drop_event(slot);
        return 0;
    }
    if (head != 0)
        *block_of(head) = (struct dwell_block){head, fresh, 0};
    else
        slot->tail = fresh;
    STORE(slot->head, fresh);
    slot->limit = (dwell_block_at(fresh) + 1) * DWELL_BLOCK_SIZE - WARNING;
    if (slot->losing_since != 0) {
        const struct dwell_extra loss = {slot->losing_since, slot->dropped};
        put(slot, (struct dwell_record){now(slot), DWELL_KIND_LOSS, 0}, &loss, sizeof loss);
        slot->losing_since = 0;
    }
    return 1;
}

void dwell_write_text(struct dwell_slot* slot, uint64_t time, uint32_t tag, const char* text, size_t size)
{
    uint32_t left = text == NULL ? 0 : size < DWELL_LONGEST_TEXT ? (uint32_t)size : DWELL_LONGEST_TEXT;
    for (uint32_t index = 0;; ++index, text += DWELL_LONGEST_MESSAGE) {
        const uint32_t piece = left < DWELL_LONGEST_MESSAGE ? left : DWELL_LONGEST_MESSAGE;
        left -= piece;
        const uint32_t place = index * 2 + (left > 0 ? 1 : 0);
        write_record(slot, (struct dwell_record){time, tag | place << DWELL_NAME_SHIFT, piece}, text, piece);
        if (left == 0)
            return;
    }
}
