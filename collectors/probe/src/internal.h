/* What the probe's source files share. SPDX-License-Identifier: MIT */
#ifndef DWELL_INTERNAL_H
#define DWELL_INTERNAL_H

#include "layout.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PEEK(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define SWAP_IF(place, expected, value)                                                                      \
    __atomic_compare_exchange_n(&(place), &(expected), value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
#define LIKELY(condition) __builtin_expect(condition, 1)

/* The default model calls a function for each access. Only glibc allows this one in a library that is
 * loaded late. */
#ifdef __GLIBC__
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#else
#define THREAD_LOCAL _Thread_local
#endif

#pragma GCC visibility push(hidden)

/* arena.c. The arena is null if the process cannot have one. */
extern struct dwell_arena* dwell_shared;
extern char* dwell_pool;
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

#pragma GCC visibility pop

#endif
