/* The arena's names, nodes and switches, which probes and Dwell's own commands both add to. Nothing here
 * locks, or trusts what it reads. SPDX-License-Identifier: MIT */
#ifndef DWELL_REGISTRY_H
#define DWELL_REGISTRY_H

#include "../include/dwell/detail/config.h"
#include "layout.h"

#include <string.h>

#define DWELL_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define DWELL_PEEK(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define DWELL_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define DWELL_SWAP_IF(place, expected, value)                                                                \
    __atomic_compare_exchange_n(&(place), &(expected), value, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

static inline uint32_t dwell_hash_of(const char* text, size_t length)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (size_t index = 0; index < length; ++index)
        hash = (hash ^ (unsigned char)text[index]) * 16777619U;
    return hash;
}

static inline uint32_t dwell_store_name(struct dwell_arena* arena, const char* text, size_t length,
                                        uint32_t room)
{
    const uint32_t size = ((uint32_t)length / DWELL_NAME_UNIT + 1) * DWELL_NAME_UNIT;
    uint32_t used = DWELL_PEEK(arena->name_bytes_used);
    do {
        if (used > room - DWELL_NAME_UNIT - size)
            return DWELL_NO_ROOM_FOR_NAME;
    } while (!DWELL_SWAP_IF(arena->name_bytes_used, used, used + size));
    memcpy(arena->names + DWELL_NAME_UNIT + used, text, length);
    return used / DWELL_NAME_UNIT + 1;
}

/* A new name is refused once `room` bytes are in use. */
static inline uint32_t dwell_intern_within(struct dwell_arena* arena, const char* text, size_t length,
                                           uint32_t room)
{
    /* A fuller table would be slow. Past this, a name may be stored twice, which is harmless. */
    enum { MOST_PROBES = 64 };
    length = strnlen(text, length < DWELL_LONGEST_NAME ? length : (size_t)DWELL_LONGEST_NAME);
    const uint32_t hash = dwell_hash_of(text, length);

    uint32_t stored = 0;
    for (uint32_t probe = 0; probe < MOST_PROBES; ++probe) {
        uint32_t* bucket = &arena->name_buckets[(hash + probe) % DWELL_NAME_BUCKETS];
        uint32_t id = DWELL_LOAD(*bucket);
        if (id == 0) {
            stored = stored != 0 ? stored : dwell_store_name(arena, text, length, room);
            if (stored == DWELL_NO_ROOM_FOR_NAME || DWELL_SWAP_IF(*bucket, id, stored))
                return stored;
        }
        id %= DWELL_NO_ROOM_FOR_NAME;
        const size_t offset = (size_t)id * DWELL_NAME_UNIT;
        if (offset + length < DWELL_NAME_BYTES && memcmp(arena->names + offset, text, length) == 0 &&
            arena->names[offset + length] == 0)
            return id;
    }
    return stored != 0 ? stored : dwell_store_name(arena, text, length, room);
}

static inline uint32_t dwell_intern(struct dwell_arena* arena, const char* text, size_t length)
{
    return dwell_intern_within(arena, text, length, DWELL_NAME_BYTES);
}

static inline uint32_t dwell_next_metric_gate(struct dwell_arena* arena)
{
    return (__atomic_add_fetch(&arena->last_metric_gate, 1, __ATOMIC_ACQ_REL) %
                (1U << (DWELL_ITEM_SHIFT - 4)) +
            1) *
           8;
}

/* Sends each cell's next call through the slow path, which reads the switches. */
static inline void dwell_announce_switches(struct dwell_arena* arena)
{
    uint32_t gate = DWELL_LOAD(arena->metric_gate);
    while (gate != 0 && !DWELL_SWAP_IF(arena->metric_gate, gate, dwell_next_metric_gate(arena))) {
    }
}

static inline void dwell_log_command(struct dwell_arena* arena, enum dwell_verb verb, uint32_t name,
                                     uint32_t value, uint64_t time)
{
    const uint32_t before = __atomic_fetch_add(&arena->commands_given, 1, __ATOMIC_ACQ_REL);
    struct dwell_command* command = &arena->commands[before % DWELL_COMMAND_COUNT];
    command->time = time;
    command->verb = verb;
    command->name = name;
    command->value = value;
    DWELL_STORE(command->ticket, before + 1);
}

/* The name 0 stands for the master switch. The times logged lie within the pause, so that they come between
 * the last event before it and the first after it. */
