/* Makes the machine function's blocks and edges, and turns phis into copies on those edges.
 *
 * An edge from a block that has other ways out gets a block of its own, which layout removes if the
 * allocator empties it. A computed goto's edge cannot, so there the copies go to registers that
 * only the phis' own block reads. */
#include "passes/machine/select/selector.h"

typedef struct Edges {
    Selector *selector;
    Map between; /* by edge */
} Edges;

static void add_edges(Selector *selector, BlockRef ref, uint32_t *places, float *probabilities)
{
    MachineBlock *block = machine_block(selector->machine, ref);
    const BlockList *successors = block_successors(selector->function, ref);
    if (!successors->count)
        return;
    cfg_edge_probabilities(selector->cfg, selector->function, ref, probabilities);
    block->successors.capacity = successors->count;
    block->successors.items =
        arena_allocate(selector->machine->arena, successors->count * sizeof(MachineEdge));
    for (uint32_t i = 0; i < successors->count; i++) {
        BlockRef to = successors->items[i];
        if (places[to] >= block->successors.count ||
            block->successors.items[places[to]].block != to) {
            places[to] = block->successors.count;
            block->successors.items[block->successors.count++] = (MachineEdge){.block = to};
        }
        block->successors.items[places[to]].probability += probabilities[i];
    }
    const Node *terminator = block_terminator(selector->function, ref);
    if (terminator->op == OP_JUMP_INDIRECT) {
        block->table = terminator->blocks->table ? terminator->blocks : NULL;
        block->has_fixed_edges = !block->table;
    }
}

#define EACH_PHI(phi, value, function, block)               \
    for (ValueRef value = block_at(function, block)->first; \
         ((phi) = node_at(function, value))->op == OP_PHI; (value) = (phi)->next)

void create_blocks(Selector *selector)
{
    const Function *function = selector->function;
    MachineFunction *machine = selector->machine;
    machine->blocks.count = function->blocks.count;
    machine->blocks.capacity = function->blocks.count + function->blocks.count / 2;
    machine->blocks.items = ARENA_NEW(machine->arena, MachineBlock, machine->blocks.capacity);
    uint32_t *places = ARENA_NEW(selector->arena, uint32_t, function->blocks.count);
    ARRAY(float) probabilities = {0};
    ARRAY_RESERVE(machine->arena, &machine->order, machine->blocks.capacity);
    ARRAY_EACH(BlockRef, ref, &selector->cfg->order) {
        MachineBlock *block = machine_block(machine, *ref);
        block->frequency = selector->cfg->blocks[*ref].frequency;
        block->loop = selector->cfg->blocks[*ref].loop;
        block->label = block_at(function, *ref)->label;
        ARRAY_PUSH(machine->arena, &machine->order, *ref);
        ARRAY_RESERVE(selector->arena, &probabilities, block_successors(function, *ref)->count);
        add_edges(selector, *ref, places, probabilities.items);
    }
}

void create_phi_homes(Selector *selector)
{
    const Function *function = selector->function;
    ARRAY_EACH(BlockRef, ref, &selector->cfg->order) {
        const Node *phi;
        EACH_PHI(phi, value, function, *ref)
        {
            if (selector->is_needed[value])
                selector->homes[value] =
                    home_create(&selector->reducer, class_for_value(selector, phi));
        }
    }
}

static bool needs_own_block(void *argument, BlockRef from, BlockRef to, BlockRef between)
{
    Edges *edges = argument;
    const Selector *selector = edges->selector;
    if (node_at(selector->function, block_at(selector->function, to)->first)->op != OP_PHI ||
        block_terminator(selector->function, from)->op == OP_JUMP ||
        machine_block(selector->machine, from)->has_fixed_edges)
        return false;
    map_set(selector->arena, &edges->between, (uint64_t)from << 32 | to, between);
    return true;
}

/* Each new block follows its predecessor, which keeps live ranges in few pieces. */
static void order_new_blocks(Selector *selector)
{
    MachineFunction *machine = selector->machine;
    machine->order.count = 0;
    ARRAY_EACH(BlockRef, block, &selector->cfg->order) {
        machine->order.items[machine->order.count++] = *block;
        ARRAY_EACH(MachineEdge, edge, &machine_block(machine, *block)->successors) {
            if (edge->block >= selector->function->blocks.count)
                machine->order.items[machine->order.count++] = edge->block;
        }
    }
}

