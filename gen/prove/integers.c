/* The integer operations as formulas. They are stated by their definitions, in more bits where that
 * is plainest, and not by the tricks that expansions are proved against. */
#include "gen/prove/formula.h"

typedef Formula (*Binary)(Z3_context, Formula, Formula);

static const Binary native[OPCODE_COUNT] = {
    [OP_ADD] = Z3_mk_bvadd,   [OP_TESTED_ADD] = Z3_mk_bvadd, [OP_SUB] = Z3_mk_bvsub,
    [OP_MUL] = Z3_mk_bvmul,   [OP_AND] = Z3_mk_bvand,        [OP_OR] = Z3_mk_bvor,
    [OP_XOR] = Z3_mk_bvxor,   [OP_SHL] = Z3_mk_bvshl,        [OP_LSHR] = Z3_mk_bvlshr,
    [OP_ASHR] = Z3_mk_bvashr,
};

static const Binary comparisons[OPCODE_COUNT] = {
    [OP_EQ] = Z3_mk_eq,     [OP_NE] = formula_differs, [OP_SLT] = Z3_mk_bvslt,
    [OP_SLE] = Z3_mk_bvsle, [OP_SGT] = Z3_mk_bvsgt,    [OP_SGE] = Z3_mk_bvsge,
    [OP_ULT] = Z3_mk_bvult, [OP_ULE] = Z3_mk_bvule,    [OP_UGT] = Z3_mk_bvugt,
    [OP_UGE] = Z3_mk_bvuge,
};

static const bool is_signed_operation[OPCODE_COUNT] = {
    [OP_SDIV] = true,           [OP_SREM] = true,           [OP_SMUL_HIGH] = true,
    [OP_SMIN] = true,           [OP_SMAX] = true,           [OP_SADD_SAT] = true,
    [OP_SSUB_SAT] = true,       [OP_SSHL_SAT] = true,       [OP_SAVG] = true,
    [OP_SAVG_ROUND] = true,     [OP_SABD] = true,           [OP_ASHR_ROUND] = true,
    [OP_SMUL_WIDE] = true,      [OP_SLT_WIDE] = true,       [OP_SMUL_LONG] = true,
    [OP_SMUL_ADD_WIDE] = true,  [OP_SADD_OVERFLOWS] = true, [OP_SSUB_OVERFLOWS] = true,
    [OP_SMUL_OVERFLOWS] = true, [OP_SCMP] = true,           [OP_SEXT] = true,
    [OP_TRUNC_SSAT] = true,
};

typedef struct Inputs {
    Z3_context z3;
    Opcode op;
    Formula left;
    Formula right;
    unsigned width; /* of those */
    bool is_signed;
} Inputs;

static Formula at_width(const Inputs *inputs, Binary binary, unsigned width)
{
    Formula left = formula_resized(inputs->z3, inputs->left, width, inputs->is_signed);
    return binary(inputs->z3, left,
                  formula_resized(inputs->z3, inputs->right, width, inputs->is_signed));
}

static Formula is_less(const Inputs *inputs, Formula left, Formula right)
{
    return (inputs->is_signed ? Z3_mk_bvslt : Z3_mk_bvult)(inputs->z3, left, right);
}

static Formula does_not_fit(Z3_context z3, Formula exact, unsigned width, bool is_signed)
{
    Formula cut = formula_field(z3, exact, 0, width);
    return formula_differs(z3, exact,
                           formula_resized(z3, cut, formula_width(z3, exact), is_signed));
}

static Formula limit(Z3_context z3, Formula is_least, unsigned width, bool is_signed)
{
    Formula ones = formula_mask(z3, Z3_mk_true(z3), width);
    Formula greatest = Z3_mk_bvlshr(z3, ones, formula_number(z3, is_signed, width));
    return formula_choice(z3, is_least, Z3_mk_bvnot(z3, greatest), greatest);
}

/* `exact` is signed. */
static Formula clamped(Z3_context z3, Formula exact, unsigned width, bool is_signed)
{
    return formula_choice(z3, does_not_fit(z3, exact, width, is_signed),
                          limit(z3, formula_is_negative(z3, exact), width, is_signed),
                          formula_field(z3, exact, 0, width));
}

