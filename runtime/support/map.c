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
    if (size < sizeof word) {
        for (; size; size--)
            word = word << 8 | *next++;
        return hash_combine(hash, word);
    }
    /* The last word may overlap the one before it. */
    const unsigned char *last = next + size - sizeof word;
    for (; next < last; next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_combine(hash, word);
    }
    memcpy(&word, last, sizeof word);
    return hash_combine(hash, word);
}

static inline void place(Map *map, MapEntry entry)
{
    uint32_t mask = map->capacity - 1;
    uint32_t slot = map_search(map, entry.key).slot;
    while (map->entries[slot & mask].value)
        slot++;
    map->entries[slot & mask] = entry;
}

static bool has_room(const Map *map, size_t count)
{
    return 3 * (uint64_t)count <= 2 * (uint64_t)map->capacity;
}

OUT_OF_LINE void map_reserve(Arena *arena, Map *map, size_t count)
{
    if (has_room(map, count))
        return;
    Map grown = {.count = map->count, .capacity = FIRST_CAPACITY};
    for (; !has_room(&grown, count); grown.capacity *= 2)
        if (grown.capacity > UINT32_MAX / 2)
            diagnostics_fail_out_of_memory(arena->diagnostics);
    grown.entries = ARENA_NEW(arena, MapEntry, grown.capacity);
    for (uint32_t slot = 0; slot < map->capacity; slot++)
        if (map->entries[slot].value)
            place(&grown, map->entries[slot]);
    *map = grown;
}

void map_add(Arena *arena, Map *map, uint64_t key, uint32_t value)
{
    if (!has_room(map, (size_t)map->count + 1))
        map_reserve(arena, map, (size_t)map->count + 1);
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
