/* Sorts the values that one iteration hands to the next. */
#include "passes/ir/vectorise/candidate.h"

enum { INCREMENT_LIMIT = 16 };

/* Adds what one step of an induction adds, and returns what it adds that to; or NO_VALUE. */
static ValueRef undo_increment(const Candidate *loop, const Node *node, Carried *carried)
{
    const Function *function = loop->function;
    int64_t offset = 0;
    int64_t factor = node->op == OP_SUB ? -1 : 1;
    ValueRef stride = NO_VALUE;
    uint32_t side = node->op == OP_ADD && is_invariant(loop, node_operand(function, node, 0));
    if (node->op == OP_ELEMENT_ADDRESS) {
        if (!element_offset(function, node, &offset, &stride, &factor))
            return NO_VALUE;
    } else if (node->op == OP_ADD || node->op == OP_SUB) {
        stride = node_operand(function, node, !side);
        const Node *amount = node_at(function, stride);
        if (amount->op == OP_CONSTANT) {
            offset = sign_extend(amount->bits, type_width(node->type));
            /* A constant that is negative as a signed number is not what `nuw` speaks of. */
            if (offset < 0 || node->op == OP_SUB)
                carried->flags &=
                    offset == sign_extend(0 - amount->bits, type_width(node->type)) ? 0 : FLAG_NSW;
            offset = (int64_t)((uint64_t)offset * (uint64_t)factor);
            stride = NO_VALUE;
        }
    } else {
        return NO_VALUE;
    }
    if (stride ? !is_invariant(loop, stride) || carried->stride || carried->step || offset
               : carried->stride != NO_VALUE)
        return NO_VALUE;
    carried->stride = stride;
    carried->step = stride ? factor : (int64_t)((uint64_t)carried->step + (uint64_t)offset);
    carried->flags &= node->flags;
    return node_operand(function, node, side);
}

static bool find_induction(const Candidate *loop, Carried *carried)
{
    Carried found = *carried;
    found.flags = FLAG_NSW | FLAG_NUW;
    ValueRef value = carried->next;
    for (unsigned i = 0; i < INCREMENT_LIMIT && value != carried->phi && item_of(loop, value); i++)
        value = undo_increment(loop, node_at(loop->function, value), &found);
    if (value != carried->phi || value_type(loop->function, value) == TYPE_I1 ||
        type_is_float(value_type(loop->function, value)))
        return false;
    *carried = found;
    carried->kind = CARRIED_INDUCTION;
    return true;
}

/* The items that depend on a phi within one iteration. */
typedef struct Chain {
    const Candidate *loop;
    Carried *carried;
    bool *members; /* by row */
    uint32_t length;
} Chain;

static bool in_chain(const Chain *chain, ValueRef value)
{
    const Item *item = item_of(chain->loop, value);
    return item && chain->members[item - chain->loop->items.items];
}

/* A bit for each operand that is a member; the last stands for all the rest. */
static uint64_t chained_operands(const Chain *chain, const Node *node)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < node->operand_count; i++)
        if (in_chain(chain, node_operand(chain->loop->function, node, i)))
            bits |= UINT64_C(1) << MINIMUM(i, WORD_BITS - 1U);
    return bits;
}

/* The final value may be stored, since only the last store to an invariant address is made. */
static bool stores_result(const Chain *chain, const Item *item)
{
    const Function *function = chain->loop->function;
    return item->node->op == OP_STORE && !item->is_conditional &&
           node_operand(function, item->node, 0) == chain->carried->next &&
           is_invariant(chain->loop, node_operand(function, item->node, 1));
}

static Chain find_chain(const Candidate *loop, Carried *carried)
{
    Chain chain = {loop, carried, ARENA_NEW(loop->scratch, bool, loop->items.count), 0};
    ARRAY_EACH(Item, item, &loop->items) {
        bool is_member = is_header_phi(loop, item->node)
                             ? item->value == carried->phi
                             : chained_operands(&chain, item->node) && !stores_result(&chain, item);
        chain.members[item - loop->items.items] = is_member;
        chain.length += is_member;
    }
    return chain;
}

/* The minimum or maximum that a select on a comparison of its own arms is, or OP_NONE. */
static Opcode extreme_of(const Function *function, const Node *select)
{
    const Node *test = operand_node(function, select, 0);
    if (test->operand_count != 2 || test->use_count != 1)
        return OP_NONE;
    uint32_t first = node_operand(function, test, 0) == node_operand(function, select, 1) ? 1 : 2;
    if (node_operand(function, test, 0) != node_operand(function, select, first) ||
        node_operand(function, test, 1) != node_operand(function, select, 3 - first))
        return OP_NONE;
    unsigned flags = test->flags | select->flags;
    bool is_ordered = flags & FLAG_NNAN && flags & FLAG_NSZ;
    Opcode comparison = first == 1 ? test->op : opcode_swapped(test->op);
    switch (comparison) {
    case OP_FOLT:
    case OP_FOLE:
    case OP_FULT:
    case OP_FULE:
        return is_ordered ? OP_MINNUM : OP_NONE;
    case OP_FOGT:
    case OP_FOGE:
    case OP_FUGT:
    case OP_FUGE:
        return is_ordered ? OP_MAXNUM : OP_NONE;
    default:
        return opcode_extreme(comparison);
    }
}

enum { FIRST = 1, SECOND = 2, THIRD = 4 };