static Formula quotient(const Inputs *inputs)
{
    Z3_context z3 = inputs->z3;
    return formula_choice(
        z3, formula_equals(z3, inputs->right, 0), formula_number(z3, 0, inputs->width),
        at_width(inputs, inputs->is_signed ? Z3_mk_bvsdiv : Z3_mk_bvudiv, inputs->width));
}

static Formula funnel_shift(const Inputs *inputs, Formula low, Formula amount)
{
    Z3_context z3 = inputs->z3;
    unsigned width = inputs->width;
    Formula both = Z3_mk_concat(z3, inputs->left, low);
    amount = formula_resized(z3, Z3_mk_bvurem(z3, amount, formula_number(z3, width, width)),
                             2 * width, false);
    return inputs->op == OP_FSHL ? formula_field(z3, Z3_mk_bvshl(z3, both, amount), width, width)
                                 : formula_field(z3, Z3_mk_bvlshr(z3, both, amount), 0, width);
}

static Formula count_zeros(const Inputs *inputs)
{
    Z3_context z3 = inputs->z3;
    Formula count = formula_number(z3, inputs->width, inputs->width);
    for (unsigned zeros = inputs->width; zeros--;) {
        unsigned index = inputs->op == OP_CTTZ ? zeros : inputs->width - 1 - zeros;
        count = formula_choice(z3, formula_bit(z3, inputs->left, index),
                               formula_number(z3, zeros, inputs->width), count);
    }
    return count;
}

/* In no more bits than it needs. */
static Formula count_ones(Z3_context z3, Formula bits, unsigned first, unsigned width)
{
    if (width == 1)
        return formula_field(z3, bits, first, 1);
    Formula low = count_ones(z3, bits, first, width / 2);
    Formula high = count_ones(z3, bits, first + width / 2, width - width / 2);
    Inputs halves = {.z3 = z3, .left = low, .right = high};
    return at_width(&halves, Z3_mk_bvadd, formula_width(z3, high) + 1);
}

static Formula reversed(const Inputs *inputs, unsigned group)
{
    Formula result = formula_field(inputs->z3, inputs->left, 0, group);
    for (unsigned first = group; first + group <= inputs->width; first += group)
        result =
            Z3_mk_concat(inputs->z3, result, formula_field(inputs->z3, inputs->left, first, group));
    return result;
}

static Formula shift_right(const Inputs *inputs, Formula value, Formula amount)
{
    return (inputs->is_signed ? Z3_mk_bvashr : Z3_mk_bvlshr)(inputs->z3, value, amount);
}

static Formula shift_saturating(const Inputs *inputs)
{
    Z3_context z3 = inputs->z3;
    Formula shifted = Z3_mk_bvshl(z3, inputs->left, inputs->right);
    Formula is_least = inputs->is_signed ? formula_is_negative(z3, inputs->left) : NULL;
    Formula is_exact = Z3_mk_eq(z3, shift_right(inputs, shifted, inputs->right), inputs->left);
    return formula_choice(z3, is_exact, shifted,
                          limit(z3, is_least, inputs->width, inputs->is_signed));
}

/* Adds the last bit that is shifted out. */
static Formula shift_rounding(const Inputs *inputs)
{
    Z3_context z3 = inputs->z3;
    Formula doubled = Z3_mk_concat(z3, inputs->left, formula_number(z3, 0, 1));
    Formula shifted =
        shift_right(inputs, doubled, formula_resized(z3, inputs->right, inputs->width + 1, false));
    return Z3_mk_bvadd(z3, shift_right(inputs, inputs->left, inputs->right),
                       formula_resized(z3, formula_field(z3, shifted, 0, 1), inputs->width, false));
}

static Formula average(const Inputs *inputs, bool rounds)
{
    Z3_context z3 = inputs->z3;
    Formula sum = at_width(inputs, Z3_mk_bvadd, inputs->width + 1);
    return formula_field(z3, Z3_mk_bvadd(z3, sum, formula_number_like(z3, rounds, sum)), 1,
                         inputs->width);
}

static Formula dual_product(Z3_context z3, const Formula *factors, bool subtracts, unsigned width)
{
    unsigned half = formula_width(z3, factors[0]) / 2;
    Formula products[2];
    for (unsigned i = 0; i < 2; i++) {
        Inputs halves = {.z3 = z3, .is_signed = true};
        halves.left = formula_field(z3, factors[0], i * half, half);
        halves.right = formula_field(z3, factors[1], i * half, half);
        products[i] = at_width(&halves, Z3_mk_bvmul, width);
    }
    return (subtracts ? Z3_mk_bvsub : Z3_mk_bvadd)(z3, products[0], products[1]);
}

