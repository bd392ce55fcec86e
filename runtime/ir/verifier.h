/* Checks that IR is well formed, so that nothing after it has to. */
#ifndef ISEL_IR_VERIFIER_H
#define ISEL_IR_VERIFIER_H

#include "runtime/ir/module.h"

/* All fail on the first fault. Lowered IR, whose addresses are integers, is well formed too. The
 * first leaves a postponed body to the second, and the last also checks the counts of uses. */
void module_verify(Module *module, Arena *scratch);
void function_verify_as_read(Function *function, Arena *scratch);
void function_verify(Function *function, Arena *scratch);

/* The types of one node alone. */
void node_verify(Function *function, ValueRef value, Arena *scratch);

/* For a SHAPE_CONVERSION operation. */
bool conversion_is_valid(Opcode op, TypeRef from, TypeRef to);

#endif
