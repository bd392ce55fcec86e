/* The interleaved-access pass: a wide load that is only dealt into fields, or a store of fields
 * that were only just woven together, becomes one access that the target covers. It stays where the
 * original was, and touches no byte that the original did not. */
#ifndef ISEL_PASSES_INTERLEAVE_H
#define ISEL_PASSES_INTERLEAVE_H

#include "runtime/target/coverage.h"

void combine_interleaved_accesses(Function *function, Subtarget *subtarget, Arena *scratch);

#endif