static Formula on_two_words(const Inputs *inputs, const Formula *operands)
{
    Z3_context z3 = inputs->z3;
    if (opcode_info[inputs->op].arity == 2)
        return at_width(inputs, Z3_mk_bvmul, 2 * inputs->width);
    Formula first = formula_joined(z3, operands, 2);
    if (inputs->op == OP_ADD_WIDE || inputs->op == OP_SUB_WIDE)
        return native[inputs->op == OP_ADD_WIDE ? OP_ADD : OP_SUB](
            z3, first, formula_joined(z3, operands + 2, 2));
    Inputs factors = {z3, OP_MUL, operands[2], operands[3], inputs->width, inputs->is_signed};
    bool is_dual = inputs->op == OP_DUAL_ADD_WIDE || inputs->op == OP_DUAL_SUB_WIDE;
    return Z3_mk_bvadd(
        z3, first,
        is_dual ? dual_product(z3, operands + 2, inputs->op == OP_DUAL_SUB_WIDE, 2 * inputs->width)
                : at_width(&factors, Z3_mk_bvmul, 2 * inputs->width));
}

static Formula test(const Inputs *inputs, const Formula *operands)
{
    Z3_context z3 = inputs->z3;
    Formula exact;
    switch (inputs->op) {
    case OP_SLT_WIDE:
    case OP_ULT_WIDE:
        exact = formula_joined(z3, operands, 2);
        return is_less(inputs, exact, formula_joined(z3, operands + 2, 2));
    case OP_SADD_OVERFLOWS:
    case OP_UADD_OVERFLOWS:
        exact = at_width(inputs, Z3_mk_bvadd, inputs->width + 1);
        break;
    case OP_SSUB_OVERFLOWS:
        exact = at_width(inputs, Z3_mk_bvsub, inputs->width + 1);
        break;
    case OP_SMUL_OVERFLOWS:
    case OP_UMUL_OVERFLOWS:
        exact = at_width(inputs, Z3_mk_bvmul, 2 * inputs->width);
        break;
    default:
        return comparisons[inputs->op](z3, inputs->left, inputs->right);
    }
    return does_not_fit(z3, exact, inputs->width, inputs->is_signed);
}

static Formula convert(const Inputs *inputs, const Formula *operands, unsigned width)
{
    Z3_context z3 = inputs->z3;
    Formula left = inputs->left;
    switch (inputs->op) {
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
        return formula_resized(z3, left, width, inputs->is_signed);
    case OP_TRUNC_USAT:
        return clamped(z3, formula_resized(z3, left, inputs->width + 1, false), width, false);
    case OP_TRUNC_SSAT:
    case OP_TRUNC_SUSAT:
        return clamped(z3, left, width, inputs->is_signed);
    case OP_CONCAT:
    case OP_FLOAT_OF_WORDS:
        return formula_joined(z3, operands, 2);
    case OP_WORDS_OF_FLOAT:
        return left;
    case OP_SMUL_LONG:
        return at_width(inputs, Z3_mk_bvmul, width);
    case OP_DUAL_ADD:
    case OP_DUAL_SUB:
        return dual_product(z3, operands, inputs->op == OP_DUAL_SUB, width);
    case OP_SCMP:
    case OP_UCMP: {
        Formula differs = formula_mask(z3, formula_differs(z3, left, inputs->right), 1);
        Formula sign = formula_mask(z3, is_less(inputs, left, inputs->right), 1);
        return formula_resized(z3, Z3_mk_concat(z3, sign, differs), width, true);
    }
    default:
        return NULL;
    }
}