/* How a member combines the running value with another: OP_PHI if it only passes it on, and OP_NONE
 * if it does anything else. */
static Opcode combination_of(const Chain *chain, const Node *node)
{
    uint64_t chained = chained_operands(chain, node);
    switch (node->op) {
    case OP_ADD:
    case OP_MUL:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SMIN:
    case OP_SMAX:
    case OP_UMIN:
    case OP_UMAX:
    case OP_FADD:
    case OP_FMUL:
    case OP_MINIMUM:
    case OP_MAXIMUM:
        return chained == FIRST || chained == SECOND ? node->op : OP_NONE;
    case OP_MINNUM:
    case OP_MAXNUM:
        return (chained == FIRST || chained == SECOND) && node->flags & FLAG_NNAN ? node->op
                                                                                  : OP_NONE;
    case OP_SUB:
        return chained == FIRST ? OP_ADD : OP_NONE;
    case OP_FSUB:
        return chained == FIRST ? OP_FADD : OP_NONE;
    case OP_FMULADD:
        return chained == THIRD ? OP_FADD : OP_NONE;
    case OP_SELECT:
        if (chained == (FIRST | SECOND) || chained == (FIRST | THIRD))
            return extreme_of(chain->loop->function, node);
        return chained == (SECOND | THIRD) ? OP_PHI : OP_NONE;
    case OP_PHI:
        return node->operand_count < WORD_BITS && chained == low_mask(node->operand_count)
                   ? OP_PHI
                   : OP_NONE;
    default:
        return OP_NONE;
    }
}

/* Whether it is the test of a minimum or maximum, which the select that follows vouches for. */
static bool is_comparison(const Node *node)
{
    return opcode_is_integer_comparison(node->op) || opcode_is_float_comparison(node->op);
}

static bool find_reduction(const Chain *chain)
{
    Carried *carried = chain->carried;
    carried->flags = UINT16_MAX;
    TypeRef type = value_type(chain->loop->function, carried->phi);
    ARRAY_EACH(Item, item, &chain->loop->items) {
        if (!in_chain(chain, item->value) || item->value == carried->phi ||
            (is_comparison(item->node) && type != TYPE_I1 && !item->is_live_out))
            continue;
        Opcode op = combination_of(chain, item->node);
        if (op == OP_NONE || item->node->type != type ||
            (op != OP_PHI && carried->op && op != carried->op))
            return false;
        if (op != OP_PHI) {
            carried->op = op;
            carried->flags &= item->node->flags;
        }
    }
    carried->kind = CARRIED_REDUCTION;
    return carried->op && !type_is_pointer(type);
}

static bool find_last_match(const Chain *chain)
{
    const Node *next = node_at(chain->loop->function, chain->carried->next);
    uint64_t chained = chained_operands(chain, next);
    chain->carried->kind = CARRIED_LAST_MATCH;
    return chain->length == 2 && next->op == OP_SELECT && (chained == SECOND || chained == THIRD);
}

static bool classify_accumulator(Candidate *loop, Carried *carried)
{
    Chain chain = find_chain(loop, carried);
    const Node *next = node_at(loop->function, carried->next);
    if (!in_chain(&chain, carried->next)) {
        carried->kind = CARRIED_RECURRENCE;
        return true;
    }
    if (!find_last_match(&chain) && !find_reduction(&chain))
        return DECLINE(loop, node_at(loop->function, carried->phi),
                       "this value is not an induction, a reduction or a recurrence");
    if (carried->kind == CARRIED_REDUCTION && (carried->op == OP_FADD || carried->op == OP_FMUL) &&
        !(carried->flags & FLAG_REASSOC)) {
        if (carried->op != OP_FADD || chain.length != 2)
            return DECLINE(loop, next, "without 'reassoc', this must be computed in order");
        carried->kind = CARRIED_ORDERED;
    }
    ARRAY_EACH(Item, item, &loop->items) {
        if (!in_chain(&chain, item->value))
            continue;
        if (item->carried && item->carried != carried)
            return DECLINE(loop, item->node, "this belongs to two reductions");
        item->carried = carried;
        /* No lane holds a partial result, but the scalar loop computes it. */
        if (item->is_live_out && item->value != carried->next)
            loop->held_back = 1;
    }
    return true;
}

/* A partial result must not reach the next iteration through another phi. */
static bool check_independence(const Candidate *loop, const Carried *carried)
{
    const Item *next = item_of(loop, carried->next);
    if (next && next->carried && next->carried != carried &&
        next->carried->kind != CARRIED_INDUCTION && next->carried->kind != CARRIED_RECURRENCE)
        return DECLINE(loop, node_at(loop->function, carried->phi),
                       "this value is a partial result of a reduction");
    return true;
}

bool classify_carried(Candidate *loop)
{
    ARRAY_EACH(Item, item, &loop->items)
        if (is_header_phi(loop, item->node))
            ARRAY_PUSH(loop->scratch, &loop->carried,
                       (Carried){.phi = item->value,
                                 .start = phi_value_from(loop->function, item->node, loop->entry),
                                 .next = phi_value_from(loop->function, item->node, loop->latch)});
    ARRAY_EACH(Carried, carried, &loop->carried) {
        item_of(loop, carried->phi)->carried = carried;
        if (!find_induction(loop, carried) && !classify_accumulator(loop, carried))
            return false;
    }
    ARRAY_EACH(Carried, carried, &loop->carried)
        if (!check_independence(loop, carried))
            return false;
    return true;
}
