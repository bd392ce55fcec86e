/* Memory that is freed all at once. Everything the library allocates lives in an arena, so an
 * error can unwind to the API boundary (diagnostic.h) without leaking. */
#ifndef ISEL_SUPPORT_ARENA_H
#define ISEL_SUPPORT_ARENA_H

#include <stddef.h>

typedef struct Diagnostics Diagnostics;
typedef struct ArenaChunk ArenaChunk;

/* Zero but for `diagnostics` is an empty arena. */
typedef struct Arena {
    char *cursor;
    size_t remaining; /* a multiple of ARENA_ALIGNMENT */
    ArenaChunk *chunks;
    Diagnostics *diagnostics; /* fails when memory runs out, so allocation never returns NULL */
} Arena;

enum { ARENA_ALIGNMENT = 8 };

void *arena_allocate_in_new_chunk(Arena *arena, size_t size);

/* Uninitialised memory. */
static inline void *arena_allocate(Arena *arena, size_t size)
{
    if (size >= arena->remaining)
        return arena_allocate_in_new_chunk(arena, size);
    size_t rounded = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    void *memory = arena->cursor;
    arena->cursor += rounded;
    arena->remaining -= rounded;
    return memory;
}

void *arena_allocate_zeroed(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *bytes, size_t size);

/* `count` zeroed objects. */
#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate_zeroed(arena, count, sizeof(Type)))

/* Both end every allocation; `arena_reset` keeps memory for the next ones. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#endif
