/* Lowering: removes what the normaliser and the legaliser need never see. It runs first.
 *
 * Afterwards there are no constant expressions, pointer types (but in signatures), element
 * addresses, static allocas, switches, memory intrinsics, IS_FPCLASS, atomic operations, addresses
 * of thread-local variables or unreachable blocks.
 * Aggregates remain only as parameters, arguments, results and returned values, which COMPOSE makes
 * and EXTRACT_VALUE takes apart. A vector constant is a splat if its lanes agree, and otherwise a
 * COMPOSE in no block; the mask of a SHUFFLE stays as it was written. */
#ifndef ISEL_PASSES_LOWER_H
#define ISEL_PASSES_LOWER_H

#include "runtime/target/coverage.h"

/* Changes the control flow. Fails, at its location, on what isel cannot compile. */
void lower_function(Function *function, Subtarget *subtarget, Arena *scratch);

/* Replaces one MEMCPY, MEMMOVE or MEMSET by loads and stores, or by a call. */
void lower_memory_intrinsic(Function *function, Subtarget *subtarget, ValueRef value);

/* The narrowest legal integer of at least `width` bits, or that width itself if there is none. */
TypeRef integer_holding(const Subtarget *subtarget, unsigned width);

static inline TypeRef c_int_type(TypeRef address_type)
{
    return type_width(address_type) < type_width(TYPE_I32) ? TYPE_I16 : TYPE_I32;
}

#endif
