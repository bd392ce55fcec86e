/* Measures instructions, and lengthens the branches that might not reach. */
#include "passes/machine/layout/ranges.h"

#include "passes/machine/predication.h"
#include "runtime/ir/module.h"
#include "runtime/machine/assembly.h"
#include "runtime/support/bits.h"

#include <stdlib.h>

static const int64_t ANY_DISTANCE = INT64_MAX / 4;

/* Forms nest only as deeply as the rules built them. */
static uint32_t find_in_operands(const TargetTables *tables, uint32_t row, MachineOperand *operand,
                                 MachineOperandKind kind, Reference *references, uint32_t count)
{
    EACH_RECORD(OperandInfo, info, tables->operands, tables->instructions.items[row].operands) {
        if (operand->kind == MACHINE_FORM && operand->form) {
            count = find_in_operands(tables, operand->form, operand + 1, kind, references, count);
        } else if (operand->kind == kind && count < OPERAND_LIMIT) {
            bool is_limited = info->reach_back || info->reach_ahead;
            references[count++] =
                (Reference){.operand = operand,
                            .back = is_limited ? info->reach_back : -ANY_DISTANCE,
                            .ahead = is_limited ? info->reach_ahead : ANY_DISTANCE};
        }
        operand += 1 + operand->span;
    }
    return count;
}

uint32_t find_references(const MachineFunction *machine, const MachineInstruction *instruction,
                         MachineOperandKind kind, Reference references[OPERAND_LIMIT])
{
    if (instruction->opcode != MACHINE_TARGET)
        return 0;
    return find_in_operands(machine->tables, instruction->instruction, instruction->operands, kind,
                            references, 0);
}

int64_t worst_size_of_any(const Ranges *ranges, const MachineInstruction *instruction)
{
    const MachineFunction *machine = ranges->machine;
    if (instruction->opcode == MACHINE_INLINE_ASM)
        return instruction->placement->assembly->size;
    if (instruction->opcode == MACHINE_POOL_ENTRY)
        return machine->literals.items[instruction->operands->literal].size;
    const InstructionInfo *instructions = machine->tables->instructions.items;
    const InstructionInfo *info = &instructions[instruction->instruction];
    int64_t size = info->size + (info->effect == OP_BRANCH ? 2 * ranges->jump_size : 0);
    if (machine_guard(machine, instruction) && machine_has_guard_blocks(machine))
        size += subtarget_setting(machine->subtarget, SETTING_INSTRUCTION_SIZE)->number;
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_FORM)
            size += instructions[operand->form].size;
    }
    return size;
}

void put_jump(const Ranges *ranges, InstructionArray *out, BlockRef target)
{
    expand_jump(ranges->expander, out, target);
    if (ranges->far_jump)
        ARRAY_LAST(out).instruction = ranges->far_jump;
}

BlockRef append_new_block(Ranges *ranges)
{
    MachineFunction *machine = ranges->machine;
    BlockRef ref = machine_block_create(machine);
    machine_block(machine, ref)->frequency =
        machine_block(machine, ARRAY_LAST(&ranges->order))->frequency;
    ARRAY_PUSH(machine->arena, &ranges->order, ref);
    return ref;
}

void adopt_new_order(Ranges *ranges)
{
    MachineFunction *machine = ranges->machine;
    machine->order.items = ranges->order.items;
    machine->order.count = ranges->order.count;
    machine->order.capacity = ranges->order.capacity;
    ranges->order = (IndexArray){0};
}

static void measure_references(const MachineFunction *machine,
                               const MachineInstruction *instruction, BlockSize *size)
{
    Reference references[OPERAND_LIMIT];
    Opcode effect = machine_effect(machine, instruction);
    if ((effect == OP_BRANCH || effect == OP_JUMP) &&
        find_references(machine, instruction, MACHINE_BLOCK, references))
        size->least_reach =
            MINIMUM(size->least_reach, MINIMUM(-references->back, references->ahead));
    EACH_OPERAND(operand, instruction)
        size->literal_count += operand->kind == MACHINE_LITERAL;
}

