/* Integer comparisons. */
#include "passes/ir/normalise/normaliser.h"

static bool is_equality(Opcode op)
{
    return op == OP_EQ || op == OP_NE;
}

static bool is_signed_comparison(Opcode op)
{
    return op >= OP_SLT && op <= OP_SGE;
}

static bool holds(Opcode op, TypeRef type, uint64_t left, uint64_t right)
{
    Operation operation = {.op = op, .type = TYPE_I1, .operand_type = type_lane(type)};
    return fold_integer(&operation, (const uint64_t[]){left, right});
}

typedef struct Range {
    uint64_t least;
    uint64_t greatest;
} Range;

static Range range_of(Facts facts, TypeRef type, bool is_signed)
{
    Range range = {.least = facts.ones, .greatest = ~facts.zeros & type_mask(type)};
    uint64_t sign = type_sign_bit(type);
    if (is_signed && !((facts.zeros | facts.ones) & sign)) {
        uint64_t magnitude = low_mask(type_width(type) - facts.sign_bits);
        range.least |= type_mask(type) & ~magnitude;
        range.greatest &= magnitude;
    }
    return range;
}

/* True is all ones, in an i1 and in a mask that is as wide as the operands. */
static ValueRef make_verdict(Normaliser *normaliser, const View *root, bool verdict)
{
    return make_integer(normaliser, root->type, verdict ? UINT64_MAX : 0);
}

/* The comparison's result, if the operands' facts settle it. */
static ValueRef decide(Normaliser *normaliser, const View *root, TypeRef type)
{
    if (root->left == root->right)
        return make_verdict(normaliser, root, holds(root->op, type, 0, 0));
    Facts left_facts = facts_of(normaliser, root->left);
    Facts right_facts = facts_of(normaliser, root->right);
    if (is_equality(root->op)) {
        bool differ = (left_facts.zeros & right_facts.ones) | (left_facts.ones & right_facts.zeros);
        return differ ? make_verdict(normaliser, root, root->op == OP_NE) : NO_VALUE;
    }
    Range left = range_of(left_facts, type, is_signed_comparison(root->op));
    Range right = range_of(right_facts, type, is_signed_comparison(root->op));
    bool at_one_extreme = holds(root->op, type, left.least, right.greatest);
    if (at_one_extreme != holds(root->op, type, left.greatest, right.least))
        return NO_VALUE;
    return make_verdict(normaliser, root, at_one_extreme);
}

/* `decide` has taken the bounds at which stepping the constant would wrap. */
static ValueRef order_with_constant(Normaliser *normaliser, const View *root, TypeRef type)
{
    uint64_t bound = root->constant;
    switch (root->op) {
    case OP_SLE:
    case OP_ULE:
        return become_with_constant(normaliser, root, root->op == OP_SLE ? OP_SLT : OP_ULT,
                                    root->left, bound + 1);
    case OP_SGE:
    case OP_UGE:
        return become_with_constant(normaliser, root, root->op == OP_SGE ? OP_SGT : OP_UGT,
                                    root->left, bound - 1);
    case OP_ULT:
        if (bound == 1)
            return become_with_constant(normaliser, root, OP_EQ, root->left, 0);
        if (bound == type_sign_bit(type))
            return become_with_constant(normaliser, root, OP_SGT, root->left, UINT64_MAX);
        return NO_VALUE;
    case OP_UGT:
        if (bound == 0)
            return become_with_constant(normaliser, root, OP_NE, root->left, 0);
        if (bound == type_sign_bit(type) - 1)
            return become_with_constant(normaliser, root, OP_SLT, root->left, 0);
        return NO_VALUE;
    default:
        return NO_VALUE;
    }
}

