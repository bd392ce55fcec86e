/* Legalisation: makes a lowered function into one that the selector cannot fail on.
 *
 * Afterwards every value has a legal type, and only these nodes remain: operations and constants
 * that the subtarget covers; UNDEF, POISON, SYMBOL and SLOT; PHI, FREEZE, KNOWN_ZEXT and
 * KNOWN_SEXT; intrinsics; INCOMING, GET_REGISTER and SET_REGISTER; EXTRACT_VALUE of a node with
 * several results; lowered calls, returns and inline assembly; JUMP, BRANCH, JUMP_INDIRECT and
 * UNREACHABLE.
 */
#ifndef ISEL_PASSES_LEGALISE_H
#define ISEL_PASSES_LEGALISE_H

#include "runtime/target/coverage.h"

/* Applies the calling conventions as it goes; `optimise` is for them. May add blocks. Fails, at its
 * location, on an operation that the description gives no way to compute. */
void legalise_function(Function *function, Subtarget *subtarget, bool optimise, Arena *scratch);

#endif
