/* The growable array. Zero is an empty one; its items move when it grows. */
#ifndef ISEL_SUPPORT_ARRAY_H
#define ISEL_SUPPORT_ARRAY_H

#include "runtime/support/arena.h"

#include <stdint.h>

#define ARRAY(Type)        \
    struct {               \
        Type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

typedef ARRAY(uint32_t) IndexArray;

/* Storage for at least `wanted` items, of which the first `count` are those of `items`. */
void *array_grow(Arena *arena, const void *items, uint32_t count, uint32_t *capacity, size_t wanted,
                 size_t item_size);

#define ARRAY_RESERVE(arena, array, wanted)                                                        \
    ((wanted) > (array)->capacity                                                                  \
         ? (void)((array)->items = array_grow(arena, (array)->items, (array)->count,               \
                                              &(array)->capacity, wanted, sizeof *(array)->items)) \
         : (void)0)

/* The item is evaluated once, and must not itself push to the same array. */
#define ARRAY_PUSH(arena, array, ...)                         \
    (ARRAY_RESERVE(arena, array, (size_t)(array)->count + 1), \
     (array)->items[(array)->count] = (__VA_ARGS__), (void)(array)->count++)

#define ARRAY_POP(array) ((array)->items[--(array)->count])
#define ARRAY_LAST(array) ((array)->items[(array)->count - 1])

/* Points `item` at each item in turn. The array must not grow meanwhile. */
#define ARRAY_EACH(Type, item, array) \
    for (Type *item = (array)->items; item && item < (array)->items + (array)->count; item++)

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof *(fixed_array))

#endif
