/* Simplifies a value for one user, which demands only some of its bits. A shared node is at most
 * bypassed, never changed; one that is spare may be made again from simpler operands. */
#include "passes/ir/normalise/normaliser.h"

enum { DEPTH_LIMIT = 4 };

typedef struct Demand {
    uint64_t bits;
    unsigned depth;
    bool may_remake;
} Demand;

static ValueRef satisfy(Normaliser *normaliser, ValueRef value, Demand demand);

/* Carries travel upwards, so arithmetic needs every bit below a demanded one. */
static uint64_t with_lower_bits(uint64_t bits)
{
    return low_mask(WORD_BITS - leading_zeros(bits));
}

/* An operand that equals the node in the demanded bits, if there is one. */
static ValueRef find_bypass(const Normaliser *normaliser, const View *view, uint64_t bits)
{
    switch (view->op) {
    case OP_AND:
        if (view->has_constant && !(bits & ~view->constant & possible_bits(normaliser, view->left)))
            return view->left;
        return NO_VALUE;
    case OP_ADD:
    case OP_SUB:
        bits = with_lower_bits(bits);
        /* fall through */
    case OP_OR:
    case OP_XOR:
        if (!(bits & possible_bits(normaliser, view->right)))
            return view->left;
        if (view->op != OP_SUB && !(bits & possible_bits(normaliser, view->left)))
            return view->right;
        return NO_VALUE;
    case OP_SEXT_LOW:
        return bits & ~type_mask(view->node->detail_type) ? NO_VALUE : view->left;
    default:
        return NO_VALUE;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it
static ValueRef remake_binary(Normaliser *normaliser, const View *view, Opcode op, Demand demand)
{
    ValueRef left = satisfy(normaliser, view->left, demand);
    ValueRef right = view->has_constant ? view->right : satisfy(normaliser, view->right, demand);
    if (op == view->op && left == view->left && right == view->right)
        return view->value;
    return make_binary(normaliser, op, left, right);
}

// NOLINTNEXTLINE(misc-no-recursion)
static ValueRef remake_shift(Normaliser *normaliser, const View *view, Demand demand)
{
    if (!is_shift_by_constant(view, view->op))
        return view->value;
    Opcode op = view->op;
    uint64_t mask = type_mask(view->type);
    bool wants_fill = demand.bits & ~(mask >> view->constant);
    demand.bits =
        op == OP_SHL ? demand.bits >> view->constant : demand.bits << view->constant & mask;
    if (op == OP_ASHR && wants_fill)
        demand.bits |= type_sign_bit(view->type);
    else if (op == OP_ASHR)
        op = OP_LSHR;
    return remake_binary(normaliser, view, op, demand);
}

// NOLINTNEXTLINE(misc-no-recursion)
static ValueRef remake_resize(Normaliser *normaliser, const View *view, Demand demand)
{
    TypeRef source = type_of(normaliser, view->left);
    if (!type_is_word(source) || type_is_truth(source))
        return view->value;
    Opcode op = view->op;
    bool wants_fill = demand.bits & ~type_mask(source);
    demand.bits &= type_mask(source);
    if (op == OP_SEXT && wants_fill)
        demand.bits |= type_sign_bit(source);
    else if (op != OP_TRUNC && !wants_fill && normaliser->options.keep_legal &&
             !type_is_vector(source))
        op = OP_ANYEXT;
    ValueRef operand = satisfy(normaliser, view->left, demand);
    if (op == view->op && operand == view->left)
        return view->value;
    return make_resize(normaliser, op, operand, view->type);
}

// NOLINTNEXTLINE(misc-no-recursion)
static ValueRef remake_select(Normaliser *normaliser, const View *view, Demand demand)
{
    ValueRef otherwise = node_operand(normaliser->function, view->node, 2);
    Recipe recipe = {.op = OP_SELECT, .type = view->type, .operands = {view->left}};
    recipe.operands[1] = satisfy(normaliser, view->right, demand);
    recipe.operands[2] = satisfy(normaliser, otherwise, demand);
    if (recipe.operands[1] == view->right && recipe.operands[2] == otherwise)
        return view->value;
    return make(normaliser, recipe);
}

// NOLINTNEXTLINE(misc-no-recursion)
static ValueRef satisfy(Normaliser *normaliser, ValueRef value, Demand demand)
{
    const Node *node = node_at(normaliser->function, value);
    if (!node->block || !opcode_has(node->op, PROPERTY_PURE) || demand.depth++ == DEPTH_LIMIT ||
        demand.bits == type_mask(node->type))
        return value;
    View view = view_of(normaliser, value);
    demand.may_remake &= view.is_spare;
    ValueRef bypass = find_bypass(normaliser, &view, demand.bits);
    if (bypass)
        return satisfy(normaliser, bypass, demand);
    if (!demand.may_remake)
        return value;
    switch (view.op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
        demand.bits = with_lower_bits(demand.bits);
        return remake_binary(normaliser, &view, view.op, demand);
    case OP_AND:
        demand.bits &= view.has_constant ? view.constant : UINT64_MAX;
        return remake_binary(normaliser, &view, view.op, demand);
    case OP_OR:
    case OP_XOR:
        return remake_binary(normaliser, &view, view.op, demand);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return remake_shift(normaliser, &view, demand);
    case OP_ASHR_ROUND:
        if (!is_shift_by_constant(&view, view.op) ||
            demand.bits & ~(type_mask(view.type) >> view.constant) ||
            !is_covered(normaliser, OP_LSHR_ROUND, view.type))
            return value;
        return make_binary(normaliser, OP_LSHR_ROUND, view.left, view.right);
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_ANYEXT:
        return remake_resize(normaliser, &view, demand);
    case OP_SELECT:
        return remake_select(normaliser, &view, demand);
    default:
        return value;
    }
}

ValueRef narrow(Normaliser *normaliser, ValueRef value, uint64_t demanded)
{
    Demand demand = {.bits = demanded & type_mask(type_of(normaliser, value)), .may_remake = true};
    return satisfy(normaliser, value, demand);
}

ValueRef narrow_left(Normaliser *normaliser, const View *root, uint64_t demanded)
{
    ValueRef left = narrow(normaliser, root->left, demanded);
    if (left == root->left)
        return NO_VALUE;
    return become(normaliser, root,
                  (Recipe){.op = root->op,
                           .operands = {left, root->right},
                           .detail_type = root->node->detail_type});
}
