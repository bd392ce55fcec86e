/* Matches an instruction against what a twin `replaces`. */
#include "passes/machine/twins.h"

typedef struct Walk {
    const MachineFunction *machine;
    const InstructionInfo *twin;
    const TwinStep *step;
    TwinMatch *match;
} Walk;

static inline bool bind(Walk *walk, uint32_t number, const MachineOperand *operand)
{
    const MachineFunction *machine = walk->machine;
    const OperandInfo *wanted =
        &machine->tables->operands.items[walk->twin->operands.first + number];
    walk->match->operands[number] = *operand;
    if (wanted->kind == OPERAND_FIXED)
        return operand->kind == MACHINE_REGISTER && operand->reg == wanted->source;
    if (wanted->kind != OPERAND_CLASS)
        return operand->kind == (wanted->kind == OPERAND_LABEL ? MACHINE_BLOCK : MACHINE_IMMEDIATE);
    return operand->kind == MACHINE_REGISTER &&
           class_has(machine->subtarget, wanted->source, operand->reg) &&
           (!wanted->tied_to || walk->match->operands[wanted->tied_to - 1].reg == operand->reg);
}

static bool match_arguments(Walk *walk, uint32_t row, const MachineOperand *operand);

static bool match_previous(Walk *walk, uint32_t row, const MachineOperand *operand)
{
    const MachineInstruction *previous = walk->match->previous;
    walk->match->passed = operand->reg;
    return previous && previous->opcode == MACHINE_TARGET && previous->instruction == row &&
           !machine_guard(walk->machine, previous) && previous->operands->reg == operand->reg &&
           match_arguments(walk, row, previous->operands);
}

static bool match_operand(Walk *walk, const MachineOperand *operand)
{
    const TwinStep *step = walk->step++;
    if (step->kind == TWIN_FORM)
        return operand->kind == MACHINE_FORM && operand->form == step->subject &&
               match_arguments(walk, operand->form, operand + 1);
    if (step->kind == TWIN_INSTRUCTION)
        return match_previous(walk, step->subject, operand);
    while (operand->kind == MACHINE_FORM &&
           walk->machine->tables->instructions.items[operand->form].is_identity)
        operand++;
    if (step->kind == TWIN_CONSTANT)
        return operand->kind == MACHINE_IMMEDIATE && operand->immediate == step->value;
    return bind(walk, step->subject, operand);
}

static bool match_arguments(Walk *walk, uint32_t row, const MachineOperand *operand)
{
    const TargetTables *tables = walk->machine->tables;
    EACH_RECORD(OperandInfo, info, tables->operands, tables->instructions.items[row].operands) {
        if (!info->is_result && !match_operand(walk, operand))
            return false;
        operand += 1 + operand->span;
    }
    return true;
}

bool twin_matches(const MachineFunction *machine, const TwinInfo *twin, TwinMatch *match)
{
    const TargetTables *tables = machine->tables;
    const InstructionInfo *info = &tables->instructions.items[twin->instruction];
    match->passed = NO_REGISTER;
    if (!subtarget_enables(machine->subtarget, info->predicate))
        return false;
    Walk walk = {machine, info, &tables->twin_steps.items[twin->steps.first], match};
    const MachineInstruction *original = match->original;
    for (uint32_t i = 0;
         i < info->operands.count && tables->operands.items[info->operands.first + i].is_result;
         i++) {
        if (!bind(&walk, i, &original->operands[i]))
            return false;
    }
    if (!match_arguments(&walk, original->instruction, original->operands))
        return false;
    if (info->guard)
        match->operands[info->guard - 1] = (MachineOperand){.kind = MACHINE_FORM};
    if (!info->condition)
        return true;
    uint64_t values[OPERAND_LIMIT];
    machine_operand_values(machine, info, match->operands, values);
    return expression_evaluate(tables, info->condition, values);
}

MachineInstruction twin_instruction(MachineFunction *machine, const TwinInfo *twin,
                                    const TwinMatch *match, const MachineOperand *guard)
{
    const InstructionInfo *instructions = machine->tables->instructions.items;
    const InstructionInfo *info = &instructions[twin->instruction];
    MachineInstruction made = *match->original;
    const MachineOperand *implicit =
        machine_operand(made.operands, instructions[made.instruction].operands.count);
    const MachineOperand *end = made.operands + made.operand_count;
    made.instruction = twin->instruction;
    made.has_plain_operands &= !guard && !match->passed;
    made.operand_count =
        (uint16_t)(info->operands.count + (guard ? guard->span : 0) + (size_t)(end - implicit));
    MachineOperand *out = made.operands =
        arena_allocate(machine->arena, (made.operand_count + 1U) * sizeof *out);
    for (uint32_t i = 0; i < info->operands.count; i++) {
        const MachineOperand *operand = guard && i + 1 == info->guard ? guard : &match->operands[i];
        for (uint32_t inner = 0; inner <= operand->span; inner++)
            *out++ = operand[inner];
    }
    while (implicit < end)
        *out++ = *implicit++;
    return made;
}
