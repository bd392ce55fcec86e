/* The choices of triple, CPU and features under which a target is examined. */
#ifndef ISEL_GEN_CHECK_PROCESSORS_H
#define ISEL_GEN_CHECK_PROCESSORS_H

#include "runtime/target/subtarget.h"

typedef struct Processor {
    const char *flags;        /* that make isel-llc compile for it */
    ARRAY(const char *) cpus; /* all that have the same rules */
    Subtarget *subtarget;     /* NULL if there is a `problem` */
    const char *problem;
    bool is_position_independent;
} Processor;

typedef ARRAY(Processor) ProcessorArray;

/* Every CPU, then every triple, then each feature that those leave always on or always off. No two
 * enable the same rules, and those that the description calls `unsupported` are left out. */
ProcessorArray list_processors(const TargetTables *tables, Arena *arena);

/* The words of the first error. The diagnostics are left empty. */
const char *take_first_error(Diagnostics *diagnostics, Arena *arena);

#endif
