/* The vector loops that are to run ahead of a scalar one. */
#ifndef ISEL_PASSES_VECTORISE_PLAN_H
#define ISEL_PASSES_VECTORISE_PLAN_H

#include "passes/ir/vectorise/candidate.h"

/* What a loop does when fewer iterations are left than it has lanes. */
typedef enum Ending {
    ENDING_STOP,    /* leaves them to the next loop */
    ENDING_MASK,    /* switches the other lanes off */
    ENDING_OVERLAP, /* steps back, and repeats some */
} Ending;

typedef struct VectorLoop {
    uint32_t lanes;
    bool is_scalable;
    Ending ending;
} VectorLoop;

enum { VECTOR_LOOP_LIMIT = 2 };

typedef struct Plan {
    VectorLoop loops[VECTOR_LOOP_LIMIT]; /* the widest first */
    uint32_t count;
} Plan;

static inline TypeRef vector_of(VectorLoop shape, TypeRef lane)
{
    return type_vector(lane, shape.lanes, shape.is_scalable);
}

/* costs.c: of one time round, in the description's units. */
typedef struct Estimate {
    Cost cost;
    Cost spill_cost;      /* the part of `cost` that is for want of registers */
    const Node *obstacle; /* an operation that cannot be compiled at all, or NULL */
    bool emulates_masks;  /* some access has a mask that no instruction takes */
} Estimate;

Cost scalar_cost(const Candidate *loop);
Estimate vector_cost(const Candidate *loop, VectorLoop shape);
/* Whether one register holds exactly that, and can be loaded. */
bool is_register_type(const Candidate *loop, TypeRef vector);

/* counter.c: how often the loop's exit test runs, or 0 if that is not a constant. */
uint64_t constant_trip_count(const Candidate *loop);

/* plan.c */
bool make_plan(const Candidate *loop, Plan *plan);

/* skeleton.c: an operand of a node outside the loop that is a value of the loop. */
typedef struct Escape {
    ValueRef user;
    uint32_t operand;
    ValueRef value;
} Escape;
typedef ARRAY(Escape) EscapeArray;

void build_plan(const Candidate *loop, const Plan *plan, const EscapeArray *escapes);

#endif
