/* What the parts of the shuffle solver share. It works on bytes, so that one statement of a
 * permutation serves every lane type, and backwards, from the result to the sources. */
#ifndef ISEL_PASSES_SHUFFLE_SOLVER_H
#define ISEL_PASSES_SHUFFLE_SOLVER_H

#include "passes/ir/shuffle.h"
#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

enum { VECTOR_BYTE_LIMIT = 256, ANY_BYTE = ANY_LANE };

/* In quarters of an instruction, so that a move that costs nothing still counts for something. */
typedef uint32_t Price;
enum { FREE_PRICE = 1, INSTRUCTION_PRICE = 4, CONSTANT_PRICE = 6 };

/* For each byte of a vector: which byte of the sources, laid end to end, it is to hold. */
typedef struct Goal {
    uint32_t size;
    int32_t bytes[VECTOR_BYTE_LIMIT];
} Goal;

/* An operation that the target covers. A SPLAT or INSERT_LANE is that of an EXTRACT_LANE. */
typedef struct Move {
    Opcode op;
    TypeRef type;
    TypeRef operand_type;
    uint32_t size;
    uint32_t operand_size;
    uint32_t index; /* a permutation's row, or the first lane that is inserted or extracted */
    uint32_t grain; /* it moves aligned groups of this many bytes */
    Price price;
    const int32_t *bytes; /* of its operands, with an extracted lane taken to be lane 0 */
} Move;

typedef ARRAY(Move) MoveArray;

/* The moves for shuffles of one lane type, which they keep to where they can. */
typedef struct Repertoire {
    TypeRef lane;
    MoveArray fixed;      /* those with `bytes`, cheapest first */
    MoveArray controlled; /* those that a constant vector of bytes steers */
    uint32_t least_free_size;
} Repertoire;

typedef struct Plan {
    const Move *move;               /* NULL for a source, or for any value */
    const struct Plan *operands[2]; /* the second is NULL if it is the first again */
    int32_t index;                  /* the source or ANY_LANE; or the extracted lane */
    const uint8_t *control;
    Price price; /* with its operands' */
} Plan;

typedef struct Solution {
    TypeRef source_type;
    uint32_t size;
    const int32_t *bytes;
    const Plan *plan;
} Solution;

typedef struct ShuffleMemory {
    ARRAY(Repertoire *) repertoires;
    ARRAY(Solution) solutions;
    Map solutions_by_hash;
} ShuffleMemory;

typedef struct Solver {
    const Repertoire *repertoire;
    Arena *arena;
    uint32_t source_size;
    uint32_t effort; /* how many more goals a search may look at */
} Solver;

static inline uint32_t vector_size(TypeRef type)
{
    return type_width(type) * type_lanes(type) / 8;
}

static inline void goal_clear(Goal *goal, uint32_t size)
{
    goal->size = size;
    memset(goal->bytes, UINT8_MAX, size * sizeof *goal->bytes);
}

/* Returns false if the goal already wants another byte there. */
static inline bool goal_require(Goal *goal, uint32_t position, int32_t byte)
{
    if (goal->bytes[position] != ANY_BYTE && goal->bytes[position] != byte)
        return false;
    goal->bytes[position] = byte;
    return true;
}

/* shuffle.c. The scalar that stands for a lane of the vector. */
TypeRef lane_carrier(const Subtarget *subtarget, TypeRef vector);

/* repertoire.c */
Repertoire *repertoire_create(Subtarget *subtarget, TypeRef lane, Arena *scratch);
/* The type through which any other of its size can be cast, or TYPE_VOID if `type` cannot. */
TypeRef cast_hub(Subtarget *subtarget, TypeRef type);
bool is_shufflable(Subtarget *subtarget, TypeRef type);
/* The widest aligned groups that the bytes move in. */
uint32_t grain_of(const int32_t *bytes, uint32_t size, uint32_t limit);

/* search.c */
Plan *plan_create(Solver *solver, const Move *move, const Plan *first, const Plan *second);
/* The cheapest sequence of fixed moves that costs at most `budget`, or NULL. */
const Plan *search_sequences(Solver *solver, const Goal *goal, Price budget);

/* general.c. NULL if there is no way. */
const Plan *solve_goal(Solver *solver, const Goal *goal);

/* network.c. The goal's bytes are positions in one vector of its own size. Each returns false if
 * it cannot be routed. */
bool route_butterfly(const Goal *goal, Opcode op, uint8_t *control);
bool route_benes(const Goal *goal, uint8_t *down, uint8_t *up);

#endif
