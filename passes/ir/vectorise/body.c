/* Checks a loop's shape and its operations, and finds those that do not change from one iteration
 * to the next. */
#include "passes/ir/vectorise/candidate.h"

enum { ITEM_LIMIT = 600, ACCESS_LIMIT = 128 };

static bool visit_edges(Candidate *loop, LoopRef reference, BlockRef block)
{
    const Cfg *cfg = loop->cfg;
    const Node *last = block_terminator(loop->function, block);
    if (last->op != OP_JUMP && last->op != OP_BRANCH && last->op != OP_SWITCH)
        return DECLINE(loop, last, "the loop contains '%s'", opcode_info[last->op].spelling);
    for (uint32_t i = 0; i < last->blocks->count; i++) {
        BlockRef target = last->blocks->items[i];
        if (cfg_loop_contains(cfg, reference, target)) {
            if (target != loop->header &&
                cfg->blocks[target].position <= cfg->blocks[block].position)
                return DECLINE(loop, last, "the loop contains a cycle");
            continue;
        }
        if (loop->exiting)
            return DECLINE(loop, last, "the loop has more than one exit");
        loop->exiting = block;
        loop->exit = target;
    }
    return true;
}

/* The CFG may predate the vectorising of the loop before this one, so a phi is asked. */
static BlockRef find_entry(const Candidate *loop)
{
    const Node *phi = node_at(loop->function, block_at(loop->function, loop->header)->first);
    if (phi->op != OP_PHI || phi->operand_count != 2)
        return NO_BLOCK;
    BlockRef entry = phi->blocks->items[phi->blocks->items[0] == loop->latch];
    Opcode op = block_terminator(loop->function, entry)->op;
    return op == OP_JUMP || op == OP_BRANCH || op == OP_SWITCH ? entry : NO_BLOCK;
}

bool find_shape(Candidate *loop, LoopRef reference)
{
    ARRAY_EACH(BlockRef, block, &loop->blocks)
        if (!visit_edges(loop, reference, *block))
            return false;
    loop->entry = find_entry(loop);
    if (!loop->entry || !loop->exiting || !cfg_dominates(loop->cfg, loop->exiting, loop->latch))
        return DECLINE(loop, loop->branch, "the number of iterations is not known on entry");
    loop->held_back = loop->exiting != loop->latch;
    return true;
}

static bool fits_a_lane(TypeRef type)
{
    return type == TYPE_POINTER ||
           (!type_is_vector(type) && (type_is_integer(type) || type_kind(type) == KIND_FLOAT) &&
            type_width(type) <= WORD_BITS);
}

static bool works_by_lane(const Node *node)
{
    const OpcodeInfo *info = &opcode_info[node->op];
    switch (info->shape) {
    case SHAPE_INTEGER:
    case SHAPE_FLOAT:
    case SHAPE_TEST:
    case SHAPE_FLOAT_TEST:
    case SHAPE_CONVERSION:
    case SHAPE_SELECT:
        return *info->spelling;
    default:
        return node->op == OP_PHI || node->op == OP_FREEZE || node->op == OP_ELEMENT_ADDRESS ||
               node->op == OP_LOAD || node->op == OP_STORE;
    }
}

static bool check_access(const Candidate *loop, const Node *node)
{
    if (node->flags & FLAG_VOLATILE || node->memory.ordering != ORDERING_NONE)
        return DECLINE(loop, node, "the access is volatile or atomic");
    unsigned width = type_width(arithmetic_type(loop, node->memory.type));
    if (width < CHAR_BIT || !is_power_of_two(width))
        return DECLINE(loop, node, "an i%u is not laid out in memory as a lane is", width);
    return true;
}

static bool check_operation(const Candidate *loop, const Node *node)
{
    const OpcodeInfo *info = &opcode_info[node->op];
    bool is_terminator = opcode_has(node->op, PROPERTY_TERMINATOR);
    if (!is_terminator && !works_by_lane(node))
        return DECLINE(loop, node, "'%s' has no vector form",
                       *info->spelling ? info->spelling
                       : *info->name   ? info->name
                                       : "aggregate");
    bool fits = node->type == TYPE_VOID || fits_a_lane(node->type);
    for (uint32_t i = 0; i < node->operand_count; i++)
        fits &= fits_a_lane(operand_node(loop->function, node, i)->type);
    if (!fits)
        return DECLINE(loop, node, "'%s' is on a type that no lane holds", info->spelling);
    return (node->op != OP_LOAD && node->op != OP_STORE) || check_access(loop, node);
}

static bool has_invariant_operands(const Candidate *loop, const Node *node)
{
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (!is_invariant(loop, node_operand(loop->function, node, i)))
            return false;
    return true;
}

/* A load counts if the first iteration is sure to make it, since the dependence test then keeps
 * every store away from it. But it moves ahead of that test, so no store may have made its address.
 */
static bool can_hoist(const Candidate *loop, const Node *node, bool may_be_stale)
{
    if (node->op == OP_PHI || !has_invariant_operands(loop, node))
        return false;
    if (node->op == OP_LOAD)
        return cfg_dominates(loop->cfg, node->block, loop->exiting) && !may_be_stale;
    return opcode_has(node->op, PROPERTY_PURE) && !opcode_has(node->op, PROPERTY_MAY_TRAP);
}

static void find_invariants(Candidate *loop)
{
    bool has_stored = false;
    bool *is_stale = ARENA_NEW(loop->scratch, bool, loop->items.count);
    ARRAY_EACH(Item, item, &loop->items) {
        const Node *node = item->node;
        bool uses_stale = false;
        for (uint32_t i = 0; i < node->operand_count; i++) {
            const Item *operand = item_of(loop, node_operand(loop->function, node, i));
            uses_stale |= operand && is_stale[operand - loop->items.items];
        }
        item->is_invariant = can_hoist(loop, node, uses_stale);
        is_stale[item - loop->items.items] = uses_stale || (node->op == OP_LOAD && has_stored);
        has_stored |= node->op == OP_STORE;
    }
}

bool collect_items(Candidate *loop)
{
    uint32_t access_count = 0;
    ARRAY_EACH(BlockRef, block, &loop->blocks) {
        EACH_NODE(value, loop->function, *block) {
            const Node *node = node_at(loop->function, value);
            access_count += node->op == OP_LOAD || node->op == OP_STORE;
            if (loop->items.count == ITEM_LIMIT || access_count > ACCESS_LIMIT)
                return DECLINE(loop, loop->branch,
                               "the loop has over %d instructions or %d accesses", ITEM_LIMIT,
                               ACCESS_LIMIT);
            if (!check_operation(loop, node))
                return false;
            ARRAY_PUSH(loop->scratch, &loop->items,
                       (Item){.value = value,
                              .node = node,
                              .lane = node->type,
                              .is_conditional = !cfg_dominates(loop->cfg, *block, loop->latch)});
            map_set(loop->scratch, &loop->rows, value, loop->items.count);
        }
    }
    find_invariants(loop);
    return true;
}
