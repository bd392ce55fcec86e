/* A hardware loop goes back to the address that its start gave it. */
#include "passes/machine/layout/layout.h"

static MachineOperand *label_of(const MachineInstruction *instruction)
{
    MachineOperand *operand = instruction->operands;
    while (operand->kind != MACHINE_BLOCK)
        operand++;
    return operand;
}

void aim_loop_starts(MachineFunction *machine)
{
    Map targets = {0};
    for (uint32_t round = 0; machine->has_hardware_loops && round < 2; round++) {
        ARRAY_EACH(BlockRef, block, &machine->order) {
            ARRAY_EACH(MachineInstruction, instruction,
                       &machine_block(machine, *block)->instructions) {
                Opcode effect = instruction->has_plain_operands
                                    ? OP_NONE
                                    : machine_effect(machine, instruction);
                if (round == 0 && effect == OP_BRANCH && instruction->loop)
                    map_set(machine->arena, &targets, instruction->loop,
                            label_of(instruction)->block);
                else if (round == 1 && effect == OP_START_LOOP &&
                         map_get(&targets, instruction->loop))
                    label_of(instruction)->block = map_get(&targets, instruction->loop);
            }
        }
    }
}
