/* Finds what the vector loop has to compute, and in how many bits. Demands flow back from stores
 * and results; then each operation takes the narrowest lanes that meet its own and hold its
 * operands, so that an expression is truncated once, at its end. */
#include "passes/ir/vectorise/candidate.h"

static bool is_shift(Opcode op)
{
    return op == OP_SHL || op == OP_LSHR || op == OP_ASHR;
}

bool is_narrowable(const Candidate *loop, const Item *item)
{
    const Node *node = item->node;
    if (!type_is_integer(node->type) || node->type == TYPE_I1)
        return false;
    if (item->carried)
        return item->carried->kind == CARRIED_INDUCTION;
    if (is_shift(node->op)) {
        const Node *amount = operand_node(loop->function, node, 1);
        return amount->op == OP_CONSTANT && amount->bits < type_width(node->type);
    }
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SELECT:
    case OP_PHI:
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
        return true;
    default:
        return false;
    }
}

static void demand(const Candidate *loop, ValueRef value, unsigned bits)
{
    Item *item = item_of(loop, value);
    if (!item || item->is_invariant)
        return;
    item->is_needed = true;
    item->demanded = MAXIMUM(item->demanded, MINIMUM(bits, type_width(item->node->type)));
}

/* The low bits that a narrowable operation works on. */
static unsigned working_bits(const Candidate *loop, const Item *item)
{
    const Node *node = item->node;
    if (!is_shift(node->op))
        return item->demanded;
    unsigned amount = (unsigned)operand_node(loop->function, node, 1)->bits;
    return node->op == OP_SHL ? MAXIMUM(item->demanded, amount + 1) : item->demanded + amount;
}

static void demand_operands(const Candidate *loop, const Item *item)
{
    const Node *node = item->node;
    const Access *access = item->access;
    uint32_t count = access && access->is_linear ? access->is_store : node->operand_count;
    unsigned bits = is_narrowable(loop, item) ? working_bits(loop, item) : WORD_BITS;
    for (uint32_t i = 0; i < count; i++)
        demand(loop, node_operand(loop->function, node, i), bits);
}

/* What is linear is computed after the loop, from the count. */
static void demand_last(const Candidate *loop, ValueRef value)
{
    Linear linear;
    if (!linear_of(loop, value, &linear))
        demand(loop, value, WORD_BITS);
}

static void demand_results(const Candidate *loop)
{
    ARRAY_EACH(const Carried, carried, &loop->carried) {
        if (carried->kind == CARRIED_INDUCTION)
            continue;
        demand(loop, carried->phi, WORD_BITS);
        demand(loop, carried->next, WORD_BITS);
    }
    ARRAY_EACH(Item, item, &loop->items) {
        const Node *node = item->node;
        if (item->is_live_out && !loop->held_back)
            demand_last(loop, item->value);
        if (node->op == OP_STORE && item->access->kind == ACCESS_INVARIANT)
            demand_last(loop, node_operand(loop->function, node, 0));
        else if (node->op == OP_STORE)
            item->is_needed = true;
        else if ((node->op == OP_BRANCH || node->op == OP_SWITCH) && node->block != loop->exiting)
            demand(loop, node_operand(loop->function, node, 0), WORD_BITS);
    }
}

static bool is_resize(Opcode op)
{
    return op == OP_TRUNC || op == OP_ZEXT || op == OP_SEXT;
}

static TypeRef narrow_lane(const Candidate *loop, const Item *item)
{
    const Node *node = item->node;
    unsigned width = CHAR_BIT;
    while (width < working_bits(loop, item))
        width *= 2;
    for (uint32_t i = 0; i < node->operand_count && !is_resize(node->op) && !item->carried; i++) {
        const Item *operand = item_of(loop, node_operand(loop->function, node, i));
        if (operand && !operand->is_invariant && !is_resize(operand->node->op))
            width = MAXIMUM(width, type_width(operand->lane));
    }
    return type_integer(MINIMUM(width, type_width(node->type)));
}

void find_demands(Candidate *loop)
{
    demand_results(loop);
    for (uint32_t i = loop->schedule.count; i--;) {
        const Item *item = loop->schedule.items[i];
        if (item->is_needed && !is_header_phi(loop, item->node))
            demand_operands(loop, item);
    }
    ARRAY_EACH(Item *, item, &loop->schedule)
        if ((*item)->is_needed && is_narrowable(loop, *item))
            (*item)->lane = narrow_lane(loop, *item);
}
