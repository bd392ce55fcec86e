/* If-conversion. A side of a branch moves, guarded, into the branch's block if it then rejoins the
 * other side or returns, and if that is expected to run no more instructions. No side may change
 * what the condition reads, so one test serves them all. Where there are packets, a short side that
 * goes elsewhere moves too, and shares the packet of the branch. */
#include "passes/machine/predication.h"

#include "passes/machine/layout/branches.h"
#include "passes/machine/schedule.h"
#include "passes/machine/twins.h"
#include "runtime/support/bits.h"

enum { SIDE_MOST = 4, BESIDE_BRANCH_MOST = 2, GUARD_SIZE_MOST = 4, EMPTY_CHAIN_MOST = 4 };

/* What a branch costs each time that it goes its rarer way, in instructions. */
static const float SURPRISE_COST = 1;
/* How often an instruction fails to fit in the packet of a branch. */
static const float CROWDING_COST = 0.2F;

typedef struct Side {
    BlockRef start;
    BlockRef next; /* where it goes on; NO_BLOCK if it returns */
    float probability;
    MachineOperand guard[GUARD_SIZE_MOST];
    uint32_t count; /* 0 if it cannot be guarded, and `next` is then `start` */
    MachineInstruction instructions[SIDE_MOST];
} Side;

typedef struct Converter {
    MachineFunction *machine;
    uint32_t *entries; /* by block: how many ways lead to it */
} Converter;

static const InstructionInfo *info_of(const MachineFunction *machine, uint32_t row)
{
    return &machine->tables->instructions.items[row];
}

static bool changes_guard(const MachineFunction *machine, const MachineInstruction *instruction,
                          const MachineOperand *guard)
{
    for (uint32_t i = 1; i <= guard->span; i++) {
        if (guard[i].kind == MACHINE_REGISTER && machine_writes(machine, instruction, guard[i].reg))
            return true;
    }
    return false;
}

bool guard_block_goes_on(const MachineFunction *machine, const MachineInstruction *first,
                         const MachineInstruction *next)
{
    const MachineOperand *guard = machine_guard(machine, first);
    const MachineOperand *other = machine_guard(machine, next);
    Opcode effect = machine_effect(machine, next - 1);
    if (!other ||
        next - first >= subtarget_setting(machine->subtarget, SETTING_GUARD_BLOCK_LENGTH)->number ||
        (other->form != guard->form && other->form != info_of(machine, guard->form)->opposite) ||
        (effect && !opcode_is_store(effect)) || changes_guard(machine, next - 1, guard))
        return false;
    for (uint32_t i = 1; i <= guard->span; i++) {
        if (guard[i].kind != MACHINE_REGISTER || guard[i].reg != other[i].reg)
            return false;
    }
    return true;
}

static MachineInstruction with_guard_added(MachineFunction *machine, MachineInstruction instruction,
                                           const MachineOperand *guard)
{
    uint32_t count = instruction.operand_count;
    MachineOperand *operands = ARENA_NEW(machine->arena, MachineOperand, count + 1 + guard->span);
    memcpy(operands, instruction.operands, count * sizeof *operands);
    memcpy(operands + count, guard, (1 + guard->span) * sizeof *operands);
    instruction.operands = operands;
    instruction.has_plain_operands = false;
    instruction.operand_count = (uint16_t)(count + 1 + guard->span);
    instruction.guard = (uint16_t)(count + 1);
    return instruction;
}

static bool try_to_guard(MachineFunction *machine, const MachineInstruction *instruction,
                         const MachineOperand *guard, MachineInstruction *guarded)
{
    const TargetTables *tables = machine->tables;
    const InstructionInfo *info = info_of(machine, instruction->instruction);
    if (instruction->opcode != MACHINE_TARGET || machine_guard(machine, instruction) ||
        (info->effect && info->effect != OP_RETURN && !opcode_is_store(info->effect)) ||
        changes_guard(machine, instruction, guard))
        return false;
    if (info->is_predicable) {
        *guarded = with_guard_added(machine, *instruction, guard);
        return true;
    }
    TwinMatch match = {.original = instruction};
    for (uint32_t row = info->twins; row; row = tables->twins.items[row].next) {
        const TwinInfo *twin = &tables->twins.items[row];
        const InstructionInfo *own = info_of(machine, twin->instruction);
        if (own->guard &&
            tables->operands.items[own->operands.first + own->guard - 1].source ==
                info_of(machine, guard->form)->form_of &&
            twin_matches(machine, twin, &match)) {
            *guarded = twin_instruction(machine, twin, &match, guard);
            return true;
        }
    }
    return false;
}

