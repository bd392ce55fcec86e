/* What the files that build the vector loops share. */
#ifndef ISEL_PASSES_VECTORISE_WIDENER_H
#define ISEL_PASSES_VECTORISE_WIDENER_H

#include "passes/ir/compute.h"
#include "passes/ir/vectorise/plan.h"

/* The straight run of blocks that leads from the loop's entry to the first vector loop. */
typedef struct Prologue {
    const Candidate *loop;
    Builder builder;
    Map hoisted;         /* by invariant value of the loop: its copy */
    IndexArray refusals; /* the blocks that may branch to `scalar` */
    BlockRef scalar;     /* the way into the scalar loop */
    ValueRef count;      /* of the iterations that vector loops may run */
} Prologue;

/* prologue.c */
void hoist_invariants_of(Prologue *prologue);
ValueRef hoisted(const Prologue *prologue, ValueRef invariant);
/* Goes on only if the condition holds, and else to the scalar loop. */
void require(Prologue *prologue, ValueRef condition);
void check_wrapping(Prologue *prologue);
void check_overlaps(Prologue *prologue, ValueRef lanes);
/* A pointer so many bytes on, or a sum. */
ValueRef build_advance(Builder *builder, ValueRef base, ValueRef distance);
/* Its value in that iteration, or in the first for NO_VALUE. */
ValueRef build_linear(const Prologue *prologue, Builder *builder, const Linear *linear,
                      TypeRef type, ValueRef iteration);
ValueRef build_induction(const Prologue *prologue, Builder *builder, const Carried *induction,
                         ValueRef iteration);
/* What it gains in one iteration, as an integer of that type. */
ValueRef build_induction_step(const Prologue *prologue, Builder *builder, const Carried *induction,
                              TypeRef type);

/* counter.c: how often the exit test runs, as a positive signed address. */
ValueRef build_count(Prologue *prologue);

/* The last of some lanes of a vector: of those that a mask selects, or of all. With no mask it is a
 * constant if the vector is fixed, and known only at run time if it is scalable. */
typedef struct LastLane {
    ValueRef mask;
} LastLane;

/* One vector loop in the making. */
typedef struct Widener {
    const Candidate *loop;
    const Prologue *prologue;
    VectorLoop shape;
    Builder before; /* in its preheader */
    Builder body;   /* in its one block */
    Builder after;

    ValueRef lanes;    /* how many, as an address */
    ValueRef start;    /* the iteration that the loop starts from */
    ValueRef first;    /* the iteration in lane 0 */
    ValueRef end;      /* after the loop: the first iteration that it has not run */
    ValueRef active;   /* the lanes that hold an iteration; NO_VALUE if all do */
    ValueRef repeated; /* how many lanes hold one that has run already; NO_VALUE if none do */
    ValueRef goes_on;

    Map vectors;                      /* by value and type of lane */
    Map masks;                        /* by block */
    struct Accumulator *accumulators; /* by row of `carried` */
} Widener;

/* lanes.c */
ValueRef build_lane_count(Builder *builder, VectorLoop shape, TypeRef type);
/* 0, 1, 2 and so on. */
ValueRef build_steps(Widener *widener, TypeRef lane);
ValueRef build_invariant_splat(Widener *widener, ValueRef scalar);
ValueRef build_reversal(Widener *widener, ValueRef vector);
/* The last lane of `previous`, and then all but the last of `current`. */
ValueRef build_shifted_in(Widener *widener, ValueRef previous, ValueRef current);
/* Of fixed vectors; `right` may be NO_VALUE. */
ValueRef build_lanes(Widener *widener, ValueRef left, ValueRef right, const int32_t *lanes,
                     uint32_t count);
ValueRef build_strided(Widener *widener, ValueRef left, ValueRef right, uint32_t count,
                       int32_t first, int32_t stride);
/* After the loop. The mask selects at least one lane. */
ValueRef extract_last(Widener *widener, ValueRef vector, LastLane lane);

/* widen.c */
void widen_body(Widener *widener);
/* The value in each lane. Of an integer in lanes of another width, only the demanded bits count. */
ValueRef vector_in(Widener *widener, ValueRef value, TypeRef lane);
ValueRef vector_for(Widener *widener, ValueRef value);
void define_vector(Widener *widener, ValueRef value, ValueRef vector);
/* Each of the next two takes and yields NO_VALUE for all lanes. `second` may be poison where
 * `first` is false. */
ValueRef both_masks(Widener *widener, ValueRef first, ValueRef second);
/* The active lanes whose iterations run the block. */
ValueRef mask_of_block(Widener *widener, BlockRef block);
/* A phi of the vector loop, whose second operand set_next gives. */
ValueRef build_loop_phi(Widener *widener, ValueRef start);
void set_next(Widener *widener, ValueRef phi, ValueRef next);

/* widen_memory.c */
void widen_access(Widener *widener, const Access *access, uint32_t position);
/* After the loop. */
void store_invariants(Widener *widener);

/* widen_carried.c; `values` has a scalar for each row of `carried`, but for inductions. */
void start_carried(Widener *widener, const ValueRef *values);
ValueRef widen_induction(Widener *widener, const Carried *induction, TypeRef lane);
/* Returns false if the item is to be widened like any other. */
bool widen_carried(Widener *widener, const Item *item);
void finish_carried(Widener *widener, ValueRef *values);
/* After finish_carried: the value in the last iteration that the loop ran. */
ValueRef last_value(Widener *widener, ValueRef value);

#endif
