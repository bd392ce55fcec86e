/* Hoists loop-invariant arithmetic, most of it from addresses that lowering took apart. What an
 * instruction can fold into itself stays, as hoisting it would only take up a register. */
#include "passes/ir/optimise/loops.h"
#include "passes/ir/optimise/optimise.h"

/* Each hoisted value holds a register for the whole loop. Vectors have their own. */
enum { HOISTED_VALUE_LIMIT = 12 };

typedef struct LoopState {
    BlockRef preheader;
    BlockRef latch;
    uint32_t scalar_count;
    uint32_t vector_count;
} LoopState;

typedef struct Hoister {
    Function *function;
    const Cfg *cfg;
    LoopState *loops;
    LoopRef *left_loop; /* by value: the last one that it was hoisted from */
} Hoister;

static bool is_candidate(const Function *function, const Node *node)
{
    if (!opcode_has(node->op, PROPERTY_PURE) || opcode_has(node->op, PROPERTY_MAY_TRAP) ||
        node->op == OP_EXTRACT_VALUE)
        return false;
    if (type_is_vector(node->type))
        return true;
    if (node->type == TYPE_I1 || !type_is_integer(node->type))
        return false;
    return node->op != OP_ADD || operand_node(function, node, 1)->op != OP_CONSTANT;
}

static bool is_invariant(const Hoister *hoister, const Node *node, LoopRef loop)
{
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (loop_defines(hoister->cfg, loop, operand_node(hoister->function, node, i)))
            return false;
    return true;
}

/* Whether it takes over the register of an operand that was hoisted for it alone. */
static bool continues_chain(const Hoister *hoister, const Node *node, LoopRef loop)
{
    for (uint32_t i = 0; i < node->operand_count; i++) {
        ValueRef operand = node_operand(hoister->function, node, i);
        if (hoister->left_loop[operand] == loop &&
            node_at(hoister->function, operand)->use_count == 1)
            return true;
    }
    return false;
}

static bool hoist_one_level(Hoister *hoister, ValueRef value)
{
    Function *function = hoister->function;
    const Node *node = node_at(function, value);
    LoopRef loop = hoister->cfg->blocks[node->block].loop;
    LoopState *state = &hoister->loops[loop];
    if (!state->preheader || !is_invariant(hoister, node, loop))
        return false;
    /* Outside an innermost loop, a value that only some iterations need is cheaper recomputed. */
    if (!loop_is_innermost(hoister->cfg, loop) &&
        !(state->latch && cfg_dominates(hoister->cfg, node->block, state->latch)))
        return false;
    uint32_t *count = type_is_vector(node->type) ? &state->vector_count : &state->scalar_count;
    if (!continues_chain(hoister, node, loop) && (*count)++ >= HOISTED_VALUE_LIMIT)
        return false;
    hoister->left_loop[value] = loop;
    node_unlink(function, value);
    node_insert(function, value, state->preheader, block_at(function, state->preheader)->last);
    return true;
}

void hoist_invariants(Function *function, const Cfg *cfg, Arena *scratch)
{
    if (cfg->loops.count == 1)
        return;
    Hoister hoister = {.function = function,
                       .cfg = cfg,
                       .loops = ARENA_NEW(scratch, LoopState, cfg->loops.count),
                       .left_loop = ARENA_NEW(scratch, LoopRef, function->node_count)};
    for (LoopRef loop = NO_LOOP + 1; loop < cfg->loops.count; loop++)
        hoister.loops[loop] = (LoopState){.preheader = loop_preheader(function, cfg, loop),
                                          .latch = loop_latch(cfg, loop)};
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        if (!cfg->blocks[*block].loop)
            continue;
        EACH_NODE(value, function, *block) {
            bool may_rise = is_candidate(function, node_at(function, value));
            while (may_rise)
                may_rise = hoist_one_level(&hoister, value);
        }
    }
}