BlockSize *measure_block(Ranges *ranges, BlockRef ref)
{
    const MachineFunction *machine = ranges->machine;
    while (ranges->sizes.count <= ref)
        ARRAY_PUSH(machine->arena, &ranges->sizes, (BlockSize){0});
    if (ranges->sizes.items[ref].is_known)
        return &ranges->sizes.items[ref];
    const InstructionArray *instructions = &machine_block(machine, ref)->instructions;
    BlockSize size = {.least_reach = ANY_DISTANCE, .is_known = true};
    ARRAY_EACH(MachineInstruction, instruction, instructions) {
        size.bytes += worst_size(ranges, instruction);
        if (!instruction->has_plain_operands)
            measure_references(machine, instruction, &size);
    }
    if (size.bytes && instructions->items->opcode == MACHINE_POOL_ENTRY)
        size.bytes += POOL_PADDING;
    ranges->sizes.items[ref] = size;
    return &ranges->sizes.items[ref];
}

static bool reaches(const Reference *reference, int64_t distance)
{
    return reference->back <= distance && distance <= reference->ahead;
}

static InstructionArray *last_instructions(const Ranges *ranges)
{
    return &machine_block(ranges->machine, ARRAY_LAST(&ranges->order))->instructions;
}

static _Noreturn void fail_too_far(const MachineFunction *machine)
{
    const Module *module = machine->source->module;
    diagnostics_fail(module->diagnostics, symbol_at(module, machine->source->symbol)->location,
                     "this function is too large for the target's jumps");
}

static void put_far_jump(const Ranges *ranges, BlockRef target, int64_t distance)
{
    InstructionArray *out = last_instructions(ranges);
    put_jump(ranges, out, target);
    Reference references[OPERAND_LIMIT];
    if (find_references(ranges->machine, &ARRAY_LAST(out), MACHINE_BLOCK, references) &&
        !(reaches(references, distance) && reaches(references, distance - 3 * ranges->jump_size)))
        fail_too_far(ranges->machine);
}

/* The branch, which ends the new order so far, comes to skip a jump or to go to one. */
static void lengthen_branch(Ranges *ranges, int64_t distance)
{
    MachineFunction *machine = ranges->machine;
    BlockRef source = ARRAY_LAST(&ranges->order);
    MachineInstruction *branch = &ARRAY_LAST(last_instructions(ranges));
    MachineOperand *label = branch_target(branch);
    BlockRef target = label->block;
    if (branch_is_invertible(machine, branch)) {
        branch_invert(machine, branch);
        put_far_jump(ranges, target, distance);
        label->block = append_new_block(ranges);
        return;
    }
    label->block = append_new_block(ranges);
    put_far_jump(ranges, target, distance);
    BlockRef rest = append_new_block(ranges);
    put_jump(ranges, &machine_block(machine, source)->instructions, rest);
}

/* Moves the block to the new order; a branch that is lengthened splits it. */
static void settle_block(Ranges *ranges, BlockRef ref, const int64_t *starts)
{
    MachineFunction *machine = ranges->machine;
    InstructionArray all = machine_block(machine, ref)->instructions;
    machine_block(machine, ref)->instructions = (InstructionArray){0};
    ARRAY_PUSH(machine->arena, &ranges->order, ref);
    int64_t position = starts[ref];
    ARRAY_EACH(MachineInstruction, instruction, &all) {
        ARRAY_PUSH(machine->arena, last_instructions(ranges), *instruction);
        Reference references[OPERAND_LIMIT];
        if (find_references(machine, instruction, MACHINE_BLOCK, references)) {
            int64_t distance = starts[references->operand->block] - position;
            if (!reaches(references, distance) && machine_effect(machine, instruction) != OP_BRANCH)
                fail_too_far(machine);
            if (!reaches(references, distance))
                lengthen_branch(ranges, distance);
        }
        position += worst_size(ranges, instruction);
    }
}

typedef struct Extent {
    int64_t *starts; /* by block */
    int64_t size;
} Extent;

