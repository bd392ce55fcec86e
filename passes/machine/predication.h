/* Guarded instructions in the place of short branches. */
#ifndef ISEL_PASSES_PREDICATION_H
#define ISEL_PASSES_PREDICATION_H

#include "runtime/machine/machine.h"

/* Between expand_pseudo_instructions and lay_out_blocks. From here on a guarded return may stand
 * before a block's jump, and the lists of predecessors are out of date. */
void convert_ifs(MachineFunction *machine, Arena *scratch);

/* Whether an instruction must announce each run of guarded ones. */
static inline bool machine_has_guard_blocks(const MachineFunction *machine)
{
    return subtarget_setting(machine->subtarget, SETTING_GUARD_BLOCK)->text != NULL;
}

/* Whether `next` can join the run that starts at `first` and ends just before it. */
bool guard_block_goes_on(const MachineFunction *machine, const MachineInstruction *first,
                         const MachineInstruction *next);

#endif
