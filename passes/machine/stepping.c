/* An increment moves, within its block, to an access that can do it on the way. The accesses that
 * it passes have their offsets changed, so every address stays as it was. */
#include "passes/machine/stepping.h"

#include "passes/machine/schedule.h"
#include "runtime/ir/builder.h"
#include "runtime/support/bits.h"

enum { DISTANCE_MOST = 24 };

typedef struct Increment {
    MachineFunction *machine;
    Register reg;
    int64_t step;
} Increment;

typedef enum Use { USE_NONE, USE_AS_BASE, USE_OTHER } Use;

static const InstructionInfo *info_of(const Increment *increment, uint32_t row)
{
    return &increment->machine->tables->instructions.items[row];
}

static bool is_plain_address(const Increment *increment, const MachineOperand *form)
{
    const InstructionInfo *info = info_of(increment, form->form);
    const OperandInfo *base = &increment->machine->tables->operands.items[info->operands.first];
    return form->form && !info->stepping &&
           (info->operands.count == 2 ? base->offset == 2
                                      : info->is_identity && base->kind == OPERAND_CLASS);
}

/* For USE_AS_BASE, `form` is the address, whose base is the only use of the register. */
static Use use_in(const Increment *increment, const MachineInstruction *instruction,
                  MachineOperand **form)
{
    Opcode effect = machine_effect(increment->machine, instruction);
    if (instruction->opcode != MACHINE_TARGET || (effect && !opcode_is_store(effect)))
        return USE_OTHER;
    Use use = USE_NONE;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind != MACHINE_REGISTER ||
            !registers_overlap(increment->machine->tables, operand->reg, increment->reg))
            continue;
        if (use || operand == instruction->operands || operand->reg != increment->reg ||
            operand[-1].kind != MACHINE_FORM || !is_plain_address(increment, operand - 1) ||
            instruction->guard)
            return USE_OTHER;
        use = USE_AS_BASE;
        *form = operand - 1;
    }
    return use;
}

static int64_t offset_of(const MachineOperand *form)
{
    return form->span == 2 ? form[2].immediate : 0;
}

static bool form_takes(const Increment *increment, uint32_t row, int64_t constant)
{
    const InstructionInfo *info = info_of(increment, row);
    const Subtarget *subtarget = increment->machine->subtarget;
    const uint64_t values[OPERAND_LIMIT] = {0, (uint64_t)constant &
                                                   low_mask(type_width(subtarget->address_type))};
    return info->operands.count == 2 && subtarget_enables(subtarget, info->predicate) &&
           class_has(subtarget, subtarget->tables->operands.items[info->operands.first].source,
                     increment->reg) &&
           expression_evaluate(subtarget->tables, info->condition, values);
}

/* `offset` is from what the register holds before it is stepped. */
static uint32_t stepping_form(const Increment *increment, const MachineOperand *form,
                              int64_t offset)
{
    const TargetTables *tables = increment->machine->tables;
    Stepping wanted = offset ? STEPPING_BEFORE : STEPPING_AFTER;
    uint32_t row =
        offset && offset != increment->step
            ? 0
            : tables->nonterminals.items[info_of(increment, form->form)->form_of].stepping_forms;
    while (row && (info_of(increment, row)->stepping != wanted ||
                   !form_takes(increment, row, increment->step)))
        row = info_of(increment, row)->next_stepping_form;
    return row;
}

static void take_over(const Increment *increment, MachineInstruction *access,
                      const MachineOperand *form, uint32_t row)
{
    uint32_t before = (uint32_t)(form - access->operands);
    uint32_t after = access->operand_count - before - 1 - form->span;
    const MachineOperand stepping[] = {{.kind = MACHINE_FORM, .span = 2, .form = row},
                                       register_operand(increment->reg, ACCESS_READ | ACCESS_WRITE),
                                       {.kind = MACHINE_IMMEDIATE, .immediate = increment->step}};
    MachineOperand *operands =
        ARENA_NEW(increment->machine->arena, MachineOperand, before + COUNT_OF(stepping) + after);
    memcpy(operands, access->operands, before * sizeof *operands);
    memcpy(operands + before, stepping, sizeof stepping);
    memcpy(operands + before + COUNT_OF(stepping), form + 1 + form->span, after * sizeof *operands);
    access->operands = operands;
    access->has_plain_operands = false;
    access->operand_count = (uint16_t)(before + COUNT_OF(stepping) + after);
}

/* `direction` is -1 to look among the earlier instructions, and 1 among the later. */
static bool try_to_fold(const Increment *increment, const InstructionArray *instructions,
                        uint32_t index, int direction)
{
    MachineOperand *passed[DISTANCE_MOST];
    uint32_t passed_count = 0;
    int64_t change = direction * increment->step;
    for (uint32_t distance = 0;
         distance < DISTANCE_MOST && (index += (uint32_t)direction) < instructions->count;
         distance++) {
        MachineOperand *form = NULL;
        Use use = use_in(increment, &instructions->items[index], &form);
        if (use == USE_OTHER)
            return false;
        if (use == USE_NONE)
            continue;
        uint32_t row =
            stepping_form(increment, form, offset_of(form) + (direction > 0 ? increment->step : 0));
        if (row) {
            take_over(increment, &instructions->items[index], form, row);
            while (passed_count)
                passed[--passed_count][2].immediate += change;
            return true;
        }
        /* Passing an access would make it wait, where the two could have shared a packet. */
        if (machine_has_packets(increment->machine) ||
            !form_takes(increment, form->form, offset_of(form) + change))
            return false;
        passed[passed_count++] = form;
    }
    return false;
}

static bool is_increment(const MachineFunction *machine, const MachineInstruction *instruction,
                         Increment *increment)
{
    if (!instruction->adds_constant || instruction->opcode != MACHINE_TARGET)
        return false;
    increment->reg = instruction->operands->reg;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_REGISTER && operand->reg != increment->reg)
            return false;
    }
    const Node *constant = node_at(machine->source, instruction->constant);
    increment->step = sign_extend(constant->bits, type_width(constant->type));
    return increment->step > INT32_MIN && increment->step < INT32_MAX;
}

void fold_increments(MachineFunction *machine)
{
    Increment increment = {.machine = machine};
    ARRAY_EACH(BlockRef, block, &machine->order) {
        InstructionArray *instructions = &machine_block(machine, *block)->instructions;
        for (uint32_t i = instructions->count; i--;) {
            MachineInstruction *instruction = &instructions->items[i];
            if (is_increment(machine, instruction, &increment) &&
                (try_to_fold(&increment, instructions, i, -1) ||
                 try_to_fold(&increment, instructions, i, 1)))
                memmove(instruction, instruction + 1,
                        (--instructions->count - i) * sizeof *instruction);
        }
    }
}
