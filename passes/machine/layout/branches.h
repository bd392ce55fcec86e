/* What ordering blocks and settling ranges both do to branches. */
#ifndef ISEL_PASSES_BRANCHES_H
#define ISEL_PASSES_BRANCHES_H

#include "passes/machine/layout/layout.h"

/* The block operand of a jump or branch, or NULL. */
static inline MachineOperand *branch_target(const MachineInstruction *branch)
{
    for (MachineOperand *operand = branch->operands + branch->operand_count;
         operand > branch->operands;) {
        if ((--operand)->kind == MACHINE_BLOCK)
            return operand;
    }
    return NULL;
}

bool branch_is_invertible(const MachineFunction *machine, const MachineInstruction *branch);

/* Negates the condition of a branch that is invertible. */
void branch_invert(const MachineFunction *machine, MachineInstruction *branch);

#endif