static Extent measure(Ranges *ranges)
{
    const MachineFunction *machine = ranges->machine;
    Extent extent = {.starts = ARENA_NEW(machine->arena, int64_t, machine->blocks.count)};
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        extent.starts[*ref] = extent.size;
        extent.size += measure_block(ranges, *ref)->bytes;
    }
    return extent;
}

/* How far ahead an instruction reaches, if it is a jump with no operand but its label; else 0. */
static int64_t reach_of_jump(const TargetTables *tables, uint32_t row)
{
    const InstructionInfo *info = &tables->instructions.items[row];
    if (info->effect != OP_JUMP || info->operands.count != 1)
        return 0;
    int64_t ahead = tables->operands.items[info->operands.first].reach_ahead;
    return ahead ? ahead : ANY_DISTANCE;
}

/* Makes every jump the one that reaches farthest, if that is not the usual one. */
static void use_far_jumps(Ranges *ranges, uint32_t usual)
{
    MachineFunction *machine = ranges->machine;
    const TargetTables *tables = machine->tables;
    uint32_t farthest = usual;
    for (uint32_t row = 1; row < tables->instructions.count; row++) {
        if (reach_of_jump(tables, row) > reach_of_jump(tables, farthest) &&
            subtarget_enables(machine->subtarget, tables->instructions.items[row].predicate))
            farthest = row;
    }
    if (farthest == usual)
        return;
    ranges->far_jump = (uint16_t)farthest;
    ranges->sizes.count = 0;
    ranges->jump_size = tables->instructions.items[farthest].size;
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        ARRAY_EACH(MachineInstruction, instruction, &machine_block(machine, *ref)->instructions) {
            if (instruction->opcode == MACHINE_TARGET && instruction->instruction == usual)
                instruction->instruction = ranges->far_jump;
        }
    }
}

/* Whether every label of the block is within its least reach, from anywhere in it. */
static bool labels_are_near(Ranges *ranges, BlockRef ref, Extent extent)
{
    const BlockSize *size = measure_block(ranges, ref);
    ARRAY_EACH(MachineInstruction, instruction,
               &machine_block(ranges->machine, ref)->instructions) {
        const MachineOperand *label =
            instruction->has_plain_operands ? NULL : branch_target(instruction);
        if (label &&
            (!opcode_has(machine_effect(ranges->machine, instruction), PROPERTY_TERMINATOR) ||
             llabs(extent.starts[label->block] - extent.starts[ref]) + size->bytes >
                 size->least_reach))
            return false;
    }
    return true;
}

static void lengthen_branches(Ranges *ranges, Extent extent)
{
    MachineFunction *machine = ranges->machine;
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        if (measure_block(ranges, *ref)->least_reach < extent.size &&
            !labels_are_near(ranges, *ref, extent))
            settle_block(ranges, *ref, extent.starts);
        else
            ARRAY_PUSH(machine->arena, &ranges->order, *ref);
    }
    adopt_new_order(ranges);
}

void settle_ranges(MachineFunction *machine, Expander *expander)
{
    if (machine->order.count == 1 && !machine->literals.count)
        return;
    Ranges ranges = {.machine = machine, .expander = expander};
    ranges.sizes.count = ranges.sizes.capacity = machine->blocks.count;
    ranges.sizes.items = ARENA_NEW(machine->arena, BlockSize, machine->blocks.count);
    ARRAY_RESERVE(machine->arena, &ranges.order, machine->order.count);
    InstructionArray jump = {0};
    expand_jump(expander, &jump, machine->order.items[0]);
    int64_t jump_size = 0;
    ARRAY_EACH(MachineInstruction, instruction, &jump)
        jump_size += worst_size(&ranges, instruction);
    ranges.jump_size = jump_size;

    /* Half the reach is left for the literals, which are not placed yet. */
    Extent extent = measure(&ranges);
    int64_t reach = reach_of_jump(machine->tables, ARRAY_LAST(&jump).instruction);
    if (reach && extent.size > reach / 2)
        use_far_jumps(&ranges, ARRAY_LAST(&jump).instruction);
    if (machine->literals.count)
        place_literals(&ranges);
    if (ranges.far_jump || machine->literals.count)
        extent = measure(&ranges);
    lengthen_branches(&ranges, extent);
}
