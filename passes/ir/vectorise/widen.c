/* Builds the body of a vector loop, as one block: branches become masks, and the phis that join
 * them become selects. A lane that is masked off may hold poison, which no mask or select lets
 * through. */
#include "passes/ir/vectorise/widener.h"

enum { INTEGER_FLAGS = FLAG_NUW | FLAG_NSW | FLAG_EXACT | FLAG_DISJOINT | FLAG_NNEG };

static uint64_t vector_key(ValueRef value, TypeRef lane)
{
    return (uint64_t)value << 32 | lane;
}

static void remember(Widener *widener, ValueRef value, TypeRef lane, ValueRef vector)
{
    map_set(widener->loop->scratch, &widener->vectors, vector_key(value, lane), vector);
}

void define_vector(Widener *widener, ValueRef value, ValueRef vector)
{
    remember(widener, value, type_lane(value_type(widener->loop->function, vector)), vector);
}

static ValueRef widen_invariant(Widener *widener, ValueRef value, TypeRef lane)
{
    ValueRef scalar = hoisted(widener->prologue, value);
    return build_invariant_splat(widener, compute_resize(&widener->before, OP_ZEXT, scalar, lane));
}

static bool is_resize(const Widener *widener, const Item *item)
{
    Opcode op = item->node->op;
    return (op == OP_ZEXT || op == OP_SEXT || op == OP_TRUNC) && is_narrowable(widener->loop, item);
}

static ValueRef resize(Widener *widener, Opcode extension, ValueRef vector, TypeRef lane)
{
    return compute_resize(&widener->body, extension, vector, vector_of(widener->shape, lane));
}

/* Resizes and inductions are made at the width that each user asks for. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as a run of resizes, which the size of a loop bounds
static ValueRef widen_on_demand(Widener *widener, const Item *item, TypeRef lane)
{
    const Node *node = item->node;
    if (is_header_phi(widener->loop, node) && item->carried->kind == CARRIED_INDUCTION)
        return widen_induction(widener, item->carried, lane);
    if (!is_resize(widener, item))
        return resize(widener, OP_ZEXT,
                      map_get(&widener->vectors, vector_key(item->value, item->lane)), lane);
    ValueRef operand = node_operand(widener->loop->function, node, 0);
    TypeRef source = value_type(widener->loop->function, operand);
    if (type_width(lane) <= type_width(source))
        return vector_in(widener, operand, lane);
    return resize(widener, node->op, vector_in(widener, operand, source), lane);
}

// NOLINTNEXTLINE(misc-no-recursion)
ValueRef vector_in(Widener *widener, ValueRef value, TypeRef lane)
{
    ValueRef vector = map_get(&widener->vectors, vector_key(value, lane));
    if (vector)
        return vector;
    vector = is_invariant(widener->loop, value)
                 ? widen_invariant(widener, value, lane)
                 : widen_on_demand(widener, item_of(widener->loop, value), lane);
    remember(widener, value, lane, vector);
    return vector;
}

ValueRef vector_for(Widener *widener, ValueRef value)
{
    return vector_in(widener, value, value_type(widener->loop->function, value));
}

ValueRef build_loop_phi(Widener *widener, ValueRef start)
{
    Builder builder = widener->body;
    builder.before = block_at(builder.function, builder.block)->first;
    return build_phi(&builder, value_type(builder.function, start), (ValueRef[]){start, start},
                     (BlockRef[]){widener->before.block, builder.block}, 2);
}

void set_next(Widener *widener, ValueRef phi, ValueRef next)
{
    node_set_operand(widener->loop->function, node_at(widener->loop->function, phi), 1, next);
}

ValueRef both_masks(Widener *widener, ValueRef first, ValueRef second)
{
    if (!first || !second)
        return first ? first : second;
    return build_select(
        &widener->body, first, second,
        constant_bits(widener->loop->function, vector_of(widener->shape, TYPE_I1), 0));
}

static ValueRef either_mask(Widener *widener, ValueRef first, ValueRef second)
{
    return first ? build_binary(&widener->body, OP_OR, first, second) : second;
}

/* Where a terminator goes to `target`, given that it runs; NO_VALUE if it always does. */
static ValueRef edge_condition(Widener *widener, const Node *last, BlockRef target)
{
    const Function *function = widener->loop->function;
    const BlockRef *targets = last->blocks->items;
    if (last->op == OP_JUMP || last->block == widener->loop->exiting)
        return NO_VALUE;
    ValueRef tested = vector_for(widener, node_operand(function, last, 0));
    if (last->op == OP_BRANCH) {
        if (targets[0] == targets[1])
            return NO_VALUE;
        return targets[0] == target ? tested : compute_with(&widener->body, OP_XOR, tested, -1);
    }
    bool is_default = targets[0] == target;
    ValueRef cases = NO_VALUE;
    for (uint32_t i = 1; i < last->operand_count; i++)
        if ((targets[i] == target) != is_default)
            cases = either_mask(widener, cases,
                                build_binary(&widener->body, OP_EQ, tested,
                                             vector_for(widener, node_operand(function, last, i))));
    return cases && is_default ? compute_with(&widener->body, OP_XOR, cases, -1) : cases;
}

