/* A branch on `a && b` becomes a branch on `a`, then one on `b`. Neither truth value need then be
 * put in a register, and the second is often not computed at all. */
#include "passes/ir/optimise/optimise.h"

/* Every test yet to come stays live across each new block, so the work grows as the square. */
enum { SPLIT_LIMIT = 16 };

/* One that is computed in another block may have been hoisted out of a loop. */
static bool is_splittable(const Function *function, const Node *branch, BlockRef origin)
{
    if (branch->op != OP_BRANCH || branch->blocks->items[0] == branch->blocks->items[1])
        return false;
    const Node *condition = operand_node(function, branch, 0);
    return (condition->op == OP_AND || condition->op == OP_OR) && condition->use_count == 1 &&
           condition->block == origin;
}

/* Two edges can share a phi's input only by way of one block. */
static BlockRef shared_target(Function *function, const Node *branch, BlockRef target)
{
    if (node_at(function, block_at(function, target)->first)->op != OP_PHI)
        return target;
    Builder builder = {
        .function = function, .block = block_create(function), .location = branch->location};
    build_jump(&builder, target);
    block_rename_predecessor(function, target, branch->block, builder.block);
    return builder.block;
}

/* Each test is taken to account for half of the runs that reach the shared block. */
static void divide_weights(Function *function, BlockList *first, BlockList *second, unsigned shared)
{
    uint32_t *weights = ARENA_NEW(function->arena, uint32_t, 4);
    weights[shared] = weights[2 + shared] = first->weights[shared] / 2;
    weights[2 + !shared] = first->weights[!shared];
    uint64_t onward = (uint64_t)weights[2] + weights[3];
    weights[!shared] = onward > UINT32_MAX ? UINT32_MAX : (uint32_t)onward;
    first->weights = weights;
    second->weights = weights + 2;
}

static void split_branch(Function *function, Node *branch)
{
    ValueRef whole = node_operand(function, branch, 0);
    const Node *condition = node_at(function, whole);
    BlockList *targets = branch->blocks;
    unsigned shared = condition->op == OP_AND;
    targets->items[shared] = shared_target(function, branch, targets->items[shared]);

    Builder builder = {
        .function = function, .block = block_create(function), .location = branch->location};
    ValueRef second = build_branch(&builder, node_operand(function, condition, 1),
                                   targets->items[0], targets->items[1]);
    block_rename_predecessor(function, targets->items[!shared], branch->block, builder.block);
    targets->items[!shared] = builder.block;
    if (targets->weights)
        divide_weights(function, targets, node_at(function, second)->blocks, shared);
    node_set_operand(function, branch, 0, node_operand(function, condition, 0));
    node_erase(function, whole);
}

static void split_fully(Function *function, BlockRef origin)
{
    BlockRef next_new = function->blocks.count;
    unsigned count = 0;
    for (BlockRef block = origin; block < function->blocks.count; block = next_new++)
        while (is_splittable(function, block_terminator(function, block), origin) &&
               count++ < SPLIT_LIMIT)
            split_branch(function, block_terminator(function, block));
}

void split_branches(Function *function)
{
    BlockRef end = function->blocks.count;
    for (BlockRef block = ENTRY_BLOCK; block < end; block++)
        split_fully(function, block);
}
