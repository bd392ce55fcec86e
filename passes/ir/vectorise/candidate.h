/* What is known about a loop that may be vectorised. Finding it out changes nothing. */
#ifndef ISEL_PASSES_VECTORISE_CANDIDATE_H
#define ISEL_PASSES_VECTORISE_CANDIDATE_H

#include "passes/ir/optimise/loops.h"
#include "passes/ir/vectorise/linear.h"
#include "runtime/ir/explanation.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"
#include "runtime/target/subtarget.h"

#include <limits.h>

#define PASS_NAME "loop-vectorize"

/* Says why under -explain, and is false. */
#define DECLINE(loop, node, ...) \
    (explain_refusal((loop)->function, PASS_NAME, (node)->location, __VA_ARGS__), false)

enum { FIELD_LIMIT = 4, LANE_LIMIT = TYPE_LANE_LIMIT / FIELD_LIMIT };

typedef enum CarriedKind {
    CARRIED_INDUCTION,
    CARRIED_REDUCTION,  /* by `op`, in any order */
    CARRIED_ORDERED,    /* a floating-point sum, in the loop's order */
    CARRIED_LAST_MATCH, /* `next` selects between the phi and a new value */
    CARRIED_RECURRENCE, /* `next` does not depend on the phi */
} CarriedKind;

/* A phi of the header. */
typedef struct Carried {
    CarriedKind kind;
    ValueRef phi;
    ValueRef start;
    ValueRef next;
    Opcode op;
    /* An induction gains `step` each time round, times `stride` if there is one. */
    int64_t step;
    ValueRef stride;
    uint16_t flags; /* those that every operation between `phi` and `next` has */
} Carried;

typedef enum AccessKind {
    ACCESS_INVARIANT,
    ACCESS_CONSECUTIVE, /* in either direction */
    ACCESS_FIELD,
    ACCESS_SCATTERED,
} AccessKind;

typedef struct FieldGroup FieldGroup;

typedef struct Access {
    AccessKind kind;
    ValueRef value;
    const Node *node;
    bool is_store;
    bool is_conditional;
    bool is_linear;
    Linear address;
    int64_t size;
    uint32_t position; /* in the schedule: where the vector access is made */
    FieldGroup *group;
} Access;

/* Accesses that together take every lane, or all but some gaps, of `factor` interleaved vectors. */
struct FieldGroup {
    uint32_t factor;
    int64_t offset;              /* of field 0, as that of an address */
    Access *fields[FIELD_LIMIT]; /* NULL for a gap */
};

/* A node of the loop. */
typedef struct Item {
    ValueRef value;
    const Node *node;
    bool is_invariant;
    bool is_conditional;
    bool is_live_out;
    bool is_scheduled;
    bool is_needed;    /* in the vector loop */
    unsigned demanded; /* of an integer: how many of its low bits */
    TypeRef lane;      /* its type, or a narrower one that has those bits */
    Carried *carried;  /* of a header's phi, and of each step that accumulates into one */
    Access *access;
} Item;

/* The loop goes on while `tested` stands in the relation `test` to `limit`. */
typedef struct ExitTest {
    Opcode test;
    Linear tested;
    Linear limit;
    TypeRef type;
    bool cannot_wrap;
} ExitTest;

/* Accesses whose addresses are a constant apart, and the bytes that they span in one iteration. */
typedef struct Stream {
    Linear address; /* with no offset */
    int64_t low;
    int64_t high;
    bool is_conditional;
} Stream;

/* Two streams that must be found apart at run time. If they keep their distance, it only has to
 * lie outside an interval, either end of which may grow with the number of lanes. */
typedef struct OverlapCheck {
    uint32_t streams[2];
    bool is_of_distance;
    int64_t low;
    int64_t high;
    bool low_grows;
    bool high_grows;
} OverlapCheck;

struct Candidate {
    Function *function;
    Subtarget *subtarget;
    const Cfg *cfg;
    Arena *scratch;
    LoopHints hints;

    IndexArray blocks; /* in reverse postorder */
    BlockRef entry;
    BlockRef header;
    BlockRef latch;
    BlockRef exiting;
    BlockRef exit;
    const Node *branch; /* the latch's, at which remarks about the whole loop point */

    ARRAY(Item) items; /* in the order of `blocks` */
    Map rows;          /* by value: 1 + its row of `items` */
    ARRAY(Item *) schedule;
    ARRAY(Carried) carried;
    ARRAY(Access) accesses; /* in the order of `items` */
    ARRAY(Stream) streams;
    ARRAY(OverlapCheck) checks;
    ExitTest exit_test;

    uint32_t safe_lanes; /* the most iterations that may run side by side; 0 for any number */
    bool can_repeat;     /* its last iterations may be run a second time */
    uint32_t held_back;  /* how many iterations, at the end, only the scalar loop may run */
};

/* NULL for a value from outside the loop. */
static inline Item *item_of(const Candidate *loop, ValueRef value)
{
    uint32_t row = map_get(&loop->rows, value);
    return row ? &loop->items.items[row - 1] : NULL;
}

static inline bool is_invariant(const Candidate *loop, ValueRef value)
{
    const Item *item = item_of(loop, value);
    return !item || item->is_invariant;
}

static inline bool is_header_phi(const Candidate *loop, const Node *node)
{
    return node->op == OP_PHI && node->block == loop->header;
}

/* The integer that holds a pointer; any other type is itself. */
static inline TypeRef arithmetic_type(const Candidate *loop, TypeRef type)
{
    return type_is_pointer(type) ? loop->subtarget->address_type : type;
}

/* The steps, in order. Each that returns false has said why. */

/* body.c: needs `blocks`. */
bool find_shape(Candidate *loop, LoopRef reference);
bool collect_items(Candidate *loop);

/* carried.c */
bool classify_carried(Candidate *loop);

/* counter.c */
bool find_exit_test(Candidate *loop);

/* order.c */
bool schedule_items(Candidate *loop);

/* accesses.c */
void classify_accesses(Candidate *loop);

/* dependences.c */
bool test_dependences(Candidate *loop);

/* demand.c */
void find_demands(Candidate *loop);
/* Whether the item's low bits come from the low bits of its integer operands alone. */
bool is_narrowable(const Candidate *loop, const Item *item);

#endif
