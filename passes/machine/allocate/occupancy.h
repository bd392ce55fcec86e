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

/* A quick test of a segment's first word of positions, which rules out most registers. */
typedef struct Glance {
    const uint64_t *column;
    size_t row_size;
    uint64_t mask;
} Glance;

static inline Glance glance_at(const Occupancy *occupancy, Segment segment)
{
    uint32_t word = segment.from / WORD_BITS;
    uint64_t mask = word == (segment.to - 1) / WORD_BITS ? last_word_mask(segment) : UINT64_MAX;
    return (Glance){occupancy->taken + word, occupancy->row_size, first_word_mask(segment) & mask};
}

static inline bool glance_finds_taken(Glance glance, RegUnit unit)
{
    return glance.column[unit * glance.row_size] & glance.mask;
}

Occupancy occupancy_create(const Allocator *allocator);

/* `rows` is `taken` or `fixed`. */
bool occupancy_conflicts(const Occupancy *occupancy, const uint64_t *rows, Register reg,
                         const SegmentArray *segments);

/* Takes the register for those segments if it was free, and frees it if it was taken. */
void occupancy_toggle(Occupancy *occupancy, Register reg, const SegmentArray *segments);

#endif
