/* Places literals in one pass over the code. Those that have been asked for wait until the last
 * gap in the code that all their users reach; with no such gap, the code jumps over the pool. */
#include "passes/machine/layout/ranges.h"
#include "runtime/support/bits.h"

typedef struct Pools {
    Ranges *ranges;
    MachineFunction *machine;
    const Literal *originals;
    Map latest_copies;        /* by the hash of a literal: 1 + its index */
    ARRAY(int64_t) positions; /* of each copy's pool */
    uint32_t first_waiting;   /* the copies from this one on */
    int64_t waiting_size;
    int64_t deadline; /* by which their pool must end */
    int64_t position;
} Pools;

static InstructionArray *current_instructions(const Pools *pools)
{
    return &machine_block(pools->machine, ARRAY_LAST(&pools->ranges->order))->instructions;
}

static void put_pool(Pools *pools)
{
    MachineFunction *machine = pools->machine;
    append_new_block(pools->ranges);
    for (uint32_t size = sizeof(uint64_t); size; size--) {
        for (uint32_t i = pools->first_waiting; i < machine->literals.count; i++) {
            if (machine->literals.items[i].size != size)
                continue;
            MachineOperand operand = {.kind = MACHINE_LITERAL, .literal = i};
            MachineInstruction entry =
                machine_instruction(machine, MACHINE_POOL_ENTRY, &operand, 1);
            ARRAY_PUSH(machine->arena, current_instructions(pools), entry);
            pools->positions.items[i] = pools->position;
        }
    }
    pools->position += pools->waiting_size + POOL_PADDING;
    pools->first_waiting = machine->literals.count;
    pools->waiting_size = 0;
    pools->deadline = INT64_MAX;
}

static void jump_over_pool(Pools *pools)
{
    BlockRef before = ARRAY_LAST(&pools->ranges->order);
    pools->position += pools->ranges->jump_size;
    put_pool(pools);
    BlockRef after = append_new_block(pools->ranges);
    put_jump(pools->ranges, &machine_block(pools->machine, before)->instructions, after);
}

/* Whether a pool could still follow so many more bytes of code and literals. */
static bool has_room(const Pools *pools, int64_t more, int64_t deadline)
{
    return pools->position + more + pools->ranges->jump_size + POOL_PADDING + pools->waiting_size <=
           deadline;
}

/* Points the reference at an earlier copy that it reaches, or at one that is waiting. */
static void choose_copy(Pools *pools, const Reference *reference)
{
    MachineFunction *machine = pools->machine;
    Literal literal = pools->originals[reference->operand->literal];
    uint64_t key = hash_combine(literal.bits, literal.size);
    uint32_t copy = map_get(&pools->latest_copies, key);
    const Literal *found = copy ? &machine->literals.items[copy - 1] : NULL;
    if (!copy || found->bits != literal.bits || found->size != literal.size ||
        (copy <= pools->first_waiting &&
         pools->positions.items[copy - 1] - pools->position < reference->back)) {
        ARRAY_PUSH(machine->arena, &machine->literals, literal);
        ARRAY_PUSH(machine->arena, &pools->positions, 0);
        copy = machine->literals.count;
        map_set(machine->arena, &pools->latest_copies, key, copy);
        pools->waiting_size += literal.size;
    }
    reference->operand->literal = copy - 1;
    if (copy > pools->first_waiting)
        pools->deadline = MINIMUM(pools->deadline, pools->position + reference->ahead);
}

static void pass_instruction(Pools *pools, MachineInstruction *instruction)
{
    MachineFunction *machine = pools->machine;
    Reference references[OPERAND_LIMIT];
    uint32_t count = instruction->has_plain_operands
                         ? 0
                         : find_references(machine, instruction, MACHINE_LITERAL, references);
    int64_t size = worst_size(pools->ranges, instruction);
    int64_t deadline = pools->deadline;
    for (uint32_t i = 0; i < count; i++)
        deadline = MINIMUM(deadline, pools->position + references[i].ahead);
    if (pools->waiting_size && !has_room(pools, size + count * (int64_t)sizeof(uint64_t), deadline))
        jump_over_pool(pools);

    /* Instructions that were copied may share their operands. */
    if (count) {
        instruction->operands = arena_copy(machine->arena, instruction->operands,
                                           instruction->operand_count * sizeof(MachineOperand));
        find_references(machine, instruction, MACHINE_LITERAL, references);
    }
    for (uint32_t i = 0; i < count; i++)
        choose_copy(pools, &references[i]);
    ARRAY_PUSH(machine->arena, current_instructions(pools), *instruction);
    pools->position += size;
}

/* Moves the block to the new order; a pool that cannot wait splits it. */
static void pass_block(Pools *pools, BlockRef ref)
{
    MachineFunction *machine = pools->machine;
    ARRAY_PUSH(machine->arena, &pools->ranges->order, ref);
    BlockSize *size = measure_block(pools->ranges, ref);
    if (!size->literal_count &&
        (!pools->waiting_size || has_room(pools, size->bytes, pools->deadline))) {
        pools->position += size->bytes;
        return;
    }
    size->is_known = false;
    MachineBlock *block = machine_block(machine, ref);
    InstructionArray all = block->instructions;
    block->instructions = (InstructionArray){0};
    ARRAY_RESERVE(machine->arena, &block->instructions, all.count);
    ARRAY_EACH(MachineInstruction, instruction, &all)
        pass_instruction(pools, instruction);
}

static bool has_gap_after(const MachineFunction *machine, const InstructionArray *instructions)
{
    if (!instructions->count || machine_guard(machine, &ARRAY_LAST(instructions)))
        return false;
    Opcode effect = machine_effect(machine, &ARRAY_LAST(instructions));
    return effect == OP_JUMP || effect == OP_JUMP_INDIRECT || effect == OP_RETURN ||
           effect == OP_TAIL_CALL;
}

/* For each position in the order, the code and literals from there to the next gap. */
static int64_t *measure_runs(Ranges *ranges)
{
    const MachineFunction *machine = ranges->machine;
    int64_t *runs = ARENA_NEW(machine->arena, int64_t, machine->order.count + 1);
    for (uint32_t i = machine->order.count; i-- > 0;) {
        const InstructionArray *instructions =
            &machine_block(machine, machine->order.items[i])->instructions;
        runs[i] = has_gap_after(machine, instructions) ? 0 : runs[i + 1];
        const BlockSize *size = measure_block(ranges, machine->order.items[i]);
        runs[i] += size->bytes + size->literal_count * (int64_t)sizeof(uint64_t);
    }
    return runs;
}

void place_literals(Ranges *ranges)
{
    MachineFunction *machine = ranges->machine;
    const int64_t *runs = measure_runs(ranges);
    Pools pools = {.ranges = ranges,
                   .machine = machine,
                   .originals = machine->literals.items,
                   .deadline = INT64_MAX};
    memset(&machine->literals, 0, sizeof machine->literals);

    for (uint32_t i = 0; i < machine->order.count; i++) {
        InstructionArray all = machine_block(machine, machine->order.items[i])->instructions;
        pass_block(&pools, machine->order.items[i]);
        if (pools.waiting_size && has_gap_after(machine, &all) &&
            !has_room(&pools, runs[i + 1], pools.deadline))
            put_pool(&pools);
    }
    if (pools.waiting_size)
        put_pool(&pools);
    adopt_new_order(ranges);
}
