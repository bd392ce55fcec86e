/* A function that is built by calls. It is alone in its own module. */
#ifndef ISEL_API_FUNCTION_H
#define ISEL_API_FUNCTION_H

#include "api/context.h"
#include "runtime/include/isel/select.h"
#include "runtime/ir/builder.h"

typedef struct Incoming {
    ValueRef phi;
    ValueRef value;
    BlockRef block;
} Incoming;

struct isel_function {
    Diagnostics diagnostics;
    isel_status status;  /* of the first failure */
    isel_status failure; /* what one would be now */
    const char *messages;

    Options options;
    Module module;
    Targeting targeting;
    Arena scratch;

    Builder builder;
    Map operations;           /* by Name */
    ARRAY(Incoming) incoming; /* the phis get these when the building ends */
    bool is_built;

    String assembly;
    const isel_instruction *first_instruction;
    size_t virtual_count;
};

/* Runs a call's work under a guard, unless the function has failed. It fails one that is built. */
isel_status function_serve(isel_function *function, void (*work)(isel_function *, void *),
                           void *argument);

#define FUNCTION_FAIL(function, ...) \
    diagnostics_fail(&(function)->diagnostics, (function)->builder.location, __VA_ARGS__)

/* Ends the building, and verifies the result. */
FunctionJob function_finish(isel_function *function);

void function_run_stage(isel_function *function, StageKey key, FunctionJob *job);

#endif
