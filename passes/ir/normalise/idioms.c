/* What vector units do in one step, and programs spell in several: absolute differences, rounding
 * shifts and saturation. Each is made only where it is covered. */
#include "passes/ir/normalise/normaliser.h"

/* Whether `difference` is `left - right`. */
static bool subtracts(const View *difference, ValueRef left, ValueRef right)
{
    return difference->op == OP_SUB && difference->left == left && difference->right == right;
}

static ValueRef become_if_covered(Normaliser *normaliser, const View *root, Opcode op,
                                  ValueRef left, ValueRef right)
{
    return is_covered(normaliser, op, root->type) ? become_binary(normaliser, root, op, left, right)
                                                  : NO_VALUE;
}

static ValueRef difference_of_magnitude(Normaliser *normaliser, const View *root)
{
    View difference = view_of(normaliser, root->left);
    if (difference.op != OP_SUB)
        return NO_VALUE;
    unsigned width = type_width(root->type);
    if (is_non_negative(normaliser, difference.left) &&
        is_non_negative(normaliser, difference.right))
        return become_if_covered(normaliser, root, OP_UABD, difference.left, difference.right);
    if (difference.node->flags & FLAG_NSW ||
        (fits_in(normaliser, difference.left, OP_SEXT, width - 1) &&
         fits_in(normaliser, difference.right, OP_SEXT, width - 1)))
        return become_if_covered(normaliser, root, OP_SABD, difference.left, difference.right);
    return NO_VALUE;
}

static ValueRef difference_of_extremes(Normaliser *normaliser, const View *root)
{
    View most = view_of(normaliser, root->left);
    View least = view_of(normaliser, root->right);
    bool is_signed = most.op == OP_SMAX;
    if (!is_signed && most.op != OP_UMAX)
        return NO_VALUE;
    if (!is_signed && (most.left == least.value || most.right == least.value))
        return become_if_covered(normaliser, root, OP_USUB_SAT,
                                 most.left == least.value ? most.right : most.left, least.value);
    if (least.op != (is_signed ? OP_SMIN : OP_UMIN) ||
        MINIMUM(most.left, most.right) != MINIMUM(least.left, least.right) ||
        MAXIMUM(most.left, most.right) != MAXIMUM(least.left, least.right))
        return NO_VALUE;
    return become_if_covered(normaliser, root, is_signed ? OP_SABD : OP_UABD, most.left,
                             most.right);
}

static ValueRef difference_of_choice(Normaliser *normaliser, const View *root)
{
    View test = view_of(normaliser, root->left);
    if (test.op < OP_SLT || test.op > OP_UGE)
        return NO_VALUE;
    bool is_less = test.op == OP_SLT || test.op == OP_SLE || test.op == OP_ULT || test.op == OP_ULE;
    ValueRef greater = is_less ? test.right : test.left;
    ValueRef lesser = is_less ? test.left : test.right;
    View if_true = view_of(normaliser, root->right);
    View if_false = view_of(normaliser, node_operand(normaliser->function, root->node, 2));
    if (!subtracts(&if_true, greater, lesser) || !subtracts(&if_false, lesser, greater))
        return NO_VALUE;
    return become_if_covered(normaliser, root, test.op <= OP_SGE ? OP_SABD : OP_UABD, test.left,
                             test.right);
}

ValueRef match_difference(Normaliser *normaliser, const View *root)
{
    switch (root->op) {
    case OP_ABS:
        return difference_of_magnitude(normaliser, root);
    case OP_SUB:
        return difference_of_extremes(normaliser, root);
    case OP_SELECT:
        return difference_of_choice(normaliser, root);
    default:
        return NO_VALUE;
    }
}

/* `shift(x + half, C)`, where the sum cannot wrap. */
static ValueRef round_exactly(Normaliser *normaliser, const View *root)
{
    ValueRef value = rounded_operand(normaliser, root);
    if (!value)
        return NO_VALUE;
    bool is_signed = root->op == OP_ASHR;
    unsigned flags = node_at(normaliser->function, root->left)->flags;
    bool is_exact =
        flags & (is_signed ? FLAG_NSW : FLAG_NUW) ||
        fits_in(normaliser, value, is_signed ? OP_SEXT : OP_ZEXT, type_width(root->type) - 1);
    if (!is_exact)
        return NO_VALUE;
    return become_if_covered(normaliser, root, is_signed ? OP_ASHR_ROUND : OP_LSHR_ROUND, value,
                             root->right);
}

ValueRef rounded_operand(const Normaliser *normaliser, const View *shift)
{
    if ((!is_shift_by_constant(shift, OP_LSHR) && !is_shift_by_constant(shift, OP_ASHR)) ||
        !shift->constant)
        return NO_VALUE;
    View sum = view_of(normaliser, shift->left);
    bool adds_half = has_form(&sum, OP_ADD) && sum.constant == UINT64_C(1) << (shift->constant - 1);
    return adds_half && sum.is_spare ? sum.left : NO_VALUE;
}

