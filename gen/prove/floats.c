/* The floating-point operations as formulas on bits. Signs and comparisons are stated directly, and
 * arithmetic in Z3's theory of IEEE 754. Arithmetic yields one NaN, whatever its operands. */
#include "gen/prove/formula.h"
#include "runtime/ir/soft_float.h"

static Z3_sort sort_of(Z3_context z3, TypeRef type)
{
    unsigned fraction = float_fraction_width(type);
    return Z3_mk_fpa_sort(z3, type_width(type) - 1 - fraction, fraction + 1);
}

static Formula magnitude(Z3_context z3, Formula bits)
{
    return formula_field(z3, bits, 0, formula_width(z3, bits) - 1);
}

static Formula sign(Z3_context z3, Formula bits)
{
    return formula_field(z3, bits, formula_width(z3, bits) - 1, 1);
}

/* A magnitude that is all ones above that many zeros. */
static Formula ones_above(Z3_context z3, TypeRef type, unsigned zeros)
{
    Formula ones = formula_mask(z3, Z3_mk_true(z3), type_width(type) - 1 - zeros);
    return Z3_mk_concat(z3, ones, formula_number(z3, 0, zeros));
}

Formula float_is_nan(Z3_context z3, Formula bits, TypeRef type)
{
    Formula infinity = ones_above(z3, type, float_fraction_width(type));
    return Z3_mk_bvugt(z3, magnitude(z3, bits), infinity);
}

static Formula quiet_nan(Z3_context z3, TypeRef type)
{
    return formula_resized(z3, ones_above(z3, type, float_fraction_width(type) - 1),
                           type_width(type), false);
}

static Formula unpacked(Z3_context z3, Formula bits, TypeRef type)
{
    return Z3_mk_fpa_to_fp_bv(z3, bits, sort_of(z3, type));
}

static Formula packed(Z3_context z3, Formula real, TypeRef type)
{
    Formula nan = quiet_nan(z3, type);
    Formula bits = Z3_mk_fpa_to_ieee_bv(z3, real);
    return formula_choice(z3, Z3_mk_fpa_is_nan(z3, real), nan, bits);
}

/* A signed integer that orders numbers as they compare, but for -0, which it puts below 0. */
static Formula rank(Z3_context z3, Formula bits)
{
    Formula size = formula_resized(z3, magnitude(z3, bits), formula_width(z3, bits), false);
    Formula inverse = Z3_mk_bvnot(z3, size);
    return formula_choice(z3, formula_is_negative(z3, bits), inverse, size);
}

static Formula is_below(Z3_context z3, Formula left, Formula right)
{
    Formula left_rank = rank(z3, left);
    return Z3_mk_bvslt(z3, left_rank, rank(z3, right));
}

static Formula compare(Z3_context z3, Opcode op, TypeRef type, Formula left, Formula right)
{
    if (op >= OP_FUEQ)
        return Z3_mk_not(z3, compare(z3, opcode_negated(op), type, left, right));
    if (op == OP_FOGT || op == OP_FOGE)
        return compare(z3, opcode_swapped(op), type, right, left);
    Formula is_nan = float_is_nan(z3, left, type);
    Formula holds = Z3_mk_not(z3, formula_either(z3, is_nan, float_is_nan(z3, right, type)));
    Formula equal = formula_equals(z3, magnitude(z3, Z3_mk_bvor(z3, left, right)), 0);
    equal = formula_either(z3, equal, Z3_mk_eq(z3, left, right));
    if (op == OP_FOLE)
        return formula_both(z3, holds, formula_either(z3, equal, is_below(z3, left, right)));
    if (op != OP_FORD)
        holds = formula_both(z3, holds, op == OP_FOEQ ? equal : Z3_mk_not(z3, equal));
    return op == OP_FOLT ? formula_both(z3, holds, is_below(z3, left, right)) : holds;
}

