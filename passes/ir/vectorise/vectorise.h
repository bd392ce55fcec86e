/* The loop vectoriser. It takes and leaves IR that has not been lowered; see docs/vectoriser.md. */
#ifndef ISEL_PASSES_VECTORISE_H
#define ISEL_PASSES_VECTORISE_H

#include "runtime/target/coverage.h"

/* These override each loop's hints; 0 leaves them alone. */
typedef struct VectoriseOptions {
    uint32_t width;
    uint32_t interleave;
} VectoriseOptions;

/* The function has no unreachable block, and is left with none. Changes the control flow. */
void vectorise_loops(Function *function, Subtarget *subtarget, VectoriseOptions options,
                     Arena *scratch);

#endif
