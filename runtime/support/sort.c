/* Merge sort, from the bottom up, with no branch that depends on a key. */
#include "runtime/support/sort.h"

#include "runtime/support/bits.h"

#include <string.h>

static void merge(const uint64_t *left, const uint64_t *middle, const uint64_t *end, uint64_t *out)
{
    const uint64_t *right = middle;
    while (left < middle && right < end) {
        bool is_right = *right < *left;
        *out++ = is_right ? *right : *left;
        right += is_right;
        left += !is_right;
    }
    while (left < middle)
        *out++ = *left++;
    while (right < end)
        *out++ = *right++;
}

void sort_keys(uint64_t *keys, size_t count, Arena *scratch)
{
    for (size_t i = 1; i < count; i += 2) {
        uint64_t first = keys[i - 1];
        uint64_t second = keys[i];
        keys[i - 1] = MINIMUM(first, second);
        keys[i] = MAXIMUM(first, second);
    }
    uint64_t *from = keys;
    uint64_t *to = arena_allocate(scratch, count * sizeof *keys);
    for (size_t run = 2; run < count; run *= 2) {
        for (size_t start = 0; start < count; start += 2 * run)
            merge(from + start, from + MINIMUM(start + run, count),
                  from + MINIMUM(start + 2 * run, count), to + start);
        uint64_t *merged = to;
        to = from;
        from = merged;
    }
    if (from != keys)
        memcpy(keys, from, count * sizeof *keys);
}
