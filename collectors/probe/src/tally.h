/* Adds up the calls to subscribed nodes, in memory of this process alone, until they are harvested.
 * SPDX-License-Identifier: MIT */
#ifndef DWELL_TALLY_H
#define DWELL_TALLY_H

#include "internal.h"
#include "map.h"

struct figures {
    uint64_t count;
    uint64_t sum; /* wraps around */
    double real_sum;
    int64_t min;
    int64_t max;
};

/* A request's site has its step, or 0 for the whole, in place of an item, and its thread is 0. The key's
 * value is the class: a size, a duration, the number of a bucket or the least value in a logarithmic one, or
 * -1 for a count's steps down. */
struct tally {
    struct key key;
    struct figures figures;
};

/* The class of an unmatched request, and of sizes that there was no room to tell apart. */
#define NO_CLASS INT64_MIN

/* The key has the site 1 and the thread's serial number. */
struct thread_note {
    struct key key;
    int32_t tid;
    char name[DWELL_THREAD_NAME_SIZE];
};

struct harvest {
    struct map tallies;
    struct map threads;
};

/* A node that has had a subscriber. It is never freed. */
struct watched_node {
    uint32_t subscribers;
    uint32_t lost; /* calls for which there was no memory; wraps around */
    /* As at the first call, since a recorder may bring other buckets. */
    uint32_t has_buckets;
    uint32_t base;
    uint32_t edge_count;
    int64_t edges[DWELL_MOST_EDGES];
};

enum { SHARD_COUNT = 64 };

#pragma GCC visibility push(hidden)
/* By name. Null until the first subscription. */
extern struct watched_node** dwell_watched;

void dwell_tally_metric(struct watched_node* node, uint64_t site, uint64_t index, int64_t value);
void dwell_tally_stamp(uint32_t name, uint32_t stage, uint32_t step, uint64_t index, uint64_t key);

/* One thread at a time may call these. The first returns null if there is no memory. */
struct watched_node* dwell_watch(uint32_t name);
void dwell_unwatch(uint32_t name);
/* The caller clears both maps. */
struct harvest dwell_harvest(size_t shard);
void dwell_forget_tallies_after_fork(void);
#pragma GCC visibility pop

/* Null unless it has a subscriber now. */
static inline struct watched_node* watched_node_of(uint32_t name)
{
    struct watched_node** nodes = LOAD(dwell_watched);
    struct watched_node* node = LIKELY(nodes == NULL) ? NULL : LOAD(nodes[name]);
    return node != NULL && PEEK(node->subscribers) > 0 ? node : NULL;
}

static inline uint32_t node_of_site(uint64_t site)
{
    return (uint32_t)(site >> DWELL_NODE_SHIFT);
}

static inline void add_figures(struct figures* to, const struct figures* more)
{
    if (more->count == 0)
        return;
    to->min = to->count == 0 || more->min < to->min ? more->min : to->min;
    to->max = to->count == 0 || more->max > to->max ? more->max : to->max;
    to->count += more->count;
    to->sum += more->sum;
    to->real_sum += more->real_sum;
}

/* The bits of a value's magnitude below its highest `kept`. */
static inline uint64_t low_bits_of(int64_t value, int kept)
{
    const uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    return UINT64_MAX >> __builtin_clzll(magnitude | 1) >> kept;
}

#endif
