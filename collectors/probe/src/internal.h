/* What the probe's source files share. SPDX-License-Identifier: MIT */
#ifndef DWELL_INTERNAL_H
#define DWELL_INTERNAL_H

#include "registry.h"

#define LOAD DWELL_LOAD
#define PEEK DWELL_PEEK
#define STORE DWELL_STORE
#define SWAP_IF DWELL_SWAP_IF
#define SLOW __attribute__((noinline, cold))
#define LIKELY(condition) __builtin_expect(condition, 1)

#define THREAD_LOCAL DWELL_THREAD_LOCAL_

#pragma GCC visibility push(hidden)

/* arena.c. The arena is null if the process cannot have one. */
extern struct dwell_arena* dwell_shared;
extern char* dwell_pool;
/* The arena's gate, or a stand-in until there is one. */
extern const uint32_t* dwell_epoch;
void dwell_start(void);
/* Makes the block with this position usable, and says whether it could. */
int dwell_reach(uint32_t position);
/* Returns the position after the block's first record, or 0 if there is none to be had. */
uint32_t dwell_take_block(void);
void dwell_close_gate_if_orphaned(void);

/* threads.c. A thread without a slot points to one whose epoch no gate ever has. */
extern THREAD_LOCAL struct dwell_slot* dwell_own_slot;
/* The thread's slot, ready for the recording in progress. Null if there is no recording or no slot. */
struct dwell_slot* dwell_join_recording(void);
void dwell_forget_slot_after_fork(void);

/* metrics.c. What dwell_cells points to until the thread has a table. */
extern struct dwell_cell_table dwell_no_cells;

#pragma GCC visibility pop

#endif
