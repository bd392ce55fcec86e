/* Finds where each virtual register is live, one register at a time, by walking back from its uses
 * to its definitions. The work is in proportion to the ranges found. */
#include "passes/machine/allocate/allocator.h"
#include "runtime/support/bits.h"

void number_instructions(Allocator *allocator)
{
    MachineFunction *machine = allocator->machine;
    allocator->first_sites = ARENA_NEW(allocator->arena, uint32_t, machine->order.count + 1);
    allocator->places = ARENA_NEW(allocator->arena, uint32_t, machine->blocks.count);
    ARRAY_EACH(BlockRef, block, &machine->order)
        allocator->site_count += 1 + machine_block(machine, *block)->instructions.count;
    Site *sites = allocator->sites =
        arena_allocate(allocator->arena, allocator->site_count * sizeof(Site));
    uint32_t count = 0;
    uint32_t calls = 0;
    for (uint32_t place = 0; place < machine->order.count; place++) {
        allocator->places[machine->order.items[place]] = place;
        allocator->first_sites[place] = count;
        sites[count++] = (Site){NULL, place, calls};
        ARRAY_EACH(MachineInstruction, instruction,
                   &block_at_place(allocator, place)->instructions) {
            sites[count++] = (Site){instruction, place, calls};
            calls += machine_effect(machine, instruction) == OP_CALL;
        }
    }
    allocator->first_sites[machine->order.count] = count;
}

static void add_reference(Interval *interval, uint32_t site, uint32_t access)
{
    if (access & ACCESS_KEEP)
        access |= ACCESS_READ;
    if (interval->reference_count &&
        interval->references[interval->reference_count - 1].instruction == site)
        interval->references[interval->reference_count - 1].access |= access;
    else
        interval->references[interval->reference_count++] = (Reference){site, access};
}

void collect_references(Allocator *allocator)
{
    Interval *intervals = allocator->intervals.items;
    uint32_t total = 0;
    for (uint32_t site = 0; site < allocator->site_count; site++) {
        if (!allocator->sites[site].instruction)
            continue;
        EACH_OPERAND(operand, allocator->sites[site].instruction) {
            if (is_virtual_operand(operand)) {
                intervals[operand->reg - FIRST_VIRTUAL_REGISTER].next++;
                total++;
            }
        }
    }
    Reference *space = arena_allocate(allocator->arena, (total + 1) * sizeof *space);
    ARRAY_EACH(Interval, interval, &allocator->intervals) {
        interval->references = space;
        interval->reference_count = 0;
        space += interval->next;
        interval->next = 0;
    }
    for (uint32_t site = 0; site < allocator->site_count; site++) {
        if (!allocator->sites[site].instruction)
            continue;
        EACH_OPERAND(operand, allocator->sites[site].instruction) {
            if (is_virtual_operand(operand))
                add_reference(&intervals[operand->reg - FIRST_VIRTUAL_REGISTER], site,
                              operand->access);
        }
    }
}

/* Each field holds the stamp of the last register of which it was true. */
typedef struct BlockMarks {
    uint32_t is_live_in;
    uint32_t is_live_out;
    uint32_t is_written;
} BlockMarks;

typedef struct Walk {
    Allocator *allocator;
    uint32_t stamp;
    BlockMarks *marks; /* by place */
    uint64_t *touched; /* a set of places, empty between registers */
    uint32_t lowest;
    uint32_t highest;
    uint32_t *pending;
    uint32_t pending_count;
    SegmentArray segments;
} Walk;

static void touch(Walk *walk, uint32_t place)
{
    bitset_add(walk->touched, place);
    walk->lowest = MINIMUM(walk->lowest, place);
    walk->highest = MAXIMUM(walk->highest, place);
}

static void mark_live_in(Walk *walk, uint32_t place)
{
    if (walk->marks[place].is_live_in == walk->stamp)
        return;
    walk->marks[place].is_live_in = walk->stamp;
    walk->pending[walk->pending_count++] = place;
}

static void mark_blocks(Walk *walk, const Interval *interval)
{
    const Allocator *allocator = walk->allocator;
    for (uint32_t i = 0; i < interval->reference_count; i++) {
        Reference reference = interval->references[i];
        uint32_t place = allocator->sites[reference.instruction].block;
        touch(walk, place);
        if (reference.access & ACCESS_READ && walk->marks[place].is_written != walk->stamp)
            mark_live_in(walk, place);
        if (reference.access & ACCESS_WRITE)
            walk->marks[place].is_written = walk->stamp;
    }
    while (walk->pending_count) {
        const MachineBlock *block = block_at_place(allocator, walk->pending[--walk->pending_count]);
        ARRAY_EACH(BlockRef, predecessor, &block->predecessors) {
            uint32_t place = allocator->places[*predecessor];
            walk->marks[place].is_live_out = walk->stamp;
            touch(walk, place);
            if (walk->marks[place].is_written != walk->stamp)
                mark_live_in(walk, place);
        }
    }
}

/* Returns the first reference in a later block. */
static const Reference *add_block_segments(Walk *walk, uint32_t place, const Reference *reference,
                                           const Reference *end)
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
    if (walk->marks[place].is_live_out == walk->stamp)
        open.to = 2 * limit;
    segments_add(allocator->arena, &walk->segments, open);
    return reference;
}

static void find_segments(Walk *walk, Interval *interval)
{
    walk->stamp++;
    walk->lowest = UINT32_MAX;
    walk->highest = walk->segments.count = 0;
    mark_blocks(walk, interval);
    const Reference *reference = interval->references;
    for (uint32_t word = walk->lowest / WORD_BITS; word <= walk->highest / WORD_BITS; word++) {
        for (uint64_t bits = walk->touched[word]; bits; bits &= bits - 1)
            reference = add_block_segments(walk, word * WORD_BITS + trailing_zeros(bits), reference,
                                           interval->references + interval->reference_count);
        walk->touched[word] = 0;
    }
    uint32_t count = walk->segments.count;
    interval->segments = (SegmentArray){
        arena_allocate(walk->allocator->arena, count * sizeof(Segment)), count, count};
    for (uint32_t i = 0; i < count; i++)
        interval->segments.items[i] = walk->segments.items[i];
}

void compute_segments(Allocator *allocator)
{
    uint32_t block_count = allocator->machine->order.count;
    Walk walk = {.allocator = allocator,
                 .marks = ARENA_NEW(allocator->arena, BlockMarks, block_count),
                 .touched = ARENA_NEW(allocator->arena, uint64_t, words_for_bits(block_count)),
                 .pending = ARENA_NEW(allocator->arena, uint32_t, block_count)};
    ARRAY_EACH(Interval, interval, &allocator->intervals) {
        if (interval->reference_count)
            find_segments(&walk, interval);
    }
}
