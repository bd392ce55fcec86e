/* Sinks values towards their users. Visiting users first lets a whole expression follow its root.
 * Nothing enters or leaves a loop, and no load passes a write. */
#include "passes/ir/access.h"
#include "passes/ir/optimise/loops.h"
#include "passes/ir/optimise/optimise.h"

/* How far up the dominator tree to look from a use. */
enum { CLIMB_LIMIT = 32 };

/* A move lengthens the operands' lives, so it must save a real share of the runs. */
static const float WORTHWHILE_SHARE = 0.8F;

/* The blocks that use a value and come first and last in the dominator tree's preorder. Whatever
 * dominates those two dominates them all. */
typedef struct Users {
    BlockRef first;
    BlockRef last;
} Users;

typedef struct Sinker {
    Function *function;
    const Cfg *cfg;
    Users *users;     /* by value */
    ValueRef *starts; /* by block: the last value that sank there */
} Sinker;

static inline void note_use(Sinker *sinker, ValueRef value, BlockRef block)
{
    const CfgBlock *blocks = sinker->cfg->blocks;
    Users *users = &sinker->users[value];
    if (!users->first)
        *users = (Users){block, block};
    else if (blocks[block].tree_entry < blocks[users->first].tree_entry)
        users->first = block;
    else if (blocks[block].tree_entry > blocks[users->last].tree_entry)
        users->last = block;
}

static void note_phi_uses(Sinker *sinker, BlockRef block)
{
    const Function *function = sinker->function;
    const Node *phi = node_at(function, block_at(function, block)->first);
    for (; phi->op == OP_PHI; phi = node_at(function, phi->next))
        for (uint32_t i = 0; i < phi->operand_count; i++)
            note_use(sinker, node_operand(function, phi, i), phi->blocks->items[i]);
}

static bool is_movable_load(const Node *node)
{
    return opcode_is_single_access(node->op) && !node_has_effect(node);
}

static bool is_movable_operation(const Node *node)
{
    return opcode_has(node->op, PROPERTY_PURE) && opcode_info[node->op].shape != SHAPE_SPECIAL &&
           !type_is_aggregate(node->type);
}

static bool is_only_entered_from(const Cfg *cfg, BlockRef block, BlockRef predecessor)
{
    return cfg->blocks[block].predecessor_count == 1 && cfg->blocks[block].dominator == predecessor;
}

/* Whether its operands would hold more registers on the way than its result does. */
static bool frees_registers(const Function *function, const Node *node)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        const Node *operand = operand_node(function, node, i);
        count += operand->block || operand->op == OP_PARAMETER;
    }
    return count > 1;
}

/* The lowest block of the node's own loop that dominates its users; or NO_BLOCK. */
static BlockRef find_destination(const Sinker *sinker, const Node *node, Users users)
{
    const Cfg *cfg = sinker->cfg;
    bool stays_near =
        opcode_has(node->op, PROPERTY_READS) || frees_registers(sinker->function, node);
    BlockRef block = users.first;
    for (unsigned i = 0; i < CLIMB_LIMIT && block != node->block; i++) {
        if (cfg->blocks[block].loop == cfg->blocks[node->block].loop &&
            cfg_dominates(cfg, block, users.last) &&
            (!stays_near || is_only_entered_from(cfg, block, node->block)))
            return block;
        block = cfg->blocks[block].dominator;
    }
    return NO_BLOCK;
}

static void move_to_start(Sinker *sinker, ValueRef value, BlockRef block)
{
    Function *function = sinker->function;
    ValueRef start =
        sinker->starts[block] ? sinker->starts[block] : block_at(function, block)->first;
    while (node_at(function, start)->op == OP_PHI)
        start = node_at(function, start)->next;
    node_unlink(function, value);
    node_insert(function, value, block, start);
    sinker->starts[block] = value;
}

static void sink_node(Sinker *sinker, ValueRef value)
{
    const Node *node = node_at(sinker->function, value);
    const CfgBlock *blocks = sinker->cfg->blocks;
    BlockRef destination = find_destination(sinker, node, sinker->users[value]);
    if (destination &&
        blocks[destination].frequency < WORTHWHILE_SHARE * blocks[node->block].frequency)
        move_to_start(sinker, value, destination);
}

static void sink_block(Sinker *sinker, BlockRef block)
{
    Function *function = sinker->function;
    bool precedes_write = false;
    ValueRef value = block_at(function, block)->last;
    while (value && node_at(function, value)->op != OP_PHI) {
        const Node *node = node_at(function, value);
        ValueRef previous = node->previous;
        BlockRef first_user = sinker->users[value].first;
        if (first_user && first_user != block &&
            (is_movable_operation(node) || (!precedes_write && is_movable_load(node))))
            sink_node(sinker, value);
        precedes_write |=
            opcode_has(node->op, PROPERTY_READS | PROPERTY_WRITES) && node_has_effect(node);
        for (uint32_t i = 0; i < node->operand_count; i++)
            note_use(sinker, node_operand(function, node, i), node->block);
        value = previous;
    }
}

void sink_values(Function *function, const Cfg *cfg, Arena *scratch)
{
    if (cfg->order.count == 1)
        return;
    Sinker sinker = {.function = function,
                     .cfg = cfg,
                     .users = ARENA_NEW(scratch, Users, function->node_count),
                     .starts = ARENA_NEW(scratch, ValueRef, function->blocks.count)};
    ARRAY_EACH(BlockRef, block, &cfg->order)
        note_phi_uses(&sinker, *block);
    for (uint32_t position = cfg->order.count; position-- > 0;)
        sink_block(&sinker, cfg->order.items[position]);
}
