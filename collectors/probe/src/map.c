/* Open addressing with linear probing. SPDX-License-Identifier: MIT */
#include "map.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

void* dwell_take_pages(size_t size)
{
    const int saved_errno = errno;
    void* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved_errno;
    return memory != MAP_FAILED ? memory : NULL;
}

/* The entry with this key, or the free one where it belongs. */
static struct key* home_of(const struct map* map, const struct key* key)
{
    for (size_t place = (size_t)hash_of_key(key);; ++place) {
        struct key* entry = (void*)(map->entries + (place & (map->capacity - 1)) * map->entry_size);
        if (entry->site == 0 || (entry->site == key->site && entry->index == key->index &&
                                 entry->thread == key->thread && entry->value == key->value))
            return entry;
    }
}

void* dwell_map_find(const struct map* map, const struct key* key)
{
    struct key* entry = map->count > 0 ? home_of(map, key) : NULL;
    return entry != NULL && entry->site != 0 ? entry : NULL;
}

static int grow(struct map* map, size_t entry_size)
{
    struct map larger = {NULL, entry_size, map->capacity > 0 ? map->capacity * 2 : 32, map->count};
    if (larger.capacity > SIZE_MAX / entry_size)
        return 0;
    larger.entries = dwell_take_pages(larger.capacity * entry_size);
    if (larger.entries == NULL)
        return 0;
    for (size_t place = 0; place < map->capacity; ++place) {
        const struct key* entry = map_at(map, place);
        if (entry != NULL)
            memcpy(home_of(&larger, entry), entry, entry_size);
    }
    dwell_map_clear(map);
    *map = larger;
    return 1;
}

void* dwell_map_add(struct map* map, const struct key* key, size_t entry_size)
{
    struct key* entry = dwell_map_find(map, key);
    if (entry != NULL || (map->count >= map->capacity / 2 && !grow(map, entry_size)))
        return entry;
    entry = home_of(map, key);
    *entry = *key;
    ++map->count;
    return entry;
}

void dwell_map_remove(struct map* map, void* entry)
{
    const size_t mask = map->capacity - 1;
    size_t hole = (size_t)((char*)entry - map->entries) / map->entry_size;
    /* Whatever had to step over the hole moves back into it. */
    for (size_t place = (hole + 1) & mask; map_at(map, place) != NULL; place = (place + 1) & mask) {
        if (((place - hash_of_key(map_at(map, place))) & mask) >= ((place - hole) & mask)) {
            memcpy(map->entries + hole * map->entry_size, map_at(map, place), map->entry_size);
            hole = place;
        }
    }
    memset(map->entries + hole * map->entry_size, 0, map->entry_size);
    --map->count;
}

void dwell_map_clear(struct map* map)
{
    if (map->entries != NULL)
        munmap(map->entries, map->capacity * map->entry_size);
    *map = (struct map){0};
}
