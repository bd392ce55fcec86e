/* Which register units are in use at each position, as a row of bits for each unit. */
#ifndef ISEL_ALLOCATE_OCCUPANCY_H
#define ISEL_ALLOCATE_OCCUPANCY_H

#include "passes/machine/allocate/allocator.h"

typedef struct Occupancy {
    const TargetTables *tables;
    size_t row_size; /* in words */
    uint64_t *taken;
    uint64_t *fixed; /* by the instructions' own physical registers, and by calls */
    uint64_t *used_units;
} Occupancy;

static inline uint64_t first_word_mask(Segment segment)
{
    return UINT64_MAX << segment.from % WORD_BITS;
}

static inline uint64_t last_word_mask(Segment segment)
{
    return UINT64_MAX >> (WORD_BITS - 1 - (segment.to - 1) % WORD_BITS);
}

/* Some of an interval's positions, all in one word. Those at its start, or where the last register
 * was found taken, rule out most others. */
typedef struct Glance {
    uint32_t word;
    uint64_t mask;
} Glance;

static inline Glance glance_at(Segment segment)
{
    uint32_t word = segment.from / WORD_BITS;
    uint64_t mask = word == (segment.to - 1) / WORD_BITS ? last_word_mask(segment) : UINT64_MAX;
    return (Glance){word, first_word_mask(segment) & mask};
}

static inline bool glance_finds_taken(const Occupancy *occupancy, Glance glance, RegUnit unit)
{
    return occupancy->taken[unit * occupancy->row_size + glance.word] & glance.mask;
}

Occupancy occupancy_create(const Allocator *allocator);

/* `rows` is `taken` or `fixed`. Sets `where` if there is a conflict. */
bool occupancy_conflicts(const Occupancy *occupancy, const uint64_t *rows, Register reg,
                         const SegmentArray *segments, Glance *where);

/* Takes the register for those segments if it was free, and frees it if it was taken. */
void occupancy_toggle(Occupancy *occupancy, Register reg, const SegmentArray *segments);

#endif
