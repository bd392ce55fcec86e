/* An array at least doubles when it grows, so what it leaves behind in its arena is never more
 * than it holds. */
#include "runtime/support/array.h"

#include "runtime/support/bits.h"
#include "runtime/support/diagnostic.h"

enum { FIRST_CAPACITY = 4 };

void *array_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t wanted,
                 size_t item_size)
{
    uint64_t doubled = *capacity ? 2 * (uint64_t)*capacity : FIRST_CAPACITY;
    uint64_t new_capacity = MAXIMUM(doubled, wanted);
    size_t size = 0;
    if (new_capacity > UINT32_MAX || __builtin_mul_overflow(new_capacity, item_size, &size))
        diagnostics_fail_out_of_memory(arena->diagnostics);

    void *grown = arena_allocate(arena, size);
    if (count)
        memcpy(grown, items, count * item_size);
    *capacity = (uint32_t)new_capacity;
    return grown;
}
