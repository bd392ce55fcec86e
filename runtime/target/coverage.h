/* What passes ask of a target's tables, for one choice of features. The answers depend on nothing
 * else, and are remembered. */
#ifndef ISEL_TARGET_COVERAGE_H
#define ISEL_TARGET_COVERAGE_H

#include "runtime/ir/builder.h"
#include "runtime/ir/fold.h"

typedef struct Subtarget Subtarget;

/* In the description's units, where a simple instruction costs 1. */
typedef uint32_t Cost;
#define COST_IMPOSSIBLE UINT32_MAX

/* Of a node that yields a structure: the type of each result, if they are the operation's own. */
TypeRef operation_result_type(const Function *function, const Node *node);

static inline Operation operation_of(const Function *function, const Node *node)
{
    return (Operation){
        .op = node->op,
        .type = type_is_aggregate(node->type) ? operation_result_type(function, node) : node->type,
        .operand_type = node->operand_count ? operand_node(function, node, 0)->type : TYPE_VOID,
        .detail_type = opcode_has(node->op, PROPERTY_DETAILED) ? node->detail_type : TYPE_VOID};
}

/* A type is legal if a register class holds it. Every target holds i1, and an integer as wide as a
 * pointer. */
bool target_holds(const Subtarget *subtarget, TypeRef type);

/* The least cost of a rule that matches the operation alone, on registers, with no condition but
 * features; COST_IMPOSSIBLE if there is none. A SELECT's `operand_type` is i1; a load's is the
 * address's; a store's is the value's, and its `type` is void. */
Cost target_cost(Subtarget *subtarget, Operation operation);

/* Whether the operation is legal. */
static inline bool target_covers(Subtarget *subtarget, Operation operation)
{
    return target_cost(subtarget, operation) != COST_IMPOSSIBLE;
}

/* Whether a load or store is legal where it is aligned to its `detail_type`'s size. */
bool target_covers_if_aligned(Subtarget *subtarget, Operation access);

/* Whether some rule matches the node with its constant operands as they are and the others in
 * registers: a rotation by 8, say, where one by a register is not legal. */
bool target_covers_node(Subtarget *subtarget, Function *function, ValueRef value);

/* The cost of a PERMUTE by that row of `permutations`. One that takes no lane of its second operand
 * must be given the first again. */
Cost target_permutation_cost(Subtarget *subtarget, uint32_t permutation);

/* Builds what stands for a call to an intrinsic that the description declares: its expansion, or an
 * INTRINSIC. Pointers are integers by now. Returns NO_VALUE if there is none of that name and type.
 */
ValueRef target_build_intrinsic(Subtarget *subtarget, Builder *builder, String name, TypeRef result,
                                const ValueRef *arguments, uint32_t count);

/* Whether the features allow some rule or expansion for the intrinsic of exactly that name. */
bool target_offers(const Subtarget *subtarget, const char *name);

/* Whether some rule matches the constant, constant splat or symbol address. */
bool target_covers_constant(Subtarget *subtarget, Function *function, ValueRef constant);

/* The description's routine for the operation, or NULL. It takes the operands in order. */
typedef struct LibraryRoutine {
    const char *name;
    const char *convention; /* a name for Signature.convention, or NULL */
    /* For a comparison: the routine returns an i32, and this compares that with zero. */
    Opcode result_test;
    /* The routine returns this many values of the type, of which the one at `result_index` is
     * wanted: 2 and 1 for a remainder that comes after its quotient. */
    uint8_t result_count;
    uint8_t result_index;
} LibraryRoutine;

bool target_library_routine(Subtarget *subtarget, Operation operation, LibraryRoutine *routine);

/* Builds the description's cheapest `expand` of the node from operations that are legal, have a
 * routine, or expand in turn without a cycle, and returns what stands for the node; or builds
 * nothing and returns NO_VALUE. It may use types that are not legal only if the node does. */
ValueRef target_expand(Subtarget *subtarget, Builder *builder, const Node *node);

/* Whether target_expand would succeed. An expansion for a scalar also serves vectors of it. */
bool target_expands(Subtarget *subtarget, Operation operation);

/* Whether a rule compares these vectors, to a mask or to lanes of 0 or -1. */
bool target_compares(Subtarget *subtarget, Opcode op, TypeRef vector);

/* Whether a load or store of `type` may be made at that alignment. */
bool target_allows_access(const Subtarget *subtarget, TypeRef type, uint64_t alignment);

#endif
