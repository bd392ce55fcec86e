/* Just before selection: lets the hardware count a loop, or test a sum as it makes it. Both pass
 * hidden state from one node to another, so no pass that moves nodes may come after. */
#include "passes/ir/dead_code.h"
#include "passes/ir/optimise/loops.h"
#include "passes/ir/optimise/trip_count.h"
#include "passes/machine/select/selector.h"

/* The branch goes to `first` on a new condition that has no operands. */
static ValueRef branch_on(Function *function, BlockRef block, Opcode condition, BlockRef first)
{
    Node *branch = block_terminator(function, block);
    Builder builder = builder_before(function, block_at(function, block)->last);
    ValueRef value = build_node(&builder, condition, TYPE_I1, NULL, 0);
    node_set_operand(function, branch, 0, value);
    BlockList *targets = branch->blocks;
    if (targets->items[0] != first) {
        targets->items[1] = targets->items[0];
        targets->items[0] = first;
    }
    return value;
}

/* The counter does not survive a call, and there is only one. */
static bool *find_unsuitable_loops(const Selector *selector)
{
    const Cfg *cfg = selector->cfg;
    bool *is_unsuitable = ARENA_NEW(selector->arena, bool, cfg->loops.count);
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        LoopRef loop = cfg->blocks[*block].loop;
        if (!loop || !loop_is_innermost(cfg, loop))
            continue;
        EACH_NODE(value, selector->function, *block) {
            Opcode op = node_at(selector->function, value)->op;
            is_unsuitable[loop] |= op == OP_CALL || op == OP_INLINE_ASM;
        }
    }
    return is_unsuitable;
}

static bool form_hardware_loops(Selector *selector)
{
    Function *function = selector->function;
    const Cfg *cfg = selector->cfg;
    Subtarget *subtarget = selector->machine->subtarget;
    if (cfg->loops.count == 1 ||
        !target_covers(subtarget,
                       (Operation){OP_START_LOOP, .operand_type = subtarget->address_type}))
        return false;
    const bool *is_unsuitable = find_unsuitable_loops(selector);
    bool has_formed = false;
    for (LoopRef loop = NO_LOOP + 1; loop < cfg->loops.count; loop++) {
        BlockRef preheader = loop_preheader(function, cfg, loop);
        if (!loop_is_innermost(cfg, loop) || is_unsuitable[loop] || !preheader ||
            !loop_latch(cfg, loop))
            continue;
        ValueRef count = build_trip_count(function, cfg, subtarget, loop);
        if (!count)
            continue;
        Builder builder = builder_before(function, block_at(function, preheader)->last);
        Node *start = node_at(function, build_node(&builder, OP_START_LOOP, TYPE_VOID, &count, 1));
        start->index = branch_on(function, loop_latch(cfg, loop), OP_LOOP_CONTINUES,
                                 cfg->loops.items[loop].header);
        has_formed = true;
    }
    return has_formed;
}

static bool is_used_between(const Function *function, ValueRef sum, const Node *test)
{
    for (ValueRef value = node_at(function, sum)->next; value;
         value = node_at(function, value)->next) {
        const Node *node = node_at(function, value);
        for (uint32_t i = 0; node != test && i < node->operand_count; i++) {
            if (node_operand(function, node, i) == sum)
                return true;
        }
    }
    return false;
}

static void test_sum_as_it_is_made(Selector *selector, BlockRef block)
{
    Function *function = selector->function;
    const Node *branch = block_terminator(function, block);
    ValueRef comparison = branch->op == OP_BRANCH ? node_operand(function, branch, 0) : NO_VALUE;
    const Node *test = node_at(function, comparison);
    uint64_t bits = 1;
    if ((test->op != OP_EQ && test->op != OP_NE) || test->use_count != 1 || test->block != block ||
        !value_is_constant(function, node_operand(function, test, 1), &bits) || bits)
        return;
    ValueRef sum = node_operand(function, test, 0);
    Node *node = node_at(function, sum);
    if (node->op != OP_ADD || node->block != block || node->use_count == 1 ||
        node_is_invariant(function, node) ||
        !target_covers(selector->machine->subtarget,
                       (Operation){OP_TESTED_ADD, node->type, .operand_type = node->type}) ||
        is_used_between(function, sum, test))
        return;
    node->op = OP_TESTED_ADD;
    node_unlink(function, sum);
    node_insert(function, sum, block, block_at(function, block)->last);
    branch_on(function, block, OP_SUM_IS_NONZERO, branch->blocks->items[test->op == OP_EQ]);
    node_erase(function, comparison);
}

void use_counters(Selector *selector)
{
    if (!selector->machine->optimise)
        return;
    if (form_hardware_loops(selector))
        erase_dead_nodes(selector->function, selector->arena);
    ARRAY_EACH(BlockRef, block, &selector->cfg->order)
        test_sum_as_it_is_made(selector, *block);
}
