/* The parallel-dsp pass: dual and long multiply-accumulates. */
#ifndef ISEL_PASSES_PARALLEL_DSP_H
#define ISEL_PASSES_PARALLEL_DSP_H

#include "runtime/target/coverage.h"

/* For a normalised function. In each tree of additions and subtractions, pairs the products of
 * adjacent halfwords, where the target covers the result. Every value keeps its exact width. */
void form_parallel_dsp(Function *function, Subtarget *subtarget, Arena *scratch);

#endif
