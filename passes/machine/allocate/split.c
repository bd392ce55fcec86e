/* Splits an interval that found no register. From then on its value is always in its slot, or can
 * be made anew, and each piece is a cache of it: for a loop, for a run of references in one block,
 * or for one instruction. So pieces never need copies between them, nor edges of their own. */
#include "passes/machine/allocate/allocator.h"
#include "runtime/support/bits.h"

#include <stdlib.h>

typedef struct LoopExtent {
    uint32_t last_place;   /* its header comes first in the order */
    SegmentArray segments; /* found on first need */
} LoopExtent;

uint32_t exit_site(const Allocator *allocator, BlockRef block)
{
    return allocator->first_sites[allocator->places[block]] + 1 +
           machine_first_exit(allocator->machine, machine_block(allocator->machine, block));
}

static void add_piece(Allocator *allocator, IntervalRef parent, Interval piece)
{
    MachineFunction *machine = allocator->machine;
    Register reg = virtual_register_create(machine, machine->virtual_classes.items[parent]);
    for (uint32_t i = 0; i < piece.reference_count; i++) {
        piece.is_copied |= (piece.references[i].access & ACCESS_BY_COPY) != 0;
        EACH_OPERAND(operand, allocator->sites[piece.references[i].instruction].instruction) {
            if (operand->kind == MACHINE_REGISTER &&
                operand->reg == FIRST_VIRTUAL_REGISTER + parent)
                operand->reg = reg;
        }
    }
    piece.whole = interval_at(allocator, parent)->whole;
    ARRAY_PUSH(allocator->arena, &allocator->intervals, piece);
}

static void add_run(Allocator *allocator, IntervalRef parent, Reference *references, uint32_t count)
{
    Reference last = references[count - 1];
    Segment segment = {references->access & ACCESS_READ
                           ? 2 * references->instruction
                           : write_position(references->instruction, references->access),
                       2 * last.instruction + (last.access & ACCESS_WRITE ? 2 : 1)};
    add_piece(allocator, parent,
              (Interval){.segments = {arena_copy(allocator->arena, &segment, sizeof segment), 1, 1},
                         .references = references,
                         .reference_count = count,
                         .extent = count == 1 ? EXTENT_INSTRUCTION : EXTENT_RUN});
}

/* At its widest gap. */
static void split_run(Allocator *allocator, IntervalRef ref)
{
    enum { HALVED_FROM = 16 };
    Interval run = *interval_at(allocator, ref);
    uint32_t margin = run.reference_count >= HALVED_FROM ? run.reference_count / 4 : 0;
    uint32_t cut = 1;
    uint32_t widest = 0;
    for (uint32_t i = 1 + margin; i < run.reference_count - margin; i++) {
        uint32_t gap = run.references[i].instruction - run.references[i - 1].instruction;
        if (gap > widest) {
            widest = gap;
            cut = i;
        }
    }
    add_run(allocator, ref, run.references, cut);
    add_run(allocator, ref, run.references + cut, run.reference_count - cut);
}

static void add_runs(Allocator *allocator, IntervalRef ref, Reference *references, uint32_t count)
{
    uint32_t start = 0;
    for (uint32_t i = 1; i <= count; i++) {
        const Site *first = &allocator->sites[references[start].instruction];
        const Site *next = i < count ? &allocator->sites[references[i].instruction] : NULL;
        if (next && next->block == first->block && next->calls_before == first->calls_before &&
            references[i].access & ACCESS_READ)
            continue;
        add_run(allocator, ref, references + start, i - start);
        start = i;
    }
}

static int compare_segments(const void *first, const void *second)
{
    return ((const Segment *)first)->from < ((const Segment *)second)->from ? -1 : 1;
}

static bool is_in_loop(const Allocator *allocator, LoopRef loop, const MachineBlock *block)
{
    return machine_loop_contains(allocator->machine, loop, block->loop);
}

/* The ends of the blocks that lead into the loop, if the value is live there; returns how often. */
static float find_entries(Allocator *allocator, const Interval *whole, LoopRef loop,
                          SegmentArray *entries)
{
    const MachineFunction *machine = allocator->machine;
    BlockRef header = machine->loops.items[loop].header;
    float frequency = 0;
    if (!segments_cover(&whole->segments, 2 * allocator->first_sites[allocator->places[header]]))
        return frequency;
    ARRAY_EACH(BlockRef, from, &machine_block(machine, header)->predecessors) {
        if (is_in_loop(allocator, loop, machine_block(machine, *from)))
            continue;
        frequency += machine_block(machine, *from)->frequency;
        ARRAY_PUSH(allocator->arena, entries,
                   (Segment){2 * exit_site(allocator, *from),
                             2 * allocator->first_sites[allocator->places[*from] + 1]});
    }
    if (entries->count > 1)
        qsort(entries->items, entries->count, sizeof(Segment), compare_segments);
    return frequency;
}