/* The copies for one edge: first those that save what another is about to overwrite. */
typedef struct EdgeCopies {
    InstructionArray saves;
    InstructionArray copies;
    InstructionArray constants;
} EdgeCopies;

/* `overwritten` is the registers of the block's phis, which are consecutive. */
static void add_copy(Selector *selector, EdgeCopies *edge, Home to, ValueRef value,
                     Range overwritten)
{
    Reducer *reducer = &selector->reducer;
    const Node *node = node_at(selector->function, value);
    if (!node->block || node_is_invariant(selector->function, node)) {
        reducer->out = &edge->constants;
        emit_value_into(selector, to, value);
        return;
    }
    Home from = selector->homes[value];
    if (from.reg == to.reg && !from.part)
        return;
    if (from.reg - overwritten.first < overwritten.count) {
        Home saved = home_create(reducer, from.class_ref);
        reducer->out = &edge->saves;
        emit_copy(reducer, saved, from);
        from = saved;
    }
    reducer->out = &edge->copies;
    emit_copy(reducer, to, from);
}

static void place_copies(Edges *edges, BlockRef from, BlockRef to, EdgeCopies *edge)
{
    Selector *selector = edges->selector;
    BlockRef between = map_get(&edges->between, (uint64_t)from << 32 | to);
    BlockRef place = between ? between : from;
    InstructionArray *groups[] = {&edge->saves, &edge->copies, &edge->constants};
    uint32_t index = machine_first_exit(selector->machine, machine_block(selector->machine, place));
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        insert_instructions(selector, place, index, groups[i]);
        index += groups[i]->count;
        groups[i]->count = 0;
    }
}

static void replace_phis_of(Edges *edges, BlockRef block, EdgeCopies *by_predecessor)
{
    Selector *selector = edges->selector;
    const Function *function = selector->function;
    const CfgBlock *shape = &selector->cfg->blocks[block];
    bool is_reached_by_address = false;
    for (uint32_t i = 0; i < shape->predecessor_count; i++)
        is_reached_by_address |=
            machine_block(selector->machine, shape->predecessors[i])->has_fixed_edges;
    const Node *phi;
    Range overwritten = {0};
    EACH_PHI(phi, value, function, block)
    {
        if (selector->is_needed[value] && !overwritten.count++)
            overwritten.first = selector->homes[value].reg;
    }
    InstructionArray arrivals = {0};
    EACH_PHI(phi, value, function, block)
    {
        Home to = selector->homes[value];
        if (!selector->is_needed[value])
            continue;
        if (is_reached_by_address) {
            to = home_create(&selector->reducer, to.class_ref);
            selector->reducer.out = &arrivals;
            emit_copy(&selector->reducer, selector->homes[value], to);
        }
        for (uint32_t i = 0; i < phi->operand_count; i++)
            add_copy(selector, &by_predecessor[phi->blocks->items[i]], to,
                     node_operand(function, phi, i), overwritten);
    }
    for (uint32_t i = 0; i < shape->predecessor_count; i++)
        place_copies(edges, shape->predecessors[i], block, &by_predecessor[shape->predecessors[i]]);
    insert_instructions(selector, block, 0, &arrivals);
}

void replace_phis(Selector *selector)
{
    const Function *function = selector->function;
    Edges edges = {.selector = selector};
    machine_split_edges(selector->machine, needs_own_block, &edges);
    order_new_blocks(selector);
    EdgeCopies *by_predecessor = NULL;
    selector->block = NO_BLOCK;
    ARRAY_EACH(BlockRef, block, &selector->cfg->order) {
        if (node_at(function, block_at(function, *block)->first)->op != OP_PHI)
            continue;
        if (!by_predecessor)
            by_predecessor = ARENA_NEW(selector->arena, EdgeCopies, function->blocks.count);
        replace_phis_of(&edges, *block, by_predecessor);
    }
}
