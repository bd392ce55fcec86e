/* Walks the laid-out code backwards, so it knows which uncopyable registers will be read, and how
 * far ahead each later block is. Such a register is live into a block only from the code that is
 * laid out just before it, where a pool has split the two. */
#include "passes/machine/layout/ranges.h"
#include "passes/machine/twins.h"
#include "runtime/support/bits.h"

typedef struct Shortener {
    Ranges ranges;
    MachineFunction *machine;
    uint64_t *live; /* a set of registers, which is exact for the uncopyable ones */
    int64_t rest;   /* the most bytes from here to the end of the function */
    int64_t *rests; /* 1 + that, for each block that has been passed */
} Shortener;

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
        if (bitset_has(shortener->live, list_item(shortener->machine->tables, info->clobbers, i)))
            return true;
    }
    return false;
}

/* Yields whether the twin has taken the place of the previous instruction as well. */
static bool take_twin(const Shortener *shortener, MachineInstruction *instruction, bool is_first)
{
    MachineFunction *machine = shortener->machine;
    const TargetTables *tables = machine->tables;
    if (instruction->opcode != MACHINE_TARGET || machine_guard(machine, instruction))
        return false;
    TwinMatch match;
    match.original = instruction;
    match.previous = is_first ? NULL : instruction - 1;
    for (uint32_t row = tables->instructions.items[instruction->instruction].twins; row;
         row = tables->twins.items[row].next) {
        const TwinInfo *twin = &tables->twins.items[row];
        const InstructionInfo *info = &tables->instructions.items[twin->instruction];
        if (info->guard || clobbers_live(shortener, info) || !twin_matches(machine, twin, &match) ||
            bitset_has(shortener->live, match.passed) || !labels_reach(shortener, info, &match))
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
    bool always_writes = !machine_guard(shortener->machine, instruction);
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_REGISTER && operand->access & ACCESS_WRITE && always_writes)
            bitset_remove(shortener->live, operand->reg);
    }
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_REGISTER && operand->access & ACCESS_READ)
            bitset_add(shortener->live, operand->reg);
    }
    Range uses = tables->instructions.items[instruction->instruction].uses;
    for (uint32_t i = 0; i < uses.count; i++)
        bitset_add(shortener->live, list_item(tables, uses, i));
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
        instructions->items[--kept] = *instruction;
    }
    instructions->count -= kept;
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
    Shortener shortener = {
        .ranges.machine = machine,
        .machine = machine,
        .live = ARENA_NEW(scratch, uint64_t, words_for_bits(machine->tables->registers.count)),
        .rests = ARENA_NEW(scratch, int64_t, machine->blocks.count)};
    for (uint32_t i = machine->order.count; i--;) {
        BlockRef ref = machine->order.items[i];
        shorten_block(&shortener, &machine_block(machine, ref)->instructions);
        shortener.rests[ref] = 1 + shortener.rest;
    }
}
