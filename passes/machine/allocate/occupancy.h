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

Occupancy occupancy_create(const Allocator *allocator);

/* `rows` is `taken` or `fixed`. */
bool occupancy_conflicts(const Occupancy *occupancy, const uint64_t *rows, Register reg,
                         const SegmentArray *segments);

/* Takes the register for those segments if it was free, and frees it if it was taken. */
void occupancy_toggle(Occupancy *occupancy, Register reg, const SegmentArray *segments);

#endif
