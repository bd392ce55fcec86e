/* What the parts of lowering share. Each `lower_` function takes a node whose operands have been
 * lowered, builds before it, and builds only what needs no more lowering. */
#ifndef ISEL_PASSES_LOWERING_H
#define ISEL_PASSES_LOWERING_H

#include "passes/ir/compute.h"
#include "passes/ir/lower/lower.h"
#include "runtime/ir/module.h"

/* The most scalars that an aggregate value may have. */
enum { AGGREGATE_SCALAR_LIMIT = 4096 };

typedef struct SplitPhi {
    const Node *whole;
    const ValueRef *parts; /* phis that have no operands yet */
} SplitPhi;

typedef struct Aggregates {
    Map scalar_counts;         /* by type, plus one */
    Map lowered_types;         /* by type */
    Map scalars_by_value;      /* an index into `scalars`, plus one */
    ARRAY(ValueRef *) scalars; /* in the order of their addresses */
    ARRAY(SplitPhi) phis;
    IndexArray retired; /* split nodes, out of their blocks but still used */
} Aggregates;

typedef struct Lowering {
    Function *function;
    Module *module;
    Subtarget *subtarget;
    Arena *scratch;
    TypeRef address_type;
    Aggregates aggregates;
    bool is_at_phi;       /* so what is built goes at the end of another block */
    IndexArray atomics;   /* that wait until blocks may be split */
    Map thread_addresses; /* by block and symbol */
    Map types_without_buffers;
} Lowering;

/* For a scalar or a vector. */
static inline TypeRef without_pointer(const Lowering *lowering, TypeRef type)
{
    return type_is_pointer(type) ? type_with_lane(type, lowering->address_type) : type;
}

bool function_prefers_size(const Function *function);

void lower_element_address(Lowering *lowering, ValueRef value);
void lower_alloca(Lowering *lowering, ValueRef value);

/* The type with integers for pointers. Refuses one that cannot be split. */
TypeRef lower_aggregate_type(Lowering *lowering, TypeRef type, Location location);
/* For a node that makes an aggregate, takes a member from one, or stores one. */
void lower_aggregate_node(Lowering *lowering, ValueRef value);
/* Makes an aggregate operand a COMPOSE, unless it comes whole from a call or a parameter. */
void lower_aggregate_operand(Lowering *lowering, ValueRef user, uint32_t index);
/* Completes the phis, once every node has been lowered. */
void finish_aggregates(Lowering *lowering);

/* NO_VALUE if a lane has yet to be computed, as an address has. */
ValueRef lower_vector_constant(Lowering *lowering, const Node *constant, TypeRef type);
void lower_lane_index(Lowering *lowering, ValueRef value);

void lower_class_test(Lowering *lowering, ValueRef value);
/* Does nothing to a call of anything else. */
void lower_intrinsic_call(Lowering *lowering, ValueRef value);

/* Reads it, unless a value is `written`. NO_VALUE if the description has no such register. */
ValueRef access_system_register(Lowering *lowering, Builder *builder, String name, TypeRef type,
                                ValueRef written);

/* The description's instruction for an intrinsic that lowering itself calls, or NO_VALUE. */
ValueRef build_service(Lowering *lowering, Builder *builder, const char *name, TypeRef result,
                       const ValueRef *arguments, uint32_t count);

ValueRef lower_thread_local(Lowering *lowering, Builder *builder, SymbolAddress address);

/* For a fence or an atomic access; the second completes them, once every node has been lowered. */
void note_atomic(Lowering *lowering, ValueRef value);
void lower_atomics(Lowering *lowering);

SlotRank rank_of_local(Lowering *lowering, TypeRef type, uint64_t count);
void protect_stack(Lowering *lowering);

/* May leave blocks unreachable. */
void lower_switches(Lowering *lowering, const IndexArray *switches);

#endif
