/* Applies the calling conventions. Each function here may make operations and types that are not
 * legal, but none on aggregates or pointers other than COMPOSE and EXTRACT_VALUE; the legaliser
 * calls them as it goes, so that its own library calls are lowered like any other. They expect
 * pointers to have become integers in the nodes, though not in the signatures.
 *
 * An aggregate argument or return value is taken apart with EXTRACT_VALUE, down to its scalars and
 * vectors, and an aggregate parameter or result is put together with COMPOSE. */
#ifndef ISEL_PASSES_LOWER_CALLS_H
#define ISEL_PASSES_LOWER_CALLS_H

#include "runtime/target/coverage.h"

typedef struct CallLowering CallLowering;

/* Replaces every PARAMETER by nodes at the start of the entry block. Call it first.
 * For a function that has no convention it yields NULL, and an INCOMING's `index` is the
 * parameter's. */
CallLowering *lower_parameters(Function *function, Subtarget *subtarget, bool optimise,
                               Arena *scratch);

/* With no convention to split or widen a value, fails unless a class holds each that is passed. */
void require_transfer_in_registers(const Function *function, const Subtarget *subtarget,
                                   const Node *node);

/* Whether the node is one that `lower_call_node` has yet to see: a CALL, RETURN or INLINE_ASM with
 * no placement, VA_START, VA_COPY, VA_ARG, STACK_SAVE, STACK_RESTORE, or a dynamic ALLOCA. */
bool needs_call_lowering(const Node *node);

/* Replaces or erases the node, building only before it; a tail call also takes the place of the
 * terminator after it. A lowered node's operands have legal types. Its own type is void, a legal
 * type, or a structure of legal types that only EXTRACT_VALUE uses. */
void lower_call_node(CallLowering *lowering, ValueRef value);

#endif
