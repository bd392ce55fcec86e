/* Preheaders, latches and induction variables. */
#include "passes/ir/optimise/loops.h"

#include "runtime/ir/builder.h"

static bool is_before(const Cfg *cfg, BlockRef first, BlockRef second)
{
    return cfg->blocks[first].position < cfg->blocks[second].position;
}

/* Predecessors are in reverse postorder, so those that enter a cycle come first. */
static uint32_t count_entries(const Cfg *cfg, BlockRef block)
{
    const CfgBlock *info = &cfg->blocks[block];
    uint32_t count = 0;
    while (count < info->predecessor_count && is_before(cfg, info->predecessors[count], block))
        count++;
    return count;
}

static bool needs_preheader(const Function *function, const Cfg *cfg, BlockRef block)
{
    const CfgBlock *info = &cfg->blocks[block];
    uint32_t count = count_entries(cfg, block);
    if (!count || count == info->predecessor_count)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (block_terminator(function, info->predecessors[i])->op == OP_JUMP_INDIRECT)
            return false;
    return count > 1 || block_terminator(function, info->predecessors[0])->op != OP_JUMP;
}

/* Leaves the phi with its inputs from inside the cycle, and one from the preheader. */
static void merge_entries(Builder *preheader, const Cfg *cfg, Node *phi, Arena *scratch)
{
    Function *function = preheader->function;
    IndexArray values[2] = {0};
    IndexArray blocks[2] = {0};
    enum { INSIDE, OUTSIDE };
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        BlockRef source = phi->blocks->items[i];
        unsigned side = is_before(cfg, source, phi->block) ? OUTSIDE : INSIDE;
        ARRAY_PUSH(scratch, &values[side], node_operand(function, phi, i));
        ARRAY_PUSH(scratch, &blocks[side], source);
    }
    ValueRef merged = build_phi(preheader, phi->type, values[OUTSIDE].items, blocks[OUTSIDE].items,
                                values[OUTSIDE].count);
    ARRAY_PUSH(scratch, &values[INSIDE], merged);
    ARRAY_PUSH(scratch, &blocks[INSIDE], preheader->block);
    node_set_operands(function, phi, values[INSIDE].items, values[INSIDE].count);
    phi->blocks = block_list_create(function, blocks[INSIDE].items, blocks[INSIDE].count);
}

static void insert_preheader(Function *function, const Cfg *cfg, BlockRef header, Arena *scratch)
{
    const BlockRef *entries = cfg->blocks[header].predecessors;
    uint32_t count = count_entries(cfg, header);
    Builder builder = {.function = function,
                       .block = block_create(function),
                       .location = block_terminator(function, entries[0])->location};
    if (count == 1) {
        block_rename_predecessor(function, header, entries[0], builder.block);
    } else {
        Node *node = node_at(function, block_at(function, header)->first);
        for (; node->op == OP_PHI; node = node_at(function, node->next))
            merge_entries(&builder, cfg, node, scratch);
    }
    build_jump(&builder, header);
    for (uint32_t i = 0; i < count; i++) {
        BlockList *targets = block_terminator(function, entries[i])->blocks;
        for (uint32_t edge = 0; edge < targets->count; edge++)
            if (targets->items[edge] == header)
                targets->items[edge] = builder.block;
    }
}

bool insert_preheaders(Function *function, const Cfg *cfg, Arena *scratch)
{
    uint32_t block_count = function->blocks.count;
    ARRAY_EACH(BlockRef, block, &cfg->order)
        if (needs_preheader(function, cfg, *block))
            insert_preheader(function, cfg, *block, scratch);
    return function->blocks.count != block_count;
}

BlockRef loop_preheader(const Function *function, const Cfg *cfg, LoopRef loop)
{
    BlockRef header = cfg->loops.items[loop].header;
    if (count_entries(cfg, header) != 1)
        return NO_BLOCK;
    const CfgBlock *info = &cfg->blocks[header];
    for (uint32_t i = 1; i < info->predecessor_count; i++)
        if (!cfg_loop_contains(cfg, loop, info->predecessors[i]))
            return NO_BLOCK;
    BlockRef entry = info->predecessors[0];
    return block_terminator(function, entry)->op == OP_JUMP ? entry : NO_BLOCK;
}

BlockRef loop_latch(const Cfg *cfg, LoopRef loop)
{
    const CfgBlock *header = &cfg->blocks[cfg->loops.items[loop].header];
    BlockRef latch = NO_BLOCK;
    for (uint32_t i = 0; i < header->predecessor_count; i++) {
        if (!cfg_loop_contains(cfg, loop, header->predecessors[i]))
            continue;
        if (latch)
            return NO_BLOCK;
        latch = header->predecessors[i];
    }
    return latch;
}

ValueRef induction_step(const Function *function, const Cfg *cfg, ValueRef phi, ValueRef next)
{
    const Node *sum = node_at(function, next);
    if (sum->op != OP_ADD || type_is_vector(sum->type) || sum->type > TYPE_I64)
        return NO_VALUE;
    ValueRef left = node_operand(function, sum, 0);
    ValueRef right = node_operand(function, sum, 1);
    if (left != phi && right != phi)
        return NO_VALUE;
    ValueRef step = left == phi ? right : left;
    LoopRef loop = cfg->blocks[node_at(function, phi)->block].loop;
    return loop_defines(cfg, loop, node_at(function, step)) ? NO_VALUE : step;
}