static inline void dwell_set_switch(struct dwell_arena* arena, uint32_t name, uint8_t bits, int is_set)
{
    const uint64_t before = dwell_read_clock();
    const uint8_t after = is_set
                              ? __atomic_or_fetch(&arena->switches[name], bits, __ATOMIC_RELEASE)
                              : __atomic_and_fetch(&arena->switches[name], (uint8_t)~bits, __ATOMIC_RELEASE);
    dwell_announce_switches(arena);
    dwell_log_command(arena, DWELL_VERB_SWITCH, name, after, is_set ? dwell_read_clock() : before);
}

/* Returns 1 + the node's place, or 0 if it has none. */
static inline uint32_t dwell_find_node(struct dwell_arena* arena, uint32_t name)
{
    return DWELL_LOAD(arena->node_places[name]) % (DWELL_NODE_COUNT + 1U);
}

/* The same, but 0 only if there is no room. */
static inline uint32_t dwell_add_node(struct dwell_arena* arena, uint32_t name)
{
    if (name >= DWELL_NO_ROOM_FOR_NAME)
        return 0;
    if (dwell_find_node(arena, name) == 0 && DWELL_PEEK(arena->nodes_used) < DWELL_NODE_COUNT) {
        const uint32_t place = __atomic_fetch_add(&arena->nodes_used, 1, __ATOMIC_RELAXED);
        uint16_t none = 0;
        if (place < DWELL_NODE_COUNT && DWELL_SWAP_IF(arena->node_places[name], none, (uint16_t)(place + 1)))
            DWELL_STORE(arena->nodes[place].name, name);
    }
    return dwell_find_node(arena, name);
}

/* The first definition holds, so a file given to the recorder wins over one compiled in. The group may be 0.
 */
static inline int dwell_define_node_in(struct dwell_arena* arena, uint32_t name, uint32_t group,
                                       const int64_t* edges, uint32_t edge_count, int is_on)
{
    const uint32_t place = edge_count <= DWELL_MOST_EDGES ? dwell_add_node(arena, name) : 0;
    uint32_t undefined = DWELL_UNDEFINED;
    if (place == 0 || !DWELL_SWAP_IF(arena->nodes[place - 1].definition, undefined, DWELL_BEING_DEFINED))
        return place != 0;
    struct dwell_node* node = &arena->nodes[place - 1];
    node->group = group;
    for (uint32_t edge = 0; edge < edge_count; ++edge)
        node->edges[edge] = edges[edge];
    DWELL_STORE(node->edge_count, edge_count);
    if (!is_on)
        dwell_set_switch(arena, name, DWELL_NODE_OFF, 1);
    DWELL_STORE(node->definition, DWELL_DEFINED);
    __atomic_add_fetch(&arena->node_changes, 1, __ATOMIC_RELEASE);
    return 1;
}

/* The same, for the node at this position in a configuration. */
static inline void dwell_configure_node_in(struct dwell_arena* arena, const struct dwell_node_config* config,
                                           uint32_t position, const int64_t* edges)
{
    const uint32_t name = dwell_intern(arena, config->name, DWELL_LONGEST_NAME);
    const uint32_t place = dwell_add_node(arena, name);
    if (place == 0 || DWELL_LOAD(arena->nodes[place - 1].definition) != DWELL_UNDEFINED)
        return;
    struct dwell_node* node = &arena->nodes[place - 1];
    node->type = config->type;
    node->is_built = config->is_built;
    node->position = position;
    node->base = config->base;
    DWELL_STORE(node->sampling, config->sampling);
    if (config->sampling > 1)
        dwell_set_switch(arena, name, DWELL_NODE_SAMPLED, 1);
    dwell_define_node_in(arena, name, dwell_intern(arena, config->group, DWELL_LONGEST_NAME), edges,
                         config->edge_count, config->is_built && config->is_on ? 1 : 0);
}

/* 0 for underflow, then 1 for the first bucket, and so on. */
static inline uint32_t dwell_bucket_among(const int64_t* edges, uint32_t count, int64_t value)
{
    uint32_t bucket = 0;
    for (uint32_t edge = 0; edge < count; ++edge)
        bucket += edges[edge] <= value ? 1 : 0;
    return bucket;
}

/* A node without edges has only the bucket 0. */
static inline uint32_t dwell_bucket_of(struct dwell_arena* arena, uint32_t name, int64_t value)
{
    const uint32_t place = dwell_find_node(arena, name);
    if (place == 0)
        return 0;
    const struct dwell_node* node = &arena->nodes[place - 1];
    return dwell_bucket_among(node->edges, DWELL_LOAD(node->edge_count) % (DWELL_MOST_EDGES + 1U), value);
}

#endif
