/* A hash table for subscriptions. Its memory comes from mmap, since a program's allocator may have metrics of
 * its own. SPDX-License-Identifier: MIT */
#ifndef DWELL_MAP_H
#define DWELL_MAP_H

#include <stddef.h>
#include <stdint.h>

/* Each entry starts with this. */
struct key {
    uint64_t site; /* 0 marks a free entry */
    uint64_t index;
    uint64_t thread;
    int64_t value;
};

/* All zeros is an empty one. */
struct map {
    char* entries;
    size_t entry_size;
    size_t capacity;
    size_t count;
};

static inline uint64_t hash_of_key(const struct key* key)
{
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    const uint64_t hash =
        (((key->site * odd + key->index) * odd + key->thread) * odd + (uint64_t)key->value) * odd;
    return hash ^ hash >> 32;
}

/* Null if that entry is free. */
static inline void* map_at(const struct map* map, size_t place)
{
    struct key* key = (void*)(map->entries + place * map->entry_size);
    return key->site != 0 ? key : NULL;
}

#pragma GCC visibility push(hidden)
void* dwell_map_find(const struct map* map, const struct key* key);
/* Finds the entry, or adds one of zeros. Null if there is no memory. */
void* dwell_map_add(struct map* map, const struct key* key, size_t entry_size);
/* A later entry may take its place. */
void dwell_map_remove(struct map* map, void* entry);
void dwell_map_clear(struct map* map);
/* Zeros, or null. */
void* dwell_take_pages(size_t size);
#pragma GCC visibility pop

#endif
