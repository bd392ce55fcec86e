/* Instruction selection. */
#ifndef ISEL_PASSES_SELECT_H
#define ISEL_PASSES_SELECT_H

#include "runtime/machine/machine.h"

typedef struct SelectOptions {
    bool optimise;
    bool optimise_size;
} SelectOptions;

/* The function is legal and has no unreachable block; `cfg` is current, with its frequencies. The
 * result lives in its arena. Afterwards the function's own blocks are only of historical interest.
 */
MachineFunction *select_instructions(Function *function, const Cfg *cfg, Subtarget *subtarget,
                                     SelectOptions options, Arena *scratch);

#endif