static inline BlockRef jump_target(const MachineBlock *block)
{
    const InstructionArray *instructions = &block->instructions;
    if (!instructions->count || ARRAY_LAST(instructions).opcode != MACHINE_JUMP)
        return NO_BLOCK;
    return ARRAY_LAST(instructions).operands->block;
}

/* Clears `is_private` if any other way leads to one of the blocks on this one. */
static inline BlockRef skip_empty_blocks(const Converter *converter, BlockRef ref, bool *is_private)
{
    for (uint32_t passed = 0;; passed++) {
        const MachineBlock *block = machine_block(converter->machine, ref);
        *is_private &= converter->entries[ref] == 1;
        if (passed == EMPTY_CHAIN_MOST || block->instructions.count != 1 || !jump_target(block))
            return ref;
        ref = jump_target(block);
    }
}

/* A block that others reach too is repeated only if all that it does is return. */
static void study_side(const Converter *converter, Side *side, BlockRef target)
{
    MachineFunction *machine = converter->machine;
    bool is_private = true;
    side->next = side->start = skip_empty_blocks(converter, target, &is_private);
    side->count = 0;
    const MachineBlock *block = machine_block(machine, side->start);
    BlockRef next = jump_target(block);
    uint32_t count = block->instructions.count - (next != NO_BLOCK);
    if (!count || count > (is_private ? SIDE_MOST : !next) ||
        (machine_effect(machine, &block->instructions.items[count - 1]) == OP_RETURN) ==
            (next != NO_BLOCK))
        return;
    for (uint32_t i = count; i--;) {
        if (!try_to_guard(machine, &block->instructions.items[i], side->guard,
                          &side->instructions[i]))
            return;
    }
    side->count = count;
    side->next = next ? skip_empty_blocks(converter, next, &is_private) : NO_BLOCK;
}

/* The branch must be nothing but a condition that has an opposite, and a label. */
static bool study_branch(const Converter *converter, const MachineBlock *block, Side sides[2])
{
    const MachineFunction *machine = converter->machine;
    if (block->instructions.count < 2 || !jump_target(block))
        return false;
    const MachineInstruction *branch = &ARRAY_LAST(&block->instructions) - 1;
    const MachineOperand *condition = branch->operands;
    if (machine_effect(machine, branch) != OP_BRANCH || condition->kind != MACHINE_FORM ||
        branch->operand_count != condition->span + 2 || condition->span >= GUARD_SIZE_MOST ||
        info_of(machine, branch->instruction)->opposite || !branch_is_invertible(machine, branch))
        return false;
    for (uint32_t i = 0; i < 2; i++) {
        BlockRef target = branch_target(branch + i)->block;
        for (uint32_t inner = 0; inner <= condition->span; inner++)
            sides[i].guard[inner] = condition[inner];
        if (i)
            sides[i].guard->form = info_of(machine, condition->form)->opposite;
        sides[i].probability = 0;
        ARRAY_EACH(MachineEdge, edge, &block->successors)
            sides[i].probability += edge->block == target ? edge->probability : 0;
        study_side(converter, &sides[i], target);
    }
    return sides[0].start != sides[1].start;
}

/* How many fewer instructions are expected to run if `first`, and perhaps `second`, are guarded. */
static float gain_of(const MachineFunction *machine, const Side *first, const Side *second)
{
    float rarer = MINIMUM(first->probability, 1 - first->probability);
    float before = 1 + rarer * SURPRISE_COST + first->probability * (float)first->count;
    uint32_t after = first->count;
    if (second) {
        before += second->probability * (float)second->count + (first->next ? rarer : 0);
        after += second->count;
    }
    if (machine_has_guard_blocks(machine)) {
        int64_t length = subtarget_setting(machine->subtarget, SETTING_GUARD_BLOCK_LENGTH)->number;
        after += 1 + (after - 1) / (uint32_t)MAXIMUM(length, 1);
    }
    return before - (float)after;
}

/* Takes away one way to the block, and the block's own ways if that was the last. */
static void release(const Converter *converter, BlockRef ref)
{
    while (ref && !--converter->entries[ref])
        ref = jump_target(machine_block(converter->machine, ref));
}

static void convert(const Converter *converter, MachineBlock *block, const Side *first,
                    const Side *second, BlockRef next)
{
    MachineFunction *machine = converter->machine;
    converter->entries[next]++;
    for (uint32_t i = 0; i < 2; i++)
        release(converter, branch_target(&ARRAY_POP(&block->instructions))->block);
    for (uint32_t i = 0; i < first->count; i++)
        ARRAY_PUSH(machine->arena, &block->instructions, first->instructions[i]);
    for (uint32_t i = 0; second && i < second->count; i++)
        ARRAY_PUSH(machine->arena, &block->instructions, second->instructions[i]);
    ARRAY_PUSH(machine->arena, &block->instructions, machine_jump(machine, next));
    block->successors.count = 1;
    block->successors.items[0] = (MachineEdge){next, 1};
}

