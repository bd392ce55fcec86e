/* Open addressing with linear probing. The capacity is a power of two, and at least a third of the
 * entries are empty, which is what ends a search. */
#include "runtime/support/map.h"

#include "runtime/support/diagnostic.h"

enum { FIRST_CAPACITY = 16 };

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    uint64_t hash = hash_combine(0, size);
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_combine(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *next++;
    return hash_combine(hash, word);
}

static void place(Map *map, MapEntry entry)
{
    uint32_t mask = map->capacity - 1;
    uint32_t slot = map_search(map, entry.key).slot;
    while (map->entries[slot & mask].value)
        slot++;
    map->entries[slot & mask] = entry;
}

static void grow(Arena *arena, Map *map)
{
    if (map->capacity > UINT32_MAX / 2)
        diagnostics_fail_out_of_memory(arena->diagnostics);
    Map grown = {.count = map->count,
                 .capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY};
    grown.entries = ARENA_NEW(arena, MapEntry, grown.capacity);
    for (uint32_t slot = 0; slot < map->capacity; slot++)
        if (map->entries[slot].value)
            place(&grown, map->entries[slot]);
    *map = grown;
}

void map_add(Arena *arena, Map *map, uint64_t key, uint32_t value)
{
    if (map->count >= map->capacity / 3 * 2)
        grow(arena, map);
    place(map, (MapEntry){.key = key, .value = value});
    map->count++;
}

void map_set(Arena *arena, Map *map, uint64_t key, uint32_t value)
{
    MapSearch search = map_search(map, key);
    if (map_next(&search))
        map->entries[(search.slot - 1) & (map->capacity - 1)].value = value;
    else
        map_add(arena, map, key, value);
}
