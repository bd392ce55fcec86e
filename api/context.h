/* What a function takes from the context that it is made from. */
#ifndef ISEL_API_CONTEXT_H
#define ISEL_API_CONTEXT_H

#include "passes/pipeline/pipeline.h"
#include "runtime/include/isel.h"

struct isel_context {
    PipelineSettings settings;    /* its options' values are from malloc */
    const TargetTables **targets; /* from malloc, once one has been added */
    Diagnostics diagnostics;      /* its arena holds the results */
    String assembly;
    const char *messages;
};

/* In bytes, with the NULL at its end. */
static inline size_t target_list_size(const TargetTables *const *targets)
{
    size_t count = 0;
    while (targets[count])
        count++;
    return (count + 1) * sizeof *targets;
}

#endif