/* A value that an i1 chooses from two constants compares as that i1 does. */
static ValueRef compare_choice(Normaliser *normaliser, const View *root, const View *left)
{
    uint64_t if_true = left->op == OP_SEXT ? type_mask(left->type) : 1;
    uint64_t if_false = 0;
    if (has_form(left, OP_SELECT)) {
        if_true = left->constant;
        if (!has_bits(normaliser, node_operand(normaliser->function, left->node, 2), &if_false))
            return NO_VALUE;
    } else if (left->op != OP_ZEXT && left->op != OP_SEXT) {
        return NO_VALUE;
    }
    if (type_of(normaliser, left->left) != root->type || !type_is_truth(root->type))
        return NO_VALUE;
    bool when_true = holds(root->op, left->type, if_true, root->constant);
    if (when_true == holds(root->op, left->type, if_false, root->constant))
        return make_verdict(normaliser, root, when_true);
    return when_true ? left->left : become_with_constant(normaliser, root, OP_XOR, left->left, 1);
}

/* Equality of an extension is equality of what was extended, if that is as cheap to test. */
static ValueRef equate_extension(Normaliser *normaliser, const View *root, const View *left)
{
    bool is_in_place = left->op == OP_SEXT_LOW;
    TypeRef low = is_in_place ? left->node->detail_type : type_of(normaliser, left->left);
    uint64_t bits = root->constant & type_mask(low);
    uint64_t extended = left->op == OP_ZEXT ? bits : (uint64_t)sign_extend(bits, type_width(low));
    if ((extended & type_mask(left->type)) != root->constant)
        return make_verdict(normaliser, root, root->op == OP_NE);
    bool is_cheap =
        is_in_place ? possible_bits(normaliser, left->left) <= type_mask(low)
                    : normaliser->options.keep_legal && left->is_spare && type_is_truth(root->type);
    return is_cheap ? become_with_constant(normaliser, root, root->op, left->left, bits) : NO_VALUE;
}

static ValueRef equate_with_constant(Normaliser *normaliser, const View *root, const View *left)
{
    bool is_equal = root->op == OP_EQ;
    if (type_is_truth(left->type))
        return is_equal == (root->constant == 1)
                   ? root->left
                   : become_with_constant(normaliser, root, OP_XOR, root->left, 1);
    if (root->constant && is_power_of_two(root->constant) &&
        possible_bits(normaliser, root->left) == root->constant)
        return become_with_constant(normaliser, root, opcode_negated(root->op), root->left, 0);
    if (left->op == OP_ZEXT || left->op == OP_SEXT || left->op == OP_SEXT_LOW)
        return equate_extension(normaliser, root, left);
    if (!left->is_spare)
        return NO_VALUE;
    if (has_form(left, OP_ADD))
        return become_with_constant(normaliser, root, root->op, left->left,
                                    root->constant - left->constant);
    if (has_form(left, OP_XOR))
        return become_with_constant(normaliser, root, root->op, left->left,
                                    root->constant ^ left->constant);
    if (root->constant)
        return NO_VALUE;
    if (left->op == OP_SUB || left->op == OP_XOR)
        return become_binary(normaliser, root, root->op, left->left, left->right);
    if (!has_form(left, OP_AND))
        return NO_VALUE;
    if (left->constant == type_sign_bit(left->type))
        return become_with_constant(normaliser, root, is_equal ? OP_SGT : OP_SLT, left->left,
                                    is_equal ? UINT64_MAX : 0);
    View shift = view_of(normaliser, left->left);
    if (is_shift_by_constant(&shift, OP_LSHR) && shift.is_spare && is_power_of_two(left->constant))
        return become_binary(
            normaliser, root, root->op,
            make_with_constant(normaliser, OP_AND, shift.left, left->constant << shift.constant),
            root->right);
    return NO_VALUE;
}

ValueRef simplify_comparison(Normaliser *normaliser, const View *root)
{
    TypeRef type = type_of(normaliser, root->left);
    ValueRef result = decide(normaliser, root, type);
    if (result || !root->has_constant)
        return result;
    if (type == root->type && !root->constant && (root->op == OP_NE || root->op == OP_SLT) &&
        fits_in(normaliser, root->left, OP_SEXT, 1))
        return root->left;
    View left = view_of(normaliser, root->left);
    result = compare_choice(normaliser, root, &left);
    if (result)
        return result;
    return is_equality(root->op) ? equate_with_constant(normaliser, root, &left)
                                 : order_with_constant(normaliser, root, type);
}
