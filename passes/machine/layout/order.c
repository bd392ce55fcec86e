/* Orders blocks by joining them into chains along the most valuable edges first (Pettis and
 * Hansen). An edge is worth the jumps that falling through it saves. A loop's closing jump is
 * worth more than its test's branch, so loops come out rotated, with the test last. */
#include "passes/machine/layout/branches.h"
#include "passes/machine/schedule.h"
#include "runtime/support/bits.h"
#include "runtime/support/sort.h"

/* What a taken branch costs, beside an instruction that is executed. */
static const float TAKEN_COST = 0.05F;
/* A chain that runs less often than this, for each run of the function, goes last. */
static const float COLD_FREQUENCY = 0.01F;
/* The most instructions of a returning block that are repeated to save a jump to it. */
enum { REPEATED_EXIT_LIMIT = 3 };

typedef struct Candidate {
    BlockRef from;
    BlockRef to;
} Candidate;

typedef struct Link {
    BlockRef next;
    BlockRef previous;
    BlockRef other_end; /* of its chain, if it is at one end */
    bool is_placed;
} Link;

typedef struct BlockOrdering {
    MachineFunction *machine;
    Candidate *candidates; /* room for two for each block */
    uint64_t *ranks;       /* for each: the lower the more it is worth, and then its index */
    uint32_t candidate_count;
    Link *links;
    IndexArray order;
} BlockOrdering;

/* The ways out of a block; either may be NULL. */
typedef struct Exits {
    MachineInstruction *branch;
    MachineInstruction *jump;
} Exits;

static inline Exits exits_of(const MachineFunction *machine, const MachineBlock *block)
{
    Exits exits = {0};
    uint32_t count = block->instructions.count;
    if (!count || ARRAY_LAST(&block->instructions).opcode != MACHINE_JUMP)
        return exits;
    exits.jump = &ARRAY_LAST(&block->instructions);
    if (count > 1 && machine_effect(machine, exits.jump - 1) == OP_BRANCH)
        exits.branch = exits.jump - 1;
    return exits;
}

static inline BlockRef target_of(const MachineInstruction *branch)
{
    return branch_target(branch)->block;
}

static bool only_jumps(const MachineFunction *machine, BlockRef ref)
{
    const MachineBlock *block = machine_block(machine, ref);
    return block->instructions.count == 1 && block->instructions.items->opcode == MACHINE_JUMP &&
           !block->label && ref != machine->order.items[0];
}

/* For each block, the first from it on that does something; one of a cycle that does nothing. */
static BlockRef *find_destinations(const MachineFunction *machine)
{
    BlockRef *destinations = ARENA_NEW(machine->arena, BlockRef, machine->blocks.count);
    IndexArray path = {0};
    ARRAY_EACH(BlockRef, start, &machine->order) {
        BlockRef end = *start;
        while (!destinations[end]) {
            destinations[end] = end;
            if (!only_jumps(machine, end))
                break;
            ARRAY_PUSH(machine->arena, &path, end);
            end = target_of(machine_block(machine, end)->instructions.items);
        }
        while (path.count)
            destinations[ARRAY_POP(&path)] = destinations[end];
    }
    return destinations;
}

static bool writes_register(const MachineInstruction *instruction)
{
    EACH_OPERAND(operand, instruction) {
        if (operand->kind == MACHINE_REGISTER && operand->access & ACCESS_WRITE)
            return true;
    }
    return false;
}

static void redirect_exits(const MachineFunction *machine, MachineBlock *block,
                           const BlockRef *destinations)
{
    ARRAY_EACH(MachineEdge, edge, &block->successors)
        edge->block = destinations[edge->block];
    for (uint32_t i = 0; block->table && i < block->table->count; i++)
        block->table->items[i] = destinations[block->table->items[i]];
    Exits exits = exits_of(machine, block);
    if (exits.jump)
        branch_target(exits.jump)->block = destinations[target_of(exits.jump)];
    if (!exits.branch)
        return;
    branch_target(exits.branch)->block = destinations[target_of(exits.branch)];
    if (target_of(exits.branch) == target_of(exits.jump) && !writes_register(exits.branch))
        *exits.branch = ARRAY_POP(&block->instructions);
}

