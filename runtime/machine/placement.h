/* Where a lowered call, return or piece of inline assembly wants its operands and leaves its
 * results. The selector makes the copies. */
#ifndef ISEL_MACHINE_PLACEMENT_H
#define ISEL_MACHINE_PLACEMENT_H

#include "runtime/target/subtarget.h"

/* A fixed register; or any of a class; or, with neither, a constant or symbol as it is. */
typedef struct Place {
    Register reg;
    ClassRef class_ref;
    uint16_t tied_to; /* 1 + the number of the result that shares an operand's register */
    bool is_early;    /* a result that is written before the operands have been read */
} Place;

typedef struct Placement {
    const Place *operands; /* one for each operand of the node; a callee's is unused */
    const Place *results;  /* one for the node, or one for each member of its structure */
    uint32_t result_count;
    uint32_t convention;      /* a call clobbers every unit that this does not preserve */
    const Register *clobbers; /* and these too */
    uint32_t clobber_count;
    const struct AssemblyTemplate *assembly; /* of inline assembly */
} Placement;

#endif
