/* Which target a module is compiled for, and with which features each of its functions is. */
#ifndef ISEL_PASSES_TARGETING_H
#define ISEL_PASSES_TARGETING_H

#include "passes/pipeline/options.h"
#include "runtime/ir/module.h"
#include "runtime/ir/reader.h"
#include "runtime/target/subtarget.h"

/* Ends with NULL, like any list of candidates. The build generates it. */
extern const TargetTables *const isel_builtin_targets[];

/* Zero but for the first three fields is ready. All that it makes lives in the module's arena. */
typedef struct Targeting {
    Module *module;
    const Options *options;
    const TargetTables *const *candidates;

    const TargetTables *tables;
    const char *triple;
    Subtarget *module_subtarget;
    ARRAY(Subtarget *) subtargets;
    Map subtargets_by_request;
} Targeting;

/* Reads the module, with the target's data layout if it states none. That no candidate suits it is
 * not yet an error. */
void targeting_read_module(Targeting *targeting, Source source);
/* The same, by reader_read_module. */
void targeting_read_outline(Targeting *targeting, Reader *reader, bool may_postpone);

/* In place of reading: gives an empty module the layout of the target that the options choose. */
void targeting_start_module(Targeting *targeting);

/* Both fail if no candidate suits the module, or if the target refuses the features. */
Subtarget *targeting_for_module(Targeting *targeting);
Subtarget *targeting_for_function(Targeting *targeting, const Symbol *function);

#endif
