/* Adds metric calls up in cells, which the recorder polls. SPDX-License-Identifier: MIT */
#include "tally.h"
#include "writer.h"

#include <dwell/dwell.h>

enum {
    CELL = sizeof(struct dwell_cell),

    /* Past this many with one hash, writing the call as a record is quicker than looking further. */
    LONGEST_CHAIN = 16,
};

_Static_assert(sizeof(struct dwell_cell_table) <= DWELL_BLOCK_SIZE - sizeof(struct dwell_block),
               "the table must fit a block");

struct dwell_cell_table dwell_no_cells;
THREAD_LOCAL struct dwell_cell_table* dwell_cells = &dwell_no_cells;

/* Blocks stay with the slot from one recording to the next. */
static int have_block(uint32_t* position)
{
    if (*position != 0)
        return dwell_reach(*position);
    const uint32_t fresh = dwell_take_block();
    if (fresh != 0)
        block_of(fresh)->next = 0;
    STORE(*position, fresh);
    return fresh != 0;
}

static int have_table(struct dwell_slot* slot)
{
    if (!slot->has_table && have_block(&slot->table_block)) {
        dwell_cells = memset(dwell_pool + slot->table_block, 0, sizeof *dwell_cells);
        slot->has_table = 1;
    }
    return slot->has_table != 0;
}

/* Returns 0 if there is no room. */
static uint32_t next_cell(struct dwell_slot* slot)
{
    if (slot->cell_count == DWELL_MOST_CELLS)
        return 0;
    if (slot->cell_count > 0 && (slot->last_cell + CELL) % DWELL_BLOCK_SIZE != 0)
        return slot->last_cell += CELL;
    uint32_t* link = slot->cell_count == 0 ? &slot->first_cell_block : &block_of(slot->last_cell)->next;
    if (!have_block(link))
        return 0;
    return slot->last_cell = dwell_block_at(*link) * DWELL_BLOCK_SIZE + CELL;
}

/* Null if there is no room. The cell moves to the front of its chain. */
static struct dwell_cell* find_cell(struct dwell_slot* slot, uint64_t site, uint64_t index, int64_t value)
{
    const uint32_t size_class = dwell_size_class_(site % 8, value);
    const uint32_t likeness = size_class | dwell_bucket_of(dwell_shared, node_of_site(site), value) << 16;
    int32_t* chain = dwell_chain_(dwell_cells, site, index, size_class);
    int32_t* link = chain;
    for (int length = 0; *link != 0; link = &dwell_cell_at_(dwell_cells, *link)->next) {
        const struct dwell_cell* cell = dwell_cell_at_(dwell_cells, *link);
        if (cell->site == site && cell->index == index && cell->likeness == likeness)
            break;
        if (++length == LONGEST_CHAIN)
            return NULL;
    }
    int32_t offset = *link;
    if (offset != 0) {
        *link = dwell_cell_at_(dwell_cells, offset)->next;
    } else {
        const uint32_t position = next_cell(slot);
        if (position == 0)
            return NULL;
        offset = (int32_t)(((int64_t)position - slot->table_block) / 8);
        *dwell_cell_at_(dwell_cells, offset) = (struct dwell_cell){
            .index = index, .min = value, .max = value, .site = site, .likeness = likeness};
        STORE(slot->cell_count, slot->cell_count + 1);
    }
    struct dwell_cell* cell = dwell_cell_at_(dwell_cells, offset);
    cell->next = *chain;
    *chain = offset;
    return cell;
}

/* At random, since every n-th call could fall in step with a pattern in the program. */
static int is_sampled(uint32_t node)
{
    static THREAD_LOCAL uint64_t state;
    const uint32_t place = dwell_find_node(dwell_shared, node);
    const uint32_t own = place != 0 ? PEEK(dwell_shared->nodes[place - 1].sampling) : 0;
    const uint32_t ratio = own != 0 ? own : PEEK(dwell_shared->sampling);
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 32) * ratio >> 32 == 0;
}

static __attribute__((noinline)) void add_through_slot(uint64_t site, uint64_t index, int64_t value)
{
    struct dwell_slot* slot = slot_for_event();
    const uint32_t node = node_of_site(site);
    struct watched_node* watched = watched_node_of(node);
    if (slot == NULL && watched == NULL)
        return;
    /* The gate first: a switch that changes after this also changes the gate. */
    const uint32_t gate = LOAD(dwell_shared->metric_gate);
    const uint32_t switches = switches_of(node);
    const int is_thinned = (switches & DWELL_NODE_SAMPLED) != 0 && site % 8 == DWELL_TYPE_QUEUE;
    if ((switches & DWELL_NODE_OFF) != 0 || (is_thinned && !is_sampled(node)))
        return;
    if (watched != NULL)
        dwell_tally_metric(watched, site, index, value);
    if (slot == NULL)
        return;

    struct dwell_cell* cell = have_table(slot) ? find_cell(slot, site, index, value) : NULL;
    if (cell == NULL) {
        const struct dwell_extra extra = {index, (uint64_t)value};
        write_record(slot, (struct dwell_record){site, DWELL_KIND_METRIC, 0}, &extra, sizeof extra);
        return;
    }
    cell->check = is_thinned ? 0 : site + gate;
    if (value < PEEK(cell->min))
        STORE(cell->min, value);
    if (value > PEEK(cell->max))
        STORE(cell->max, value);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    dwell_add_to_cell_(cell, value);
}

/* Where a bucket's edge cuts through a size class, two cells share a chain and take turns. */
void dwell_metric_slowly(uint64_t site, uint64_t index, int64_t value)
{
    const enum dwell_metric_type type = site % 8;
    const struct dwell_cell* first = dwell_first_cell_(type, site, index, value);
    if (type != DWELL_TYPE_HISTOGRAM || first->check == 0 ||
        !dwell_try_cell_(dwell_cell_at_(dwell_cells, first->next), dwell_metric_gate(), type, site, index,
                         value))
        add_through_slot(site, index, value);
}
