/* Pre- and post-indexed addressing. */
#ifndef ISEL_PASSES_STEPPING_H
#define ISEL_PASSES_STEPPING_H

#include "runtime/machine/machine.h"

/* After expand_pseudo_instructions: has a load or store do the work of an instruction that adds a
 * constant to its base register, where its operand has a form that `steps`. */
void fold_increments(MachineFunction *machine);

#endif
