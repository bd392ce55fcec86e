/* Solves a shuffle of legal, fixed vectors with the permutations that the description states. */
#ifndef ISEL_PASSES_SHUFFLE_H
#define ISEL_PASSES_SHUFFLE_H

#include "runtime/target/coverage.h"

enum { ANY_LANE = -1 };

/* The lane of its operands that a SHUFFLE node puts at `position`, or ANY_LANE. */
int32_t shuffle_mask_lane(const Function *function, const Node *shuffle, uint32_t position);
ValueRef shuffle_mask_create(Function *function, const int32_t *lanes, uint32_t count);

typedef struct Shuffle {
    TypeRef type;            /* of the result, with the sources' lane type */
    const ValueRef *sources; /* one or more, all of one type */
    uint32_t source_count;
    const int32_t *lanes; /* for each of the result's: a lane of the sources, laid end to end */
} Shuffle;

/* Builds the cheapest sequence that it finds, of nodes on legal types that rules cover, and perhaps
 * of vector constants (COMPOSE) that have yet to be legalised. Returns NO_VALUE, having built
 * nothing, if moving the lanes one by one is the only way. */
ValueRef build_shuffle(Subtarget *subtarget, Builder *builder, const Shuffle *shuffle,
                       Arena *scratch);

#endif
