/* An arena is a list of chunks, of which the first is the one being filled. Each is twice the size
 * of the one before, up to a limit; a large allocation gets a chunk of its own.
 *
 * Chunks are small, so that malloc can hand what one arena frees to the next. Touching a page for
 * the first time costs as much as compiling several instructions. */
#include "runtime/support/arena.h"

#include "runtime/support/bits.h"
#include "runtime/support/diagnostic.h"

#include <stdlib.h>

/* AddressSanitizer sees an overflow only at the edge of what malloc returned. */
#if defined(__SANITIZE_ADDRESS__)
#define SHARES_CHUNKS false
#elif defined(__has_feature)
#define SHARES_CHUNKS (!__has_feature(address_sanitizer))
#else
#define SHARES_CHUNKS true
#endif

struct ArenaChunk {
    ArenaChunk *next;
    size_t size;
    _Alignas(ARENA_ALIGNMENT) char bytes[];
};

enum { FIRST_CHUNK_SIZE = 16 << 10, LARGEST_CHUNK_SIZE = 120 << 10 };

static ArenaChunk *link_new_chunk(Arena *arena, ArenaChunk **link, size_t size)
{
    ArenaChunk *chunk = size < PTRDIFF_MAX / 2 ? malloc(sizeof *chunk + size) : NULL;
    if (!chunk)
        diagnostics_fail_out_of_memory(arena->diagnostics);
    chunk->next = *link;
    chunk->size = size;
    *link = chunk;
    return chunk;
}

void *arena_allocate_in_new_chunk(Arena *arena, size_t size)
{
    size_t chunk_size = arena->cursor ? MINIMUM(2 * arena->chunks->size, (size_t)LARGEST_CHUNK_SIZE)
                                      : FIRST_CHUNK_SIZE;
    if (!SHARES_CHUNKS || size > chunk_size / 4)
        return link_new_chunk(arena, arena->cursor ? &arena->chunks->next : &arena->chunks, size)
            ->bytes;

    ArenaChunk *chunk = link_new_chunk(arena, &arena->chunks, chunk_size);
    size_t rounded = align_up(size, ARENA_ALIGNMENT);
    arena->cursor = chunk->bytes + rounded;
    arena->remaining = chunk_size - rounded;
    return chunk->bytes;
}

void *arena_allocate_zeroed(Arena *arena, size_t count, size_t size)
{
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total))
        diagnostics_fail_out_of_memory(arena->diagnostics);
    return memset(arena_allocate(arena, total), 0, total);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

static void free_chunks(ArenaChunk *chunk)
{
    while (chunk) {
        ArenaChunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

void arena_reset(Arena *arena)
{
    if (!arena->cursor) {
        arena_free(arena);
        return;
    }
    ArenaChunk *kept = arena->chunks;
    free_chunks(kept->next);
    kept->next = NULL;
    arena->cursor = kept->bytes;
    arena->remaining = kept->size;
}

void arena_free(Arena *arena)
{
    free_chunks(arena->chunks);
    *arena = (Arena){.diagnostics = arena->diagnostics};
}
