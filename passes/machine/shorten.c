/* Walks the laid-out code backwards, so it knows which uncopyable registers will be read, and how
 * far ahead each later block is. Such a register is live into a block only from the code that is
 * laid out just before it, where a pool has split the two. */
#include "passes/machine/layout/ranges.h"
#include "passes/machine/twins.h"
#include "runtime/support/bits.h"

#include <limits.h>

typedef struct Shortener {
    Ranges ranges;
    MachineFunction *machine;
    /* By register: the `time` of the nearest instruction to touch it, plus 1 if that reads it. */
    uint32_t *touches;
    uint32_t time;  /* even, and growing */
    int64_t rest;   /* the most bytes from here to the end of the function */
    int64_t *rests; /* 1 + that, for each block that has been passed */
} Shortener;

/* Exact for an uncopyable register. */
static bool is_live(const Shortener *shortener, Register reg)
{
    return shortener->touches[reg] & 1;
}

/* A twin's label lies ahead, past at least one instruction. */
static bool labels_reach(const Shortener *shortener, const InstructionInfo *info,
                         const TwinMatch *match)
{
    const MachineOperand *operand = match->operands;
    EACH_RECORD(OperandInfo, declared, shortener->machine->tables->operands, info->operands) {
        if (declared->kind == OPERAND_LABEL) {
            int64_t known = shortener->rests[operand->block];
            int64_t distance = shortener->rest + info->size - (known - 1);
            if (!known || distance == info->size || distance > declared->reach_ahead)
                return false;
        }
        operand++;
    }
    return true;
}

static bool clobbers_live(const Shortener *shortener, const InstructionInfo *info)
{
    for (uint32_t i = 0; i < info->clobbers.count; i++) {
        if (is_live(shortener, list_item(shortener->machine->tables, info->clobbers, i)))
            return true;
    }
    return false;
}

/* How many of its twins, from `row` on, cannot fit wherever the instruction stands. */
static uint32_t count_misfits(const MachineFunction *machine, const MachineInstruction *instruction,
                              uint32_t row)
{
    TwinMatch match = {.original = instruction};
    const TwinInfo *twins = machine->tables->twins.items;
    uint32_t count = 0;
    for (; row && !twin_matches(machine, &twins[row], &match) && !match.passed; count++)
        row = twins[row].next;
    return count;
}

/* The count is remembered by a hash alone: a collision could only leave an instruction long. */
static uint32_t skip_misfits(const MachineFunction *machine, const MachineInstruction *instruction,
                             uint32_t row)
{
    uint64_t hash = hash_combine(0, instruction->instruction);
    EACH_OPERAND(operand, instruction) {
        uint64_t value =
            operand->kind == MACHINE_IMMEDIATE ? (uint64_t)operand->immediate : operand->reg;
        hash = hash_combine(hash, value << CHAR_BIT | operand->kind);
    }
    Subtarget *subtarget = machine->subtarget;
    uint32_t known = map_get(&subtarget->twin_misfits, hash);
    if (!known) {
        known = 1 + count_misfits(machine, instruction, row);
        map_add(subtarget->arena, &subtarget->twin_misfits, hash, known);
    }
    while (row && --known)
        row = machine->tables->twins.items[row].next;
    return row;
}

/* Yields whether the twin has taken the place of the previous instruction as well. */
static bool take_twin(const Shortener *shortener, MachineInstruction *instruction, bool is_first)
{
    MachineFunction *machine = shortener->machine;
    const TargetTables *tables = machine->tables;
    uint32_t row = tables->instructions.items[instruction->instruction].twins;
    if (!row || instruction->opcode != MACHINE_TARGET || machine_guard(machine, instruction))
        return false;
    if (instruction->has_plain_operands)
        row = skip_misfits(machine, instruction, row);
    TwinMatch match;
    match.original = instruction;
    match.previous = is_first ? NULL : instruction - 1;
    for (; row; row = tables->twins.items[row].next) {
        const TwinInfo *twin = &tables->twins.items[row];
        const InstructionInfo *info = &tables->instructions.items[twin->instruction];
        if (info->guard || clobbers_live(shortener, info) || !twin_matches(machine, twin, &match) ||
            (match.passed && is_live(shortener, match.passed)) ||
            !labels_reach(shortener, info, &match))
            continue;
        *instruction = twin_instruction(machine, twin, &match, NULL);
        return match.passed != NO_REGISTER;
    }
    return false;
}

static void pass_instruction(Shortener *shortener, const MachineInstruction *instruction)
{
    shortener->rest += worst_size(&shortener->ranges, instruction);
    if (instruction->opcode != MACHINE_TARGET)
        return;
    const TargetTables *tables = shortener->machine->tables;
    uint32_t heeded =
        machine_guard(shortener->machine, instruction) ? ACCESS_READ : ACCESS_READ | ACCESS_WRITE;
    uint32_t *touches = shortener->touches;
    uint32_t time = shortener->time += 2;
    EACH_OPERAND(operand, instruction) {
        Register reg = operand->reg & -(Register)((operand->access & heeded) != 0);
        touches[reg] = MAXIMUM(touches[reg], time + ((operand->access & ACCESS_READ) != 0));
    }
    Range uses = tables->instructions.items[instruction->instruction].uses;
    for (uint32_t i = 0; i < uses.count; i++)
        touches[list_item(tables, uses, i)] = time + 1;
}

static void shorten_block(Shortener *shortener, InstructionArray *instructions)
{
    if (!instructions->count)
        return;
    if (instructions->items->opcode == MACHINE_POOL_ENTRY)
        shortener->rest += POOL_PADDING;
    uint32_t kept = instructions->count;
    for (uint32_t i = instructions->count; i--;) {
        MachineInstruction *instruction = &instructions->items[i];
        i -= take_twin(shortener, instruction, i == 0);
        pass_instruction(shortener, instruction);
        if (instruction != &instructions->items[--kept])
            instructions->items[kept] = *instruction;
    }
    instructions->count -= kept;
    if (kept)
        memmove(instructions->items, instructions->items + kept,
                instructions->count * sizeof *instructions->items);
}

static bool has_short_twins(const MachineFunction *machine)
{
    const TargetTables *tables = machine->tables;
    EACH_RECORD(TwinInfo, twin, tables->twins, ALL_ROWS(tables->twins)) {
        const InstructionInfo *info = &tables->instructions.items[twin->instruction];
        if (!info->guard && subtarget_enables(machine->subtarget, info->predicate))
            return true;
    }
    return false;
}

void shorten_instructions(MachineFunction *machine, Arena *scratch)
{
    if (!has_short_twins(machine))
        return;
    /* No branch will be lengthened now, so none counts with further jumps. */
    Shortener shortener = {.ranges.machine = machine,
                           .machine = machine,
                           .touches =
                               ARENA_NEW(scratch, uint32_t, machine->tables->registers.count),
                           .rests = ARENA_NEW(scratch, int64_t, machine->blocks.count)};
    for (uint32_t i = machine->order.count; i--;) {
        BlockRef ref = machine->order.items[i];
        shorten_block(&shortener, &machine_block(machine, ref)->instructions);
        shortener.rests[ref] = 1 + shortener.rest;
    }
}