static Formula choose(Z3_context z3, Opcode op, TypeRef type, Formula left, Formula right)
{
    bool wants_greater = op == OP_MAXNUM || op == OP_MAXIMUM || op == OP_MAXIMUMNUM;
    bool wants_nan = op == OP_MINIMUM || op == OP_MAXIMUM;
    Formula chosen = formula_choice(z3, is_below(z3, left, right), wants_greater ? right : left,
                                    wants_greater ? left : right);
    chosen = formula_choice(z3, float_is_nan(z3, right, type), wants_nan ? right : left, chosen);
    chosen = formula_choice(z3, float_is_nan(z3, left, type), wants_nan ? left : right, chosen);
    Formula nan = quiet_nan(z3, type);
    return formula_choice(z3, float_is_nan(z3, chosen, type), nan, chosen);
}

static Formula rounding_of(Z3_context z3, Opcode op)
{
    switch (op) {
    case OP_FLOOR:
        return Z3_mk_fpa_rtn(z3);
    case OP_CEIL:
        return Z3_mk_fpa_rtp(z3);
    case OP_ROUND:
    case OP_LROUND:
        return Z3_mk_fpa_rna(z3);
    case OP_FTRUNC:
    case OP_FPTOSI:
    case OP_FPTOUI:
    case OP_FPTOSI_SAT:
    case OP_FPTOUI_SAT:
        return Z3_mk_fpa_rtz(z3);
    default:
        return Z3_mk_fpa_rne(z3);
    }
}

static bool is_unsigned_conversion(Opcode op)
{
    return op == OP_FPTOUI || op == OP_FPTOUI_SAT;
}

static Formula whole_number(Z3_context z3, const Operation *operation, Formula bits)
{
    Formula real = unpacked(z3, bits, operation->operand_type);
    if (operation->op != OP_LROUND && operation->op != OP_LRINT)
        return bits;
    return packed(z3, Z3_mk_fpa_round_to_integral(z3, rounding_of(z3, operation->op), real),
                  operation->operand_type);
}

/* A float rounded towards zero, as a signed integer two bits wider than `width`. Magnitudes of
 * 2 to the `width` or more all become that. */
static Formula truncated(Z3_context z3, Formula bits, TypeRef type, unsigned width)
{
    unsigned fraction = float_fraction_width(type);
    unsigned exponent_width = type_width(type) - 1 - fraction;
    unsigned room = width + type_width(type);
    Formula field = formula_field(z3, bits, fraction, exponent_width);
    Formula exponent = formula_resized(z3, field, room, false);
    exponent =
        Z3_mk_bvsub(z3, exponent, formula_number(z3, (1U << (exponent_width - 1)) - 1, room));
    Formula significand = formula_field(z3, bits, 0, fraction);
    significand = Z3_mk_concat(z3, formula_number(z3, 1, room - fraction), significand);
    Formula size = formula_field(z3, Z3_mk_bvshl(z3, significand, exponent), fraction, width);
    size = formula_resized(z3, size, width + 2, false);

    Formula is_large = Z3_mk_bvsge(z3, exponent, formula_number(z3, width, room));
    is_large = formula_either(z3, is_large, formula_equals(z3, field, -1));
    Formula zeros = formula_number(z3, 0, width);
    size = formula_choice(z3, is_large, Z3_mk_concat(z3, formula_number(z3, 1, 2), zeros), size);
    Formula negated = Z3_mk_bvneg(z3, size);
    return formula_choice(z3, formula_is_negative(z3, bits), negated, size);
}

/* Saturating. Sets `is_inexact` to when that, or a NaN, decided the result. */
static Formula to_integer(Z3_context z3, const Operation *operation, Formula bits,
                          Formula *is_inexact)
{
    unsigned width = type_width(operation->type);
    TypeRef source = operation->operand_type;
    bool is_unsigned = is_unsigned_conversion(operation->op);
    Formula exact = truncated(z3, whole_number(z3, operation, bits), source, width);
    Operation clamp = {is_unsigned ? OP_TRUNC_SUSAT : OP_TRUNC_SSAT, operation->type,
                       type_integer(width + 2), TYPE_VOID};
    Formula result = integer_formula(z3, &clamp, &exact);
    Formula is_nan = float_is_nan(z3, bits, source);
    *is_inexact = formula_either(
        z3, is_nan,
        formula_differs(z3, exact, formula_resized(z3, result, width + 2, !is_unsigned)));
    return formula_choice(z3, is_nan, formula_number(z3, 0, width), result);
}

