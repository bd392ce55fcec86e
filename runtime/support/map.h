/* The hash map, from 64-bit keys to non-zero 32-bit values. Zero is an empty one.
 *
 * A key that fits is used as it is, with map_get and map_set. For a larger key, store its hash
 * with map_add, and compare the candidates that map_next yields. */
#ifndef ISEL_SUPPORT_MAP_H
#define ISEL_SUPPORT_MAP_H

#include "runtime/support/arena.h"

#include <stdint.h>

typedef struct MapEntry {
    uint64_t key;
    uint32_t value;
} MapEntry;

typedef struct Map {
    MapEntry *entries;
    uint32_t count;
    uint32_t capacity;
} Map;

typedef struct MapSearch {
    const Map *map;
    uint64_t key;
    uint32_t slot;
} MapSearch;

/* Every bit of the word bears on the top bits of this. */
static inline uint64_t hash_spread(uint64_t word)
{
    return word * UINT64_C(0x9e3779b97f4a7c15);
}

static inline uint64_t hash_combine(uint64_t hash, uint64_t word)
{
    hash = hash_spread(hash ^ word);
    return hash ^ (hash >> 32);
}

uint64_t hash_bytes(const void *bytes, size_t size);

static inline MapSearch map_search(const Map *map, uint64_t key)
{
    return (MapSearch){
        .map = map, .key = key, .slot = (uint32_t)(hash_spread(key ^ key >> 32) >> 32)};
}

/* The next value stored under the key, or 0. The map must not change during a search. */
static inline uint32_t map_next(MapSearch *search)
{
    const Map *map = search->map;
    if (!map->capacity)
        return 0;
    for (;;) {
        const MapEntry *entry = &map->entries[search->slot++ & (map->capacity - 1)];
        if (!entry->value || entry->key == search->key)
            return entry->value;
    }
}

static inline uint32_t map_get(const Map *map, uint64_t key)
{
    MapSearch search = map_search(map, key);
    return map_next(&search);
}

/* Makes room for `count` entries in all. */
void map_reserve(Arena *arena, Map *map, size_t count);
void map_set(Arena *arena, Map *map, uint64_t key, uint32_t value);
void map_add(Arena *arena, Map *map, uint64_t key, uint32_t value);

#endif