/* The branch stays, and `exit`, one of the block's last two instructions, skips the side. */
static void move_before_branch(const Converter *converter, MachineBlock *block, const Side *side,
                               uint32_t exit)
{
    InstructionArray *instructions = &block->instructions;
    MachineInstruction exits[2];
    exits[1] = ARRAY_POP(instructions);
    exits[0] = ARRAY_POP(instructions);
    MachineOperand *target = branch_target(&exits[exit]);
    converter->entries[side->next]++;
    release(converter, target->block);
    ARRAY_EACH(MachineEdge, edge, &block->successors)
        edge->block = edge->block == target->block ? side->next : edge->block;
    target->block = side->next;
    for (uint32_t i = 0; i < side->count + 2; i++)
        ARRAY_PUSH(converter->machine->arena, instructions,
                   i < side->count ? side->instructions[i] : exits[i - side->count]);
}

static bool fits_beside_branch(const MachineFunction *machine, const Side *side, const Side *other)
{
    return machine_has_packets(machine) && side->count && side->count <= BESIDE_BRANCH_MOST &&
           side->next && side->next != other->start &&
           side->probability > CROWDING_COST * (float)side->count;
}

static void try_to_convert(const Converter *converter, MachineBlock *block)
{
    const MachineFunction *machine = converter->machine;
    Side sides[2];
    if (!study_branch(converter, block, sides))
        return;
    if (sides[0].count && sides[1].count && sides[0].next && sides[0].next == sides[1].next) {
        if (gain_of(machine, &sides[0], &sides[1]) >= 0)
            convert(converter, block, &sides[0], &sides[1], sides[0].next);
        return;
    }
    float gains[2];
    for (uint32_t i = 0; i < 2; i++) {
        /* A return that leaves a loop would only turn the loop's branch into a jump. */
        bool returns = !sides[i].next && !block->loop;
        bool fits = sides[i].count && (returns || sides[i].next == sides[!i].start);
        gains[i] = fits ? gain_of(machine, &sides[i], NULL) : -1;
    }
    uint32_t best = gains[1] > gains[0];
    uint32_t likelier = sides[1].probability > sides[0].probability;
    if (gains[best] >= 0)
        convert(converter, block, &sides[best], NULL, sides[!best].start);
    else if (fits_beside_branch(machine, &sides[likelier], &sides[!likelier]))
        move_before_branch(converter, block, &sides[likelier], likelier);
    else if (fits_beside_branch(machine, &sides[!likelier], &sides[likelier]))
        move_before_branch(converter, block, &sides[!likelier], !likelier);
}

/* The function's own entry and a label count as ways in, which are never taken away. */
static void count_entries(const Converter *converter)
{
    const MachineFunction *machine = converter->machine;
    converter->entries[machine->order.items[0]] = 1;
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        const MachineBlock *block = machine_block(machine, *ref);
        converter->entries[*ref] += block->label != NO_SYMBOL;
        for (uint32_t i = 0; block->table && i < block->table->count; i++)
            converter->entries[block->table->items[i]]++;
        for (uint32_t i = machine_first_exit(machine, block); i < block->instructions.count; i++) {
            const MachineOperand *target = branch_target(&block->instructions.items[i]);
            if (target)
                converter->entries[target->block]++;
        }
    }
}

/* Whether any block starts with what might take a guard. */
static bool has_guardable_block(const MachineFunction *machine)
{
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        const InstructionArray *instructions = &machine_block(machine, *ref)->instructions;
        const InstructionInfo *first =
            info_of(machine, instructions->count ? instructions->items->instruction : 0);
        if (first->is_predicable || first->twins)
            return true;
    }
    return false;
}

void convert_ifs(MachineFunction *machine, Arena *scratch)
{
    if (machine->order.count == 1 || !has_guardable_block(machine))
        return;
    Converter converter = {machine, ARENA_NEW(scratch, uint32_t, machine->blocks.count)};
    count_entries(&converter);
    bool *was_reached = ARENA_NEW(scratch, bool, machine->blocks.count);
    ARRAY_EACH(BlockRef, ref, &machine->order)
        was_reached[*ref] = converter.entries[*ref] > 0;
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        if (converter.entries[*ref])
            try_to_convert(&converter, machine_block(machine, *ref));
    }
    uint32_t kept = 0;
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        if (converter.entries[*ref] || !was_reached[*ref])
            machine->order.items[kept++] = *ref;
    }
    machine->order.count = kept;
}