static Formula arithmetic(Z3_context z3, const Operation *operation, const Formula *operands)
{
    Opcode op = operation->op;
    Formula rounding = rounding_of(z3, op);
    Z3_sort sort = sort_of(z3, operation->type);
    if (op == OP_SITOFP || op == OP_UITOFP)
        return (op == OP_SITOFP ? Z3_mk_fpa_to_fp_signed
                                : Z3_mk_fpa_to_fp_unsigned)(z3, rounding, operands[0], sort);
    if (opcode_info[op].shape == SHAPE_SCALING)
        return NULL;
    Formula reals[3] = {0};
    for (uint32_t i = 0; i < opcode_info[op].arity; i++)
        reals[i] = unpacked(z3, operands[i], operation->operand_type);
    /* Z3 could take minutes to find that the order does not matter. */
    bool swaps = opcode_has(op, PROPERTY_COMMUTATIVE) &&
                 Z3_get_ast_id(z3, reals[0]) > Z3_get_ast_id(z3, reals[1]);
    switch (op) {
    case OP_FADD:
        return Z3_mk_fpa_add(z3, rounding, reals[swaps], reals[!swaps]);
    case OP_FSUB:
        return Z3_mk_fpa_sub(z3, rounding, reals[0], reals[1]);
    case OP_FMUL:
        return Z3_mk_fpa_mul(z3, rounding, reals[swaps], reals[!swaps]);
    case OP_FDIV:
        return Z3_mk_fpa_div(z3, rounding, reals[0], reals[1]);
    case OP_FMA:
    case OP_FMULADD:
        return Z3_mk_fpa_fma(z3, rounding, reals[swaps], reals[!swaps], reals[2]);
    case OP_SQRT:
        return Z3_mk_fpa_sqrt(z3, rounding, reals[0]);
    case OP_FPTRUNC:
    case OP_FPEXT:
        return Z3_mk_fpa_to_fp_float(z3, rounding, reals[0], sort);
    default:
        return op >= OP_FLOOR && op <= OP_NEARBYINT
                   ? Z3_mk_fpa_round_to_integral(z3, rounding, reals[0])
                   : NULL;
    }
}

Formula float_formula(Z3_context z3, const Operation *operation, const Formula *operands)
{
    Opcode op = operation->op;
    TypeRef source = operation->operand_type;
    Formula first = operands[0];
    Formula result;
    if (opcode_is_float_comparison(op))
        return formula_mask(z3, compare(z3, op, source, first, operands[1]),
                            type_width(operation->type));
    if (op >= OP_MINNUM && op <= OP_MAXIMUMNUM)
        return choose(z3, op, source, first, operands[1]);
    if (op >= OP_FPTOSI && op <= OP_LRINT)
        return to_integer(z3, operation, first, &result);
    switch (op) {
    case OP_FNEG:
        result = Z3_mk_bvnot(z3, sign(z3, first));
        return Z3_mk_concat(z3, result, magnitude(z3, first));
    case OP_FABS:
        return formula_resized(z3, magnitude(z3, first), type_width(source), false);
    case OP_COPYSIGN:
        result = sign(z3, operands[1]);
        return Z3_mk_concat(z3, result, magnitude(z3, first));
    case OP_CANONICALIZE:
        return choose(z3, OP_MINNUM, source, first, first);
    default:
        result = arithmetic(z3, operation, operands);
        return result ? packed(z3, result, operation->type) : NULL;
    }
}

Formula float_poison(Z3_context z3, const Operation *operation, Formula operand)
{
    Opcode op = operation->op;
    Formula is_inexact = NULL;
    if (op == OP_FPTOSI || op == OP_FPTOUI || op == OP_LROUND || op == OP_LRINT)
        to_integer(z3, operation, operand, &is_inexact);
    return is_inexact;
}