static void remove_empty_blocks(MachineFunction *machine)
{
    const BlockRef *destinations = find_destinations(machine);
    uint32_t kept = 0;
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        if (destinations[*ref] != *ref)
            continue;
        redirect_exits(machine, machine_block(machine, *ref), destinations);
        machine->order.items[kept++] = *ref;
    }
    machine->order.count = kept;
}

static bool closes_loop(const MachineFunction *machine, BlockRef from, BlockRef to)
{
    LoopRef ref = machine_block(machine, to)->loop;
    if (!ref || machine->loops.items[ref].header != to)
        return false;
    const Loop *loop = &machine->loops.items[ref];
    uint32_t inner = machine->loops.items[machine_block(machine, from)->loop].tree_entry;
    return loop->tree_entry <= inner && inner < loop->tree_exit;
}

static inline void add_candidate(BlockOrdering *ordering, BlockRef from, BlockRef to, float worth)
{
    /* The bits of numbers of one sign are in the order of their magnitudes. */
    float total = worth * machine_block(ordering->machine, from)->frequency;
    int32_t bits;
    memcpy(&bits, &total, sizeof bits);
    uint64_t rank = (uint32_t)INT32_MAX + (uint32_t)(bits < 0 ? bits & INT32_MAX : -bits);
    uint32_t index = ordering->candidate_count++;
    ordering->candidates[index] = (Candidate){from, to};
    ordering->ranks[index] = rank << 32 | index;
}

/* A branch needs a jump only if neither way falls through, and then only on the rarer one. */
static void add_branch_candidate(BlockOrdering *ordering, BlockRef from, BlockRef to)
{
    float chance = 0;
    ARRAY_EACH(MachineEdge, edge, &machine_block(ordering->machine, from)->successors)
        chance += edge->block == to ? edge->probability : 0;
    float worth = MINIMUM(chance, 1 - chance) / 2 + TAKEN_COST * chance;
    add_candidate(ordering, from, to, closes_loop(ordering->machine, from, to) ? 0 : worth);
}

static void form_chains(BlockOrdering *ordering)
{
    const MachineFunction *machine = ordering->machine;
    Link *links = ordering->links;
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        links[*ref].other_end = *ref;
        Exits exits = exits_of(machine, machine_block(machine, *ref));
        if (exits.branch && branch_is_invertible(machine, exits.branch)) {
            add_branch_candidate(ordering, *ref, target_of(exits.branch));
            add_branch_candidate(ordering, *ref, target_of(exits.jump));
        } else if (exits.jump) {
            add_candidate(ordering, *ref, target_of(exits.jump),
                          exits.branch ? 0.5F : 1 + TAKEN_COST);
        }
    }
    sort_keys(ordering->ranks, ordering->candidate_count, machine->arena);
    for (uint32_t i = 0; i < ordering->candidate_count; i++) {
        const Candidate *edge = &ordering->candidates[(uint32_t)ordering->ranks[i]];
        Link *from = &links[edge->from];
        Link *to = &links[edge->to];
        if (from->next || to->previous || from->other_end == edge->to ||
            edge->to == machine->order.items[0])
            continue;
        from->next = edge->to;
        to->previous = edge->from;
        BlockRef head = from->other_end;
        BlockRef tail = to->other_end;
        links[head].other_end = tail;
        links[tail].other_end = head;
    }
}

static void place_chain(BlockOrdering *ordering, BlockRef member)
{
    Link *links = ordering->links;
    if (links[member].is_placed)
        return;
    while (links[member].previous)
        member = links[member].previous;
    for (; member; member = links[member].next) {
        links[member].is_placed = true;
        ARRAY_PUSH(ordering->machine->arena, &ordering->order, member);
    }
}