static const SegmentArray *segments_of_loop(Allocator *allocator, LoopRef loop)
{
    LoopExtent *extent = &allocator->loop_extents[loop];
    if (extent->segments.count)
        return &extent->segments;
    for (uint32_t place = allocator->places[allocator->machine->loops.items[loop].header];
         place <= extent->last_place; place++) {
        if (is_in_loop(allocator, loop, block_at_place(allocator, place)))
            segments_add(allocator->arena, &extent->segments,
                         (Segment){2 * allocator->first_sites[place],
                                   2 * allocator->first_sites[place + 1]});
    }
    return &extent->segments;
}

static bool try_loop_piece(Allocator *allocator, IntervalRef ref, LoopRef loop,
                           Reference *references, uint32_t count)
{
    const Interval *whole = interval_at(allocator, interval_at(allocator, ref)->whole);
    SegmentArray entries = {0};
    float saving = -find_entries(allocator, whole, loop, &entries);
    for (uint32_t i = 0; i < count; i++)
        saving += references[i].access & ACCESS_READ
                      ? block_of_site(allocator, references[i].instruction)->frequency
                      : 0;
    if (saving <= 0 || !entries.count)
        return false;
    SegmentArray segments =
        segments_in_both(allocator->arena, segments_of_loop(allocator, loop), &whole->segments);
    segments_merge(allocator->arena, &segments, &entries);
    add_piece(allocator, ref,
              (Interval){.segments = segments,
                         .references = references,
                         .reference_count = count,
                         .extent = EXTENT_LOOP,
                         .loop = loop});
    return true;
}

typedef struct Grouped {
    LoopRef loop;
    Reference reference;
} Grouped;

static int compare_grouped(const void *first, const void *second)
{
    const Grouped *left = first;
    const Grouped *right = second;
    if (left->loop != right->loop)
        return left->loop < right->loop ? -1 : 1;
    return left->reference.instruction < right->reference.instruction ? -1 : 1;
}

/* The loop just inside `outer` that holds the block; `outer` itself if none does. */
static LoopRef loop_within(const MachineFunction *machine, LoopRef outer, const MachineBlock *block)
{
    LoopRef loop = block->loop;
    while (loop != outer && machine->loops.items[loop].parent != outer)
        loop = machine->loops.items[loop].parent;
    return loop;
}

static void split_by_loops(Allocator *allocator, IntervalRef ref, LoopRef outer,
                           Reference *references, uint32_t count)
{
    enum { DEPTH_MOST = 8 };
    const MachineFunction *machine = allocator->machine;
    if (machine->loops.count == 1 || machine->loops.items[outer].depth >= DEPTH_MOST || !count) {
        add_runs(allocator, ref, references, count);
        return;
    }
    Grouped *groups = arena_allocate(allocator->arena, count * sizeof *groups);
    bool is_sorted = true;
    for (uint32_t i = 0; i < count; i++) {
        groups[i] = (Grouped){
            loop_within(machine, outer, block_of_site(allocator, references[i].instruction)),
            references[i]};
        is_sorted &= !i || groups[i - 1].loop <= groups[i].loop;
    }
    if (!is_sorted)
        qsort(groups, count, sizeof *groups, compare_grouped);
    Reference *sorted = arena_allocate(allocator->arena, count * sizeof *sorted);
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        LoopRef loop = groups[start].loop;
        for (; end < count && groups[end].loop == loop; end++)
            sorted[end] = groups[end].reference;
        if (loop == outer)
            add_runs(allocator, ref, sorted + start, end - start);
        else if (!try_loop_piece(allocator, ref, loop, sorted + start, end - start))
            split_by_loops(allocator, ref, loop, sorted + start, end - start);
    }
}

static void find_loop_ends(Allocator *allocator)
{
    const MachineFunction *machine = allocator->machine;
    LoopExtent *extents = allocator->loop_extents =
        ARENA_NEW(allocator->arena, LoopExtent, machine->loops.count);
    for (uint32_t place = 0; place < machine->order.count; place++)
        extents[block_at_place(allocator, place)->loop].last_place = place;
    for (LoopRef loop = machine->loops.count - 1; loop; loop--) {
        LoopExtent *parent = &extents[machine->loops.items[loop].parent];
        parent->last_place = MAXIMUM(parent->last_place, extents[loop].last_place);
    }
}

void split_interval(Allocator *allocator, IntervalRef ref)
{
    if (!allocator->loop_extents)
        find_loop_ends(allocator);
    Interval *interval = interval_at(allocator, ref);
    interval->is_split = true;
    if (interval->extent == EXTENT_RUN) {
        split_run(allocator, ref);
        return;
    }
    uint32_t skipped = interval->extent == EXTENT_WHOLE && interval->constant;
    split_by_loops(allocator, ref, interval->loop, interval->references + skipped,
                   interval->reference_count - skipped);
}
