/* Finds where each virtual register is live, one register at a time, by walking back from its uses
 * to its definitions. The work is in proportion to the ranges found. */
#include "passes/machine/allocate/allocator.h"

typedef struct Walk {
    Allocator *allocator;
    uint32_t *predecessors;       /* places, for one block after another */
    uint32_t *first_predecessors; /* by place, and one more */
    uint32_t stamp;
    uint32_t *reached;  /* by place: the stamp of the last walk to stop or begin there */
    uint64_t *live_out; /* a set of places, empty between registers */
    uint32_t *pending;
    SegmentArray segments;
} Walk;

/* Returns the span of the places where the register is live at the end. */
static Segment mark_blocks(Walk *walk, const Interval *interval)
{
    const Site *sites = walk->allocator->sites;
    uint32_t stamp = ++walk->stamp;
    uint32_t *reached = walk->reached;
    uint32_t *pending = walk->pending;
    for (uint32_t i = 0; i < interval->reference_count; i++) {
        uint32_t place = *pending = sites[interval->references[i].instruction].block;
        pending += reached[place] != stamp && interval->references[i].access & ACCESS_READ;
        reached[place] = stamp;
    }
    Segment span = {.from = UINT32_MAX};
    for (const uint32_t *block = walk->pending; block < pending; block++) {
        const uint32_t *end = walk->predecessors + walk->first_predecessors[*block + 1];
        for (const uint32_t *from = walk->predecessors + walk->first_predecessors[*block];
             from < end; from++) {
            uint32_t place = *pending = *from;
            pending += reached[place] != stamp;
            reached[place] = stamp;
            bitset_add(walk->live_out, place);
            span = (Segment){MINIMUM(span.from, place), MAXIMUM(span.to, place + 1)};
        }
    }
    return span;
}

/* The first of those places that is in the set, or that is not; or their end. */
static inline uint32_t find_place(const uint64_t *set, Segment places, bool is_member)
{
    for (uint32_t place = places.from; place < places.to; place += WORD_BITS - place % WORD_BITS) {
        uint64_t bits =
            (is_member ? set[place / WORD_BITS] : ~set[place / WORD_BITS]) >> place % WORD_BITS;
        if (bits)
            return MINIMUM(place + trailing_zeros(bits), places.to);
    }
    return places.to;
}

/* Among blocks that do not mention the register, one at whose end it is live has it throughout. */
static void add_blocks_passed(Walk *walk, Segment places)
{
    const uint32_t *first_sites = walk->allocator->first_sites;
    while ((places.from = find_place(walk->live_out, places, true)) < places.to) {
        uint32_t end = find_place(walk->live_out, places, false);
        segments_add(walk->allocator->arena, &walk->segments,
                     (Segment){2 * first_sites[places.from], 2 * first_sites[end]});
        places.from = end;
    }
}

/* Returns the first reference in a later block. */
static inline const Reference *add_block_segments(Walk *walk, uint32_t place,
                                                  const Reference *reference, const Reference *end)
{
    const Allocator *allocator = walk->allocator;
    uint32_t limit = allocator->first_sites[place + 1];
    Segment open = {.from = 2 * allocator->first_sites[place]};
    for (; reference < end && reference->instruction < limit; reference++) {
        if (!(reference->access & ACCESS_READ)) {
            if (open.to)
                segments_add(allocator->arena, &walk->segments, open);
            open.from = write_position(reference->instruction, reference->access);
        }
        open.to = 2 * reference->instruction + (reference->access & ACCESS_WRITE ? 2 : 1);
    }
    if (bitset_has(walk->live_out, place))
        open.to = 2 * limit;
    segments_add(allocator->arena, &walk->segments, open);
    return reference;
}

static void add_segments_across_blocks(Walk *walk, const Interval *interval)
{
    Segment span = mark_blocks(walk, interval);
    uint32_t next = span.from;
    const Reference *end = interval->references + interval->reference_count;
    for (const Reference *reference = interval->references; reference < end;) {
        uint32_t place = walk->allocator->sites[reference->instruction].block;
        if (next < place)
            add_blocks_passed(walk, (Segment){next, MINIMUM(place, span.to)});
        reference = add_block_segments(walk, place, reference, end);
        next = place + 1;
    }
    if (next < span.to)
        add_blocks_passed(walk, (Segment){next, span.to});
    for (uint32_t word = span.from / WORD_BITS; word * (size_t)WORD_BITS < span.to; word++)
        walk->live_out[word] = 0;
}

static void find_segments(Walk *walk, Interval *interval)
{
    const Site *sites = walk->allocator->sites;
    const Reference *first = interval->references;
    const Reference *last = first + interval->reference_count - 1;
    walk->segments.count = 0;
    if (sites[first->instruction].block == sites[last->instruction].block &&
        !(first->access & ACCESS_READ))
        add_block_segments(walk, sites[first->instruction].block, first, last + 1);
    else
        add_segments_across_blocks(walk, interval);
    uint32_t count = walk->segments.count;
    Segment *own = arena_allocate(walk->allocator->arena, count * sizeof *own);
    own[0] = walk->segments.items[0];
    if (count > 1)
        memcpy(own, walk->segments.items, count * sizeof *own);
    interval->segments = (SegmentArray){own, count, count};
}

static void list_predecessors(Walk *walk)
{
    const Allocator *allocator = walk->allocator;
    uint32_t block_count = allocator->machine->order.count;
    IndexArray places = {0};
    ARRAY_RESERVE(allocator->arena, &places, 2 * (size_t)block_count);
    walk->first_predecessors = ARENA_NEW(allocator->arena, uint32_t, block_count + 1);
    for (uint32_t place = 0; place < block_count; place++) {
        ARRAY_EACH(BlockRef, from, &block_at_place(allocator, place)->predecessors)
            ARRAY_PUSH(allocator->arena, &places, allocator->places[*from]);
        walk->first_predecessors[place + 1] = places.count;
    }
    walk->predecessors = places.items;
}

void compute_segments(Allocator *allocator)
{
    uint32_t block_count = allocator->machine->order.count;
    Walk walk = {.allocator = allocator,
                 .reached = ARENA_NEW(allocator->arena, uint32_t, block_count),
                 .live_out = ARENA_NEW(allocator->arena, uint64_t, words_for_bits(block_count)),
                 .pending = ARENA_NEW(allocator->arena, uint32_t, block_count + 1)};
    list_predecessors(&walk);
    ARRAY_EACH(Interval, interval, &allocator->intervals) {
        if (interval->reference_count)
            find_segments(&walk, interval);
    }
}
