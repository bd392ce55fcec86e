/* What the parts of the register allocator share.
 *
 * Instructions are numbered in block order, with one unused number at the start of each block.
 * Instruction `i` reads at position 2i and writes at 2i + 1. */
#ifndef ISEL_ALLOCATE_ALLOCATOR_H
#define ISEL_ALLOCATE_ALLOCATOR_H

#include "runtime/machine/machine.h"
#include "runtime/support/bits.h"

typedef uint32_t Position;
typedef uint32_t IntervalRef; /* a virtual register, less FIRST_VIRTUAL_REGISTER */

typedef struct Segment {
    Position from;
    Position to; /* exclusive */
} Segment;

typedef ARRAY(Segment) SegmentArray;

/* All that one instruction does with one register. ACCESS_KEEP counts as a read. */
typedef struct Reference {
    uint32_t instruction;
    uint32_t access;
} Reference;

enum { ACCESS_BY_COPY = 1 << 7 }; /* in a reference's access */

/* An operand that is a register. Later steps visit these, and need not look through the code. */
typedef struct Mention {
    MachineOperand *operand;
    Reference reference;
} Mention;

typedef ARRAY(Mention) MentionArray;

/* A value that gets no register lives in memory, or is made again, and pieces of it try in turn. */
typedef enum Extent {
    EXTENT_WHOLE,
    EXTENT_LOOP,        /* loaded on the way into a loop */
    EXTENT_RUN,         /* neighbouring references in one block */
    EXTENT_INSTRUCTION, /* cannot be made smaller, so it must have a register */
} Extent;

typedef struct Interval {
    SegmentArray segments;
    Reference *references;              /* in order */
    const MachineInstruction *constant; /* of a whole: its only definition, if it can be repeated */
    uint32_t reference_count;
    IntervalRef whole; /* what it is a piece of, or has been coalesced with; or itself */
    PartRef part;      /* of `whole`, once coalesced */
    uint16_t assigned;
    uint8_t extent;
    bool is_split;
    bool has_members; /* values that are made in its parts */
    bool is_copied;   /* to or from another register */
    LoopRef loop;     /* of EXTENT_LOOP */
    SlotRef slot;     /* of a whole that has been spilled */
    float cost;       /* of keeping it in memory */
    float priority;   /* the cost, for each position that it takes up */
    uint32_t next;    /* 1 + the one after it in the queue */
} Interval;

typedef struct Site {
    MachineInstruction *instruction;
    uint32_t block; /* its place in the order */
    uint32_t calls_before;
} Site;

typedef struct Allocator {
    MachineFunction *machine;
    const TargetTables *tables;
    Arena *arena;
    Site *sites;
    uint32_t site_count;
    uint32_t *first_sites;           /* by place in the order, and one more */
    uint32_t *places;                /* by BlockRef */
    struct LoopExtent *loop_extents; /* by loop; made on first need */
    MentionArray virtuals;           /* in order */
    MentionArray physicals;
    IndexArray copies; /* the sites of those between two virtual registers */
    IndexArray calls;
    ARRAY(Interval) intervals;
} Allocator;

static inline Interval *interval_at(const Allocator *allocator, IntervalRef interval)
{
    return &allocator->intervals.items[interval];
}

static inline MachineBlock *block_at_place(const Allocator *allocator, uint32_t place)
{
    return machine_block(allocator->machine, allocator->machine->order.items[place]);
}

static inline MachineBlock *block_of_site(const Allocator *allocator, uint32_t site)
{
    return block_at_place(allocator, allocator->sites[site].block);
}

static inline bool is_virtual_operand(const MachineOperand *operand)
{
    return operand->kind == MACHINE_REGISTER && register_is_virtual(operand->reg);
}

static inline Position write_position(uint32_t instruction, uint32_t access)
{
    return 2 * instruction + !(access & ACCESS_EARLY);
}

/* references.c */
void number_instructions(Allocator *allocator);
void collect_references(Allocator *allocator);

/* liveness.c */
void compute_segments(Allocator *allocator);

/* Joins a segment to an array, none of which starts later. */
static inline void segments_add(Arena *arena, SegmentArray *segments, Segment segment)
{
    if (segments->count && ARRAY_LAST(segments).to >= segment.from)
        ARRAY_LAST(segments).to = MAXIMUM(ARRAY_LAST(segments).to, segment.to);
    else
        ARRAY_PUSH(arena, segments, segment);
}

/* segments.c */
void segments_merge(Arena *arena, SegmentArray *into, const SegmentArray *other);
SegmentArray segments_in_both(Arena *arena, const SegmentArray *first, const SegmentArray *second);
bool segments_overlap(const SegmentArray *first, const SegmentArray *second);
bool segments_cover(const SegmentArray *segments, Position position);
uint32_t segments_first_after(const SegmentArray *segments, Position position); /* by its end */

/* coalesce.c. A copy that it makes needless is left with no operands. */
void coalesce_copies(Allocator *allocator);

/* assign.c */
void assign_registers(Allocator *allocator);

/* split.c. The pieces are new intervals, at the end of the array. */
void split_interval(Allocator *allocator, IntervalRef ref);
/* Where a loop's pieces are loaded, for an edge into it from that block. */
uint32_t exit_site(const Allocator *allocator, BlockRef block);

/* rewrite.c */
void rewrite_with_registers(Allocator *allocator);

#endif