/* Chains keep the order of their earliest blocks, so that most branches stay short. */
static void order_by_frequency(MachineFunction *machine)
{
    size_t room = 2 * (size_t)machine->order.count;
    BlockOrdering ordering = {.machine = machine,
                              .candidates =
                                  arena_allocate(machine->arena, room * sizeof(Candidate)),
                              .ranks = arena_allocate(machine->arena, room * sizeof(uint64_t)),
                              .links = ARENA_NEW(machine->arena, Link, machine->blocks.count)};
    ARRAY_RESERVE(machine->arena, &ordering.order, machine->order.count);
    form_chains(&ordering);
    place_chain(&ordering, machine->order.items[0]);
    ARRAY_EACH(BlockRef, ref, &machine->order) {
        if (machine_block(machine, *ref)->frequency >= COLD_FREQUENCY)
            place_chain(&ordering, *ref);
    }
    ARRAY_EACH(BlockRef, ref, &machine->order)
        place_chain(&ordering, *ref);
    memcpy(machine->order.items, ordering.order.items, ordering.order.count * sizeof(BlockRef));
}

/* Leaves a jump only where the next block is neither way out, and then on the rarer way. */
static void drop_jump(MachineFunction *machine, MachineBlock *block, BlockRef next)
{
    Exits exits = exits_of(machine, block);
    if (!exits.jump)
        return;
    BlockRef otherwise = target_of(exits.jump);
    if (exits.branch && otherwise != next && branch_is_invertible(machine, exits.branch)) {
        BlockRef taken = target_of(exits.branch);
        float lead = 0;
        ARRAY_EACH(MachineEdge, edge, &block->successors)
            lead += edge->block == otherwise ? edge->probability : -edge->probability;
        if (taken == next || lead > 0) {
            branch_invert(machine, exits.branch);
            branch_target(exits.branch)->block = otherwise;
            branch_target(exits.jump)->block = taken;
        }
    }
    if (target_of(exits.jump) == next)
        block->instructions.count--;
}

static bool is_short_exit(const MachineFunction *machine, const MachineBlock *block)
{
    if (!block->instructions.count || block->instructions.count > REPEATED_EXIT_LIMIT)
        return false;
    ARRAY_EACH(MachineInstruction, instruction, &block->instructions) {
        if (instruction->opcode != MACHINE_TARGET)
            return false;
    }
    const MachineInstruction *last = &ARRAY_LAST(&block->instructions);
    return machine_effect(machine, last) == OP_RETURN && !machine_guard(machine, last);
}

/* A packet does not span blocks, so a bare return is better repeated than fallen into. */
static bool can_share_return(const MachineFunction *machine, const MachineBlock *block)
{
    Exits exits = exits_of(machine, block);
    if (!machine_has_packets(machine) || !exits.jump || exits.branch)
        return false;
    const MachineBlock *target = machine_block(machine, target_of(exits.jump));
    return target->instructions.count == 1 && is_short_exit(machine, target);
}

static void repeat_block(MachineFunction *machine, InstructionArray *out, const MachineBlock *block)
{
    ARRAY_EACH(MachineInstruction, instruction, &block->instructions) {
        MachineInstruction copy = *instruction;
        if (copy.operand_count)
            copy.operands = arena_copy(machine->arena, copy.operands,
                                       copy.operand_count * sizeof *copy.operands);
        ARRAY_PUSH(machine->arena, out, copy);
    }
}

void lay_out_blocks(MachineFunction *machine, Expander *expander)
{
    remove_empty_blocks(machine);
    if (machine->optimise && machine->order.count > 1)
        order_by_frequency(machine);

    bool repeats_exits = machine->optimise && !machine->optimise_size;
    for (uint32_t i = 0; i < machine->order.count; i++) {
        MachineBlock *block = machine_block(machine, machine->order.items[i]);
        BlockRef next = i + 1 < machine->order.count ? machine->order.items[i + 1] : NO_BLOCK;
        if (!repeats_exits || !can_share_return(machine, block))
            drop_jump(machine, block, next);
        if (!exits_of(machine, block).jump)
            continue;
        BlockRef target = target_of(&ARRAY_POP(&block->instructions));
        if (repeats_exits && is_short_exit(machine, machine_block(machine, target)))
            repeat_block(machine, &block->instructions, machine_block(machine, target));
        else
            expand_jump(expander, &block->instructions, target);
    }
}