static ValueRef condition_of_block(Widener *widener, BlockRef block);

// NOLINTNEXTLINE(misc-no-recursion): as deep as the loop has blocks, which its size bounds
static ValueRef condition_of_edge(Widener *widener, BlockRef from, BlockRef to)
{
    Function *function = widener->loop->function;
    ValueRef reached = condition_of_block(widener, from);
    ValueRef mask =
        both_masks(widener, reached, edge_condition(widener, block_terminator(function, from), to));
    return mask ? mask : constant_bits(function, vector_of(widener->shape, TYPE_I1), 1);
}

// NOLINTNEXTLINE(misc-no-recursion)
static ValueRef condition_of_block(Widener *widener, BlockRef block)
{
    const Candidate *loop = widener->loop;
    ValueRef mask = map_get(&widener->masks, block);
    if (mask || cfg_dominates(loop->cfg, block, loop->latch))
        return mask;
    const CfgBlock *shape = &loop->cfg->blocks[block];
    for (uint32_t i = 0; i < shape->predecessor_count; i++)
        mask =
            either_mask(widener, mask, condition_of_edge(widener, shape->predecessors[i], block));
    map_set(loop->scratch, &widener->masks, block, mask);
    return mask;
}

ValueRef mask_of_block(Widener *widener, BlockRef block)
{
    return both_masks(widener, widener->active, condition_of_block(widener, block));
}

static ValueRef widen_join(Widener *widener, const Item *item)
{
    const Function *function = widener->loop->function;
    const Node *phi = item->node;
    ValueRef joined = vector_in(widener, node_operand(function, phi, 0), item->lane);
    for (uint32_t i = 1; i < phi->operand_count; i++) {
        ValueRef taken = condition_of_edge(widener, phi->blocks->items[i], phi->block);
        joined =
            build_select(&widener->body, taken,
                         vector_in(widener, node_operand(function, phi, i), item->lane), joined);
    }
    return joined;
}

static ValueRef widen_operand(Widener *widener, const Item *item, uint32_t index)
{
    const Candidate *loop = widener->loop;
    const Node *node = item->node;
    ValueRef operand = node_operand(loop->function, node, index);
    if (node->op == OP_ELEMENT_ADDRESS && is_invariant(loop, operand))
        return hoisted(widener->prologue, operand);
    if (item->lane != node->type && (node->op != OP_SELECT || index))
        return vector_in(widener, operand, item->lane);
    ValueRef vector = vector_for(widener, operand);
    if (!index || !opcode_has(node->op, PROPERTY_MAY_TRAP))
        return vector;
    bool is_safe = node_at(loop->function, operand)->op == OP_CONSTANT &&
                   !value_equals(loop->function, operand, 0) &&
                   !value_equals(loop->function, operand, -1);
    ValueRef mask = is_safe ? NO_VALUE : mask_of_block(widener, node->block);
    return mask ? build_select(
                      &widener->body, mask, vector,
                      constant_bits(loop->function, vector_of(widener->shape, node->type), 1))
                : vector;
}

/* What an integer's flags promise is of its whole width, and of the order of the scalar loop. */
static uint16_t surviving_flags(const Widener *widener, const Item *item)
{
    if (item->carried)
        return item->node->flags &
               (FLAG_NNAN | FLAG_NSZ | FLAG_ARCP | FLAG_CONTRACT | FLAG_AFN | FLAG_REASSOC);
    bool is_whole =
        !is_narrowable(widener->loop, item) || item->demanded == type_width(item->node->type);
    bool has_whole_operands = item->node->op != OP_TRUNC;
    return item->node->flags & (is_whole && has_whole_operands ? UINT16_MAX : ~INTEGER_FLAGS);
}

static ValueRef widen_operation(Widener *widener, const Item *item)
{
    const Node *node = item->node;
    ValueRef *operands = ARENA_NEW(widener->loop->scratch, ValueRef, node->operand_count);
    for (uint32_t i = 0; i < node->operand_count; i++)
        operands[i] = widen_operand(widener, item, i);
    ValueRef vector = build_node(&widener->body, node->op, vector_of(widener->shape, item->lane),
                                 operands, node->operand_count);
    Node *made = node_at(widener->loop->function, vector);
    made->flags = surviving_flags(widener, item);
    made->bits = node->bits;
    return vector;
}

void widen_body(Widener *widener)
{
    const Candidate *loop = widener->loop;
    for (uint32_t position = 0; position < loop->schedule.count; position++) {
        const Item *item = loop->schedule.items[position];
        widener->body.location = item->node->location;
        if (item->access && !item->is_invariant)
            widen_access(widener, item->access, position);
        else if (item->is_needed && !is_resize(widener, item) && !widen_carried(widener, item))
            define_vector(widener, item->value,
                          item->node->op == OP_PHI ? widen_join(widener, item)
                                                   : widen_operation(widener, item));
    }
    widener->body.location = loop->branch->location;
}
