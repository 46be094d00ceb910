/* Gives each thread a slot. SPDX-License-Identifier: MIT */
#include "internal.h"
#include "sanitizers.h"

#include <dwell/dwell.h>

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

_Static_assert(sizeof(pthread_mutex_t) <= sizeof((struct dwell_slot*)0)->alive,
               "the mutex must fit its slot");

static struct dwell_slot no_slot = {.epoch = UINT32_MAX};
THREAD_LOCAL struct dwell_slot* dwell_own_slot = &no_slot;

/* How many more events go by before a thread that found no slot looks again. */
static THREAD_LOCAL uint32_t patience;

/* A dead thread's slot is the recorder's until that has read it, unless no recorder has any use for it. */
static int is_available(const struct dwell_slot* slot, uint32_t state)
{
    if (state % DWELL_SLOT_PHASES != DWELL_SLOT_LIVE)
        return state % DWELL_SLOT_PHASES == DWELL_SLOT_FREE;
    return dwell_slot_is_dead(slot) && PEEK(slot->epoch) != PEEK(dwell_shared->gate);
}

static struct dwell_slot* claim_slot(void)
{
    for (uint32_t index = 0; index < DWELL_SLOT_COUNT; ++index) {
        struct dwell_slot* slot = &dwell_shared->slots[index];
        uint32_t state = LOAD(slot->state);
        const uint32_t claimed = (state / DWELL_SLOT_PHASES + 1) * DWELL_SLOT_PHASES + DWELL_SLOT_CLAIMED;
        if (!is_available(slot, state) || !SWAP_IF(slot->state, state, claimed))
            continue;
        uint32_t used = PEEK(dwell_shared->slots_used);
        while (used <= index && !SWAP_IF(dwell_shared->slots_used, used, index + 1)) {
        }
        return slot;
    }
    return NULL;
}

static void hold_for_life(struct dwell_slot* slot)
{
    pthread_mutex_t* mutex = (pthread_mutex_t*)slot->alive;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    memset(slot->alive, 0, sizeof slot->alive);
    slot->futex = 0;
    /* Trying, rather than locking, keeps lock-order checkers from seeing an order. */
    if (pthread_mutex_init(mutex, &attributes) == 0 && pthread_mutex_trylock(mutex) == 0) {
        /* Each C library has its own place for the word, which now holds our tid. */
        while (slot->futex < 15 && slot->alive[slot->futex] != (uint32_t)slot->tid)
            ++slot->futex;
        pretend_unlocked(mutex);
    }
    pthread_mutexattr_destroy(&attributes);
}

static struct dwell_slot* own_slot(void)
{
    if (dwell_own_slot != &no_slot)
        return dwell_own_slot;
    if (patience > 0) {
        --patience;
        return NULL;
    }
    struct dwell_slot* slot = claim_slot();
    if (slot == NULL) {
        patience = 4096;
        return NULL;
    }

    /* Blocks that the slot still has stay with it. */
    const int saved_errno = errno;
    struct stat status;
    slot->epoch = no_slot.epoch;
    slot->pid_namespace = stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
    slot->pid = getpid();
    slot->parent_pid = getppid();
    slot->tid = (int32_t)syscall(SYS_gettid);
    slot->serial = (uint32_t)dwell_read_clock() * 2654435761U;
    slot->name[0] = 0;
    slot->name_version = 0;
    slot->capacity = 0;
    slot->limit = 0;
    hold_for_life(slot);
    STORE(slot->state, slot->state - DWELL_SLOT_CLAIMED + DWELL_SLOT_LIVE);
    errno = saved_errno;
    return dwell_own_slot = slot;
}

struct dwell_slot* dwell_join_recording(void)
{
    dwell_start();
    const uint32_t epoch = LOAD(*dwell_epoch);
    if (epoch == 0)
        return NULL;
    struct dwell_slot* slot = own_slot();
    if (slot != NULL && slot->epoch != epoch) {
        slot->uses_counter = DWELL_HAS_COUNTER && dwell_shared->use_counter;
        slot->depth = slot->hidden = 0;
        slot->has_table = slot->cell_count = 0;
        dwell_cells = &dwell_no_cells;
        slot->dropped = slot->too_deep = slot->losing_since = 0;
        slot->entered = dwell_read_clock();
        STORE(slot->epoch, epoch);
    }
    return slot;
}

void dwell_forget_slot_after_fork(void)
{
    dwell_own_slot = &no_slot;
    dwell_cells = &dwell_no_cells;
}

/* The slot keeps the name for any recorder that comes later. */
void dwell_thread_name(const char* text)
{
    struct dwell_slot* slot = dwell_join_recording();
    if (slot == NULL && dwell_shared != NULL)
        slot = own_slot();
    if (slot == NULL || text == NULL)
        return;
    const size_t length = strnlen(text, sizeof slot->name - 1);
    __atomic_add_fetch(&slot->name_version, 1, __ATOMIC_ACQ_REL);
    memcpy(slot->name, text, length);
    slot->name[length] = 0;
    __atomic_add_fetch(&slot->name_version, 1, __ATOMIC_RELEASE);
}
