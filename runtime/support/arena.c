/* An arena is a list of chunks, of which the first is the one being filled. Each is twice the size
 * of the one before, up to a limit; a large allocation gets a chunk of its own. */
#define _DEFAULT_SOURCE /* NOLINT: for madvise */
#include "runtime/support/arena.h"

#include "runtime/support/bits.h"
#include "runtime/support/diagnostic.h"

#include <stdlib.h>
#include <sys/mman.h>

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

enum {
    FIRST_CHUNK_SIZE = 16 << 10,
    HUGE_PAGE_SIZE = 2 << 20,
    LARGEST_CHUNK_SIZE = HUGE_PAGE_SIZE - sizeof(ArenaChunk),
};

/* Faulting small pages in one by one takes an eighth of the time to compile a large file. */
static void *allocate_pages(size_t size)
{
    if (size < HUGE_PAGE_SIZE || !SHARES_CHUNKS)
        return malloc(size);
    void *pages = aligned_alloc(HUGE_PAGE_SIZE, align_up(size, HUGE_PAGE_SIZE));
#ifdef MADV_HUGEPAGE
    if (pages)
        (void)madvise(pages, size, MADV_HUGEPAGE);
#endif
    return pages;
}

static ArenaChunk *link_new_chunk(Arena *arena, ArenaChunk **link, size_t size)
{
    ArenaChunk *chunk = arena->spares;
    if (chunk && size == LARGEST_CHUNK_SIZE)
        arena->spares = chunk->next;
    else
        chunk = size < PTRDIFF_MAX / 2 ? allocate_pages(sizeof *chunk + size) : NULL;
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
    while (kept->next) {
        ArenaChunk *chunk = kept->next;
        kept->next = chunk->next;
        if (chunk->size == LARGEST_CHUNK_SIZE) {
            chunk->next = arena->spares;
            arena->spares = chunk;
        } else {
            free(chunk);
        }
    }
    arena->cursor = kept->bytes;
    arena->remaining = kept->size;
}

void arena_free(Arena *arena)
{
    free_chunks(arena->chunks);
    free_chunks(arena->spares);
    *arena = (Arena){.diagnostics = arena->diagnostics};
}