/* Under a truncation that drops the bit it would carry into, the sum may wrap. */
ValueRef match_rounding(Normaliser *normaliser, const View *root)
{
    if (root->op != OP_TRUNC)
        return round_exactly(normaliser, root);
    View shift = view_of(normaliser, root->left);
    ValueRef value = rounded_operand(normaliser, &shift);
    if (!value || !shift.is_spare ||
        shift.constant + type_width(root->type) > type_width(shift.type) ||
        !is_covered(normaliser, OP_LSHR_ROUND, shift.type))
        return NO_VALUE;
    return become_unary(normaliser, root, OP_TRUNC,
                        make_binary(normaliser, OP_LSHR_ROUND, value, shift.right));
}

/* The saturating truncation that a clamp to `width` bits amounts to, and of what; or OP_NONE. */
static Opcode read_clamp(const Normaliser *normaliser, ValueRef *value, unsigned width)
{
    uint64_t lower = 0;
    uint64_t upper = 0;
    bool has_lower = false;
    bool has_upper = false;
    for (;;) {
        View view = view_of(normaliser, *value);
        if (!has_lower && has_form(&view, OP_SMAX)) {
            has_lower = true;
            lower = view.constant;
        } else if (!has_upper && (has_form(&view, OP_SMIN) || has_form(&view, OP_UMIN))) {
            has_upper = true;
            upper = view.constant;
        } else {
            break;
        }
        *value = view.left;
        if (view.op == OP_UMIN && !is_non_negative(normaliser, view.left))
            return !lower && upper == low_mask(width) ? OP_TRUNC_USAT : OP_NONE;
    }
    if (!has_upper && has_lower && !lower && fits_in(normaliser, *value, OP_SEXT, width + 1))
        return OP_TRUNC_SUSAT;
    if (upper == low_mask(width) && !lower && is_non_negative(normaliser, *value))
        return OP_TRUNC_USAT;
    if (upper == low_mask(width) && !lower && has_lower)
        return OP_TRUNC_SUSAT;
    bool is_signed_range =
        upper == low_mask(width - 1) && lower == (~upper & type_mask(type_of(normaliser, *value)));
    return is_signed_range ? OP_TRUNC_SSAT : OP_NONE;
}

static ValueRef saturate_sum(Normaliser *normaliser, const View *root, Opcode clamp, ValueRef value)
{
    View sum = view_of(normaliser, value);
    bool is_signed = clamp == OP_TRUNC_SSAT;
    Opcode extension = is_signed ? OP_SEXT : OP_ZEXT;
    Opcode op = OP_NONE;
    if (sum.op == OP_ADD && (clamp != OP_TRUNC_SUSAT || is_non_negative(normaliser, value)))
        op = is_signed ? OP_SADD_SAT : OP_UADD_SAT;
    else if (sum.op == OP_SUB && clamp != OP_TRUNC_USAT)
        op = is_signed ? OP_SSUB_SAT : OP_USUB_SAT;
    if (op == OP_NONE || !is_covered(normaliser, op, root->type) ||
        !fits_in(normaliser, sum.left, extension, type_width(root->type)) ||
        !fits_in(normaliser, sum.right, extension, type_width(root->type)))
        return NO_VALUE;
    ValueRef left = make_resize(normaliser, OP_ZEXT, sum.left, root->type);
    ValueRef right = make_resize(normaliser, OP_ZEXT, sum.right, root->type);
    return become_binary(normaliser, root, op, left, right);
}

/* By halves, as the hardware does it. */
static ValueRef saturate(Normaliser *normaliser, const View *root, Opcode clamp, ValueRef value)
{
    for (TypeRef type = type_of(normaliser, value); type != root->type;) {
        TypeRef half = type_resized(type, type_width(type) / 2);
        Opcode op = clamp;
        if (op == OP_TRUNC_SUSAT && half != root->type)
            op = OP_TRUNC_SSAT;
        if (!is_operation_covered(normaliser, (Operation){op, half, type, TYPE_VOID}) ||
            (is_before_legalisation(normaliser) && !fills_registers(normaliser, half)))
            return NO_VALUE;
        value = make_unary(normaliser, op, half, value);
        type = half;
    }
    return value;
}

ValueRef match_saturation(Normaliser *normaliser, const View *root)
{
    unsigned width = type_width(root->type);
    ValueRef value = root->left;
    if (root->op != OP_TRUNC || !type_is_word(type_of(normaliser, value)) ||
        !is_subword_width(width) || !is_power_of_two(type_width(type_of(normaliser, value))))
        return NO_VALUE;
    Opcode clamp = read_clamp(normaliser, &value, width);
    if (clamp == OP_NONE)
        return NO_VALUE;
    ValueRef result = saturate_sum(normaliser, root, clamp, value);
    return result ? result : saturate(normaliser, root, clamp, value);
}
