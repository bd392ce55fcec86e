/* Applies the description's constraints and modifiers to inline assembly. */
#ifndef ISEL_PASSES_LOWER_ASSEMBLY_H
#define ISEL_PASSES_LOWER_ASSEMBLY_H

#include "runtime/target/coverage.h"

/* Replaces an INLINE_ASM, as lower_call_node promises. The new node's operands are all in
 * registers: constants and symbols have become part of its template. Fails at its location. */
void lower_inline_assembly(Function *function, Subtarget *subtarget, ValueRef value);

#endif
