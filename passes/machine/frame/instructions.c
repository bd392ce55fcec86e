/* Fills in the instructions that a description's `frame` names. */
#include "passes/machine/frame/plan.h"

typedef ARRAY(MachineOperand) OperandArray;

static bool fill_operands(const Frame *frame, const InstructionInfo *info, FrameOperands given,
                          OperandArray *operands)
{
    const MachineFunction *machine = frame->machine;
    Arena *arena = machine->arena;
    uint32_t taken = 0;
    EACH_RECORD(OperandInfo, operand, machine->tables->operands, info->operands) {
        if (operand->kind == OPERAND_IMMEDIATE) {
            if (sign_extend((uint64_t)given.constant, type_width(operand->type)) != given.constant)
                return false;
            ARRAY_PUSH(arena, operands,
                       (MachineOperand){.kind = MACHINE_IMMEDIATE, .immediate = given.constant});
        } else if (operand->kind == OPERAND_FIXED) {
            ARRAY_PUSH(
                arena, operands,
                register_operand(operand->source, operand->is_result ? ACCESS_WRITE : ACCESS_READ));
        } else if (operand->kind == OPERAND_LIST) {
            ARRAY_PUSH(arena, operands,
                       (MachineOperand){.kind = MACHINE_FORM, .span = given.count});
            for (; taken < given.count; taken++)
                ARRAY_PUSH(arena, operands, register_operand(given.registers[taken], given.access));
        } else {
            if (taken == given.count ||
                !class_has(machine->subtarget, operand->source, given.registers[taken]))
                return false;
            ARRAY_PUSH(arena, operands, register_operand(given.registers[taken++], given.access));
        }
    }
    return taken == given.count;
}

static bool meets_condition(const MachineFunction *machine, const InstructionInfo *info,
                            MachineOperand *operands)
{
    if (!info->condition)
        return true;
    uint64_t values[OPERAND_LIMIT];
    machine_operand_values(machine, info, operands, values);
    return expression_evaluate(machine->tables, info->condition, values);
}

bool frame_instruction(const Frame *frame, Range candidates, FrameOperands operands,
                       MachineInstruction *instruction)
{
    MachineFunction *machine = frame->machine;
    const TargetTables *tables = machine->tables;
    OperandArray filled = {0};
    for (uint32_t i = 0; i < candidates.count; i++) {
        uint32_t row = list_item(tables, candidates, i);
        const InstructionInfo *info = &tables->instructions.items[row];
        filled.count = 0;
        if (!subtarget_enables(machine->subtarget, info->predicate) ||
            (info->effect == OP_RETURN) != (operands.effect == OP_RETURN) ||
            !fill_operands(frame, info, operands, &filled) ||
            !meets_condition(machine, info, filled.items))
            continue;
        ARRAY_PUSH(machine->arena, &filled,
                   register_operand(frame->stack_pointer, ACCESS_READ | ACCESS_WRITE));
        *instruction = machine_instruction(machine, MACHINE_TARGET, filled.items, filled.count);
        instruction->instruction = (uint16_t)row;
        return true;
    }
    return false;
}