static Formula compute(const Inputs *inputs, const Formula *operands, unsigned low_width)
{
    Z3_context z3 = inputs->z3;
    Formula left = inputs->left;
    Formula right = inputs->right;
    unsigned width = inputs->width;
    Formula first;
    switch (inputs->op) {
    case OP_SDIV:
    case OP_UDIV:
        return quotient(inputs);
    case OP_SREM:
    case OP_UREM:
        return Z3_mk_bvsub(z3, left, Z3_mk_bvmul(z3, quotient(inputs), right));
    case OP_ROTR:
        return funnel_shift(inputs, left, right);
    case OP_FSHL:
    case OP_FSHR:
        return funnel_shift(inputs, right, operands[2]);
    case OP_SMUL_HIGH:
    case OP_UMUL_HIGH:
        return formula_field(z3, at_width(inputs, Z3_mk_bvmul, 2 * width), width, width);
    case OP_SMIN:
    case OP_UMIN:
        return formula_choice(z3, is_less(inputs, left, right), left, right);
    case OP_SMAX:
    case OP_UMAX:
        return formula_choice(z3, is_less(inputs, left, right), right, left);
    case OP_ABS:
        first = Z3_mk_bvneg(z3, left);
        return formula_choice(z3, formula_is_negative(z3, left), first, left);
    case OP_CTLZ:
    case OP_CTTZ:
        return count_zeros(inputs);
    case OP_CTPOP:
        return formula_resized(z3, count_ones(z3, left, 0, width), width, false);
    case OP_BSWAP:
        return width % 8 ? NULL : reversed(inputs, 8);
    case OP_BITREVERSE:
        return reversed(inputs, 1);
    case OP_SADD_SAT:
    case OP_UADD_SAT:
        return clamped(z3, at_width(inputs, Z3_mk_bvadd, width + 2), width, inputs->is_signed);
    case OP_SSUB_SAT:
    case OP_USUB_SAT:
        return clamped(z3, at_width(inputs, Z3_mk_bvsub, width + 1), width, inputs->is_signed);
    case OP_SSHL_SAT:
    case OP_USHL_SAT:
        return shift_saturating(inputs);
    case OP_SAVG:
    case OP_UAVG:
        return average(inputs, false);
    case OP_SAVG_ROUND:
    case OP_UAVG_ROUND:
        return average(inputs, true);
    case OP_SABD:
    case OP_UABD:
        first = Z3_mk_bvsub(z3, left, right);
        return formula_choice(z3, is_less(inputs, left, right), Z3_mk_bvneg(z3, first), first);
    case OP_ASHR_ROUND:
    case OP_LSHR_ROUND:
        return shift_rounding(inputs);
    case OP_BIT_SELECT:
        first = Z3_mk_bvand(z3, left, right);
        return Z3_mk_bvor(z3, first, Z3_mk_bvand(z3, Z3_mk_bvnot(z3, left), operands[2]));
    case OP_SEXT_LOW:
        return formula_resized(z3, formula_field(z3, left, 0, low_width), width, true);
    default:
        return native[inputs->op] ? native[inputs->op](z3, left, right) : NULL;
    }
}

Formula integer_formula(Z3_context z3, const Operation *operation, const Formula *operands)
{
    Opcode op = operation->op;
    Inputs inputs = {.z3 = z3,
                     .op = op,
                     .left = operands[0],
                     .right = opcode_info[op].arity > 1 ? operands[1] : NULL,
                     .width = type_width(operation->operand_type),
                     .is_signed = is_signed_operation[op]};
    switch ((Shape)opcode_info[op].shape) {
    case SHAPE_INTEGER:
        return compute(&inputs, operands, type_width(operation->detail_type));
    case SHAPE_TEST:
        return formula_mask(z3, test(&inputs, operands), type_width(operation->type));
    case SHAPE_PAIR:
        return on_two_words(&inputs, operands);
    default:
        return convert(&inputs, operands, type_width(operation->type));
    }
}

Formula integer_poison(Z3_context z3, Opcode op, const Formula *operands)
{
    unsigned width = formula_width(z3, operands[0]);
    switch (op) {
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_SSHL_SAT:
    case OP_USHL_SAT:
        return Z3_mk_bvuge(z3, operands[1], formula_number(z3, width, width));
    case OP_ASHR_ROUND:
    case OP_LSHR_ROUND:
        return Z3_mk_bvugt(z3, operands[1], formula_number(z3, width, width));
    case OP_UDIV:
    case OP_UREM:
        return formula_equals(z3, operands[1], 0);
    case OP_SDIV:
    case OP_SREM: {
        Formula is_least = Z3_mk_eq(z3, operands[0], limit(z3, Z3_mk_true(z3), width, true));
        Formula overflows = formula_both(z3, is_least, formula_equals(z3, operands[1], -1));
        return formula_either(z3, overflows, formula_equals(z3, operands[1], 0));
    }
    default:
        return NULL;
    }
}
