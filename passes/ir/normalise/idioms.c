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

/* A value between constant bounds, where it has them. */
typedef struct Clamp {
    ValueRef value;
    uint64_t lower;
    uint64_t upper;
    bool has_lower;
    bool has_upper;
    bool is_unsigned;
} Clamp;

static Clamp read_clamp(const Normaliser *normaliser, ValueRef value)
{
    Clamp clamp = {.value = value};
    while (!clamp.is_unsigned) {
        View view = view_of(normaliser, clamp.value);
        if (!clamp.has_lower && has_form(&view, OP_SMAX)) {
            clamp.has_lower = true;
            clamp.lower = view.constant;
        } else if (!clamp.has_upper && (has_form(&view, OP_SMIN) || has_form(&view, OP_UMIN))) {
            clamp.has_upper = true;
            clamp.upper = view.constant;
        } else {
            break;
        }
        clamp.value = view.left;
        clamp.is_unsigned = view.op == OP_UMIN && !is_non_negative(normaliser, view.left);
    }
    return clamp;
}

/* The saturating truncation that the root amounts to, or OP_NONE. A bound may be missing where the
 * facts, or the root's flags, say that it is never passed. */
static Opcode saturation_of(const Normaliser *normaliser, const View *root, const Clamp *clamp)
{
    unsigned width = type_width(root->type);
    uint64_t greatest = low_mask(width);
    if (!clamp->has_lower && !clamp->has_upper)
        return OP_NONE;
    if (!clamp->lower && clamp->upper == greatest &&
        (clamp->is_unsigned || is_non_negative(normaliser, clamp->value)))
        return OP_TRUNC_USAT;
    if (clamp->is_unsigned)
        return OP_NONE;
    bool fits = root->node->flags & FLAG_NUW || fits_in(normaliser, root->left, OP_ZEXT, width);
    if ((clamp->has_lower ? !clamp->lower : fits) &&
        (clamp->has_upper ? clamp->upper == greatest : fits))
        return OP_TRUNC_SUSAT;
    uint64_t least = ~(greatest >> 1) & type_mask(type_of(normaliser, root->left));
    fits = root->node->flags & FLAG_NSW || fits_in(normaliser, root->left, OP_SEXT, width);
    if ((clamp->has_lower ? clamp->lower == least : fits) &&
        (clamp->has_upper ? clamp->upper == greatest >> 1 : fits))
        return OP_TRUNC_SSAT;
    return OP_NONE;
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
    Clamp clamp = read_clamp(normaliser, value);
    Opcode op = saturation_of(normaliser, root, &clamp);
    if (op == OP_NONE)
        return NO_VALUE;
    ValueRef result = saturate_sum(normaliser, root, op, clamp.value);
    return result ? result : saturate(normaliser, root, op, clamp.value);
}

static Opcode signed_extension_for(Opcode op)
{
    if (op == OP_ZEXT_LOWER || op == OP_ZEXT_UPPER)
        return op == OP_ZEXT_LOWER ? OP_SEXT_LOWER : OP_SEXT_UPPER;
    return op == OP_ZEXT ? OP_SEXT : OP_NONE;
}

/* `value`, spelt as the same kind of extension as `model` if it can be; or NO_VALUE. */
static ValueRef extend_alike(Normaliser *normaliser, const View *value, const View *model)
{
    bool is_signed =
        model->op == OP_SEXT || model->op == OP_SEXT_LOWER || model->op == OP_SEXT_UPPER;
    if (is_signed && signed_extension_for(value->op) != OP_NONE && value->is_spare &&
        normaliser->options.keep_legal && is_non_negative(normaliser, value->left))
        return make_unary(normaliser, signed_extension_for(value->op), value->type, value->left);
    TypeRef half = type_resized(value->type, type_width(value->type) / 2);
    if (value->op != OP_SPLAT || !value->node->block || !is_before_legalisation(normaliser) ||
        (model->op != OP_SEXT && model->op != OP_ZEXT) || !fills_registers(normaliser, half) ||
        type_width(type_of(normaliser, model->left)) > type_width(half) ||
        !fits_in(normaliser, value->value, model->op, type_width(half)))
        return NO_VALUE;
    ValueRef lane = make_resize(normaliser, OP_ZEXT, value->left, type_lane(half));
    return make_unary(normaliser, model->op, value->type,
                      make_unary(normaliser, OP_SPLAT, half, lane));
}

static Cost multiply_cost(const Normaliser *normaliser, TypeRef type)
{
    return operation_cost(normaliser, (Operation){OP_MUL, type, type, TYPE_VOID});
}

/* For lanes that are dearer to multiply than their halves. */
static ValueRef multiply_halves(Normaliser *normaliser, const View *root, Opcode extension)
{
    TypeRef half = type_resized(root->type, type_width(root->type) / 2);
    ValueRef operands[] = {root->left, root->right};
    if (!is_before_legalisation(normaliser) ||
        !fits_in(normaliser, root->left, extension, type_width(half)) ||
        !fits_in(normaliser, root->right, extension, type_width(half)) ||
        !fills_registers(normaliser, half) ||
        multiply_cost(normaliser, root->type) <= multiply_cost(normaliser, half))
        return NO_VALUE;
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        if (node_at(normaliser->function, operands[i])->op != extension)
            operands[i] = make_unary(normaliser, extension, root->type,
                                     make_resize(normaliser, extension, operands[i], half));
    }
    if (operands[0] == root->left && operands[1] == root->right)
        return NO_VALUE;
    return become_binary(normaliser, root, OP_MUL, operands[0], operands[1]);
}

/* A widening multiply needs both of its operands extended, and in the same way. */
ValueRef match_widening(Normaliser *normaliser, const View *root)
{
    if (root->op != OP_MUL)
        return NO_VALUE;
    View left = view_of(normaliser, root->left);
    View right = view_of(normaliser, root->right);
    ValueRef extended = extend_alike(normaliser, &left, &right);
    if (extended)
        return become_binary(normaliser, root, OP_MUL, root->right, extended);
    extended = extend_alike(normaliser, &right, &left);
    if (extended)
        return become_binary(normaliser, root, OP_MUL, root->left, extended);
    bool is_unsigned =
        is_non_negative(normaliser, root->left) && is_non_negative(normaliser, root->right);
    return multiply_halves(normaliser, root, is_unsigned && left.op != OP_SEXT ? OP_ZEXT : OP_SEXT);
}
