#include "passes/machine/layout/branches.h"

static uint16_t opposite_of(const MachineFunction *machine, uint32_t row)
{
    const InstructionInfo *instructions = machine->tables->instructions.items;
    uint16_t opposite = instructions[row].opposite;
    return opposite && subtarget_enables(machine->subtarget, instructions[opposite].predicate)
               ? opposite
               : 0;
}

/* The branch's only form, which is its condition, if that has an opposite. */
static MachineOperand *invertible_form(const MachineFunction *machine,
                                       const MachineInstruction *branch)
{
    MachineOperand *form = NULL;
    for (uint32_t i = 0; i < branch->operand_count; i += 1 + branch->operands[i].span) {
        if (branch->operands[i].kind != MACHINE_FORM)
            continue;
        if (form)
            return NULL;
        form = &branch->operands[i];
    }
    return form && opposite_of(machine, form->form) ? form : NULL;
}

bool branch_is_invertible(const MachineFunction *machine, const MachineInstruction *branch)
{
    return opposite_of(machine, branch->instruction) || invertible_form(machine, branch);
}

void branch_invert(const MachineFunction *machine, MachineInstruction *branch)
{
    uint16_t opposite = opposite_of(machine, branch->instruction);
    MachineOperand *form = invertible_form(machine, branch);
    if (opposite)
        branch->instruction = opposite;
    else if (form)
        form->form = opposite_of(machine, form->form);
}
