/* Simplifies control flow in one round. A block whose address is taken keeps its place. */
#include "passes/ir/dead_code.h"
#include "passes/ir/optimise/loops.h"
#include "passes/ir/optimise/optimise.h"
#include "runtime/ir/module.h"

/* Ends the search in a cycle of empty blocks. */
enum { EMPTY_BLOCK_LIMIT = 4 };

static Node *first_node(const Function *function, BlockRef block)
{
    return node_at(function, block_at(function, block)->first);
}

/* An empty block before phis is where their copies go, and stays. */
static BlockRef skip_empty_blocks(const Function *function, BlockRef block)
{
    for (unsigned i = 0; i < EMPTY_BLOCK_LIMIT; i++) {
        const Node *jump = first_node(function, block);
        if (jump->op != OP_JUMP || first_node(function, jump->blocks->items[0])->op == OP_PHI)
            break;
        block = jump->blocks->items[0];
    }
    return block;
}

static void fold_branch(Function *function, Node *branch)
{
    const BlockRef *targets = branch->blocks->items;
    const Node *condition = operand_node(function, branch, 0);
    if (condition->op != OP_CONSTANT && targets[0] != targets[1])
        return;
    unsigned taken = condition->op == OP_CONSTANT && !condition->bits;
    if (targets[0] != targets[1])
        block_remove_predecessor(function, targets[!taken], branch->block);
    branch->op = OP_JUMP;
    branch->blocks = block_list_create(function, &targets[taken], 1);
    node_set_operands(function, branch, NULL, 0);
}

/* The return of a block that does nothing else but choose its value; or NULL. */
static const Node *find_bare_return(const Function *function, BlockRef block)
{
    const Node *node = first_node(function, block);
    if (node->op == OP_PHI)
        node = node_at(function, node->next);
    return node->op == OP_RETURN && node->operand_count <= 1 ? node : NULL;
}

static void return_after_tail_call(Function *function, ValueRef jump)
{
    const Node *node = node_at(function, jump);
    const Node *call = node_at(function, node->previous);
    if (call->op != OP_CALL || call->call->tail != TAIL_ALLOWED)
        return;
    BlockRef target = node->blocks->items[0];
    const Node *exit = find_bare_return(function, target);
    if (!exit)
        return;
    ValueRef result = exit->operand_count ? node_operand(function, exit, 0) : NO_VALUE;
    if (result && node_at(function, result)->block == target)
        result = phi_value_from(function, node_at(function, result), node->block);
    if (result && result != node->previous)
        return;
    block_remove_predecessor(function, target, node->block);
    Builder builder = builder_before(function, jump);
    build_node(&builder, OP_RETURN, TYPE_VOID, &result, exit->operand_count);
    node_erase(function, jump);
}

static void simplify_terminator(Function *function, BlockRef block)
{
    Node *terminator = block_terminator(function, block);
    if (terminator->op != OP_JUMP && terminator->op != OP_BRANCH)
        return;
    BlockList *targets = terminator->blocks;
    for (uint32_t i = 0; i < targets->count; i++)
        targets->items[i] = skip_empty_blocks(function, targets->items[i]);
    if (terminator->op == OP_BRANCH)
        fold_branch(function, terminator);
    if (terminator->op == OP_JUMP)
        return_after_tail_call(function, block_at(function, block)->last);
}

static void append_block(Function *function, BlockRef block, BlockRef follower)
{
    node_erase(function, block_at(function, block)->last);
    EACH_NODE(value, function, follower) {
        const Node *node = node_at(function, value);
        if (node->op == OP_PHI) {
            node_replace(function, value, node_operand(function, node, 0));
        } else {
            node_unlink(function, value);
            node_insert(function, value, block, NO_VALUE);
        }
    }
    const BlockList *successors = block_successors(function, block);
    for (uint32_t i = 0; i < successors->count; i++)
        block_rename_predecessor(function, successors->items[i], follower, block);
}

/* A chain is merged from its start, so each node moves once. */
static bool merge_blocks(Function *function, const Cfg *cfg)
{
    bool has_merged = false;
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        while (block_terminator(function, *block)->op == OP_JUMP) {
            BlockRef follower = block_successors(function, *block)->items[0];
            if (cfg->blocks[follower].predecessor_count != 1 || block_at(function, follower)->label)
                break;
            append_block(function, *block, follower);
            has_merged = true;
        }
    }
    return has_merged;
}

void tidy_control_flow(Function *function, Arena *scratch)
{
    EACH_BLOCK(block, function)
        simplify_terminator(function, block);
    const Cfg *cfg = keep_reachable_blocks(function);
    if (merge_blocks(function, cfg))
        cfg = function_cfg(function, ANALYSIS_ORDER);
    if (insert_preheaders(function, cfg, scratch))
        function_cfg(function, ANALYSIS_ORDER);
}
