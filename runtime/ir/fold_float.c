/* The floating-point operations, in terms of soft_float.h. A NaN result is the first NaN operand,
 * made quiet, or else the positive one with no payload. */
#include "runtime/ir/fold_float.h"

#include "runtime/ir/soft_float.h"

typedef enum Outcome { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 } Outcome;

static const uint8_t outcomes_that_pass[OPCODE_COUNT] = {
    [OP_FOEQ] = EQUAL,
    [OP_FONE] = LESS | GREATER,
    [OP_FOLT] = LESS,
    [OP_FOLE] = LESS | EQUAL,
    [OP_FOGT] = GREATER,
    [OP_FOGE] = GREATER | EQUAL,
    [OP_FORD] = LESS | EQUAL | GREATER,
    [OP_FUEQ] = UNORDERED | EQUAL,
    [OP_FUNE] = UNORDERED | LESS | GREATER,
    [OP_FULT] = UNORDERED | LESS,
    [OP_FULE] = UNORDERED | LESS | EQUAL,
    [OP_FUGT] = UNORDERED | GREATER,
    [OP_FUGE] = UNORDERED | GREATER | EQUAL,
    [OP_FUNO] = UNORDERED,
};

static Outcome compare(Real left, Real right)
{
    if (left.kind == REAL_NAN || right.kind == REAL_NAN)
        return UNORDERED;
    int order = real_compare(left, right);
    if (order == 0)
        return EQUAL;
    return order < 0 ? LESS : GREATER;
}

/* The value's bit in the mask of llvm.is.fpclass, where the classes mirror about the zeros. */
static unsigned class_of(Real value, TypeRef type)
{
    enum { SIGNALLING_NAN, QUIET_NAN, NEGATIVE_ZERO = 5, POSITIVE_ZERO };
    enum { SUBNORMAL = 1, NORMAL, INFINITE };
    if (value.kind == REAL_NAN)
        return wide_is_negative(value.significand, REAL_BITS) ? QUIET_NAN : SIGNALLING_NAN;
    unsigned size = value.kind == REAL_INFINITE ? INFINITE : 0;
    if (value.kind == REAL_FINITE)
        size = bitset_has(value.significand, float_fraction_width(type)) ? NORMAL : SUBNORMAL;
    return value.is_negative ? NEGATIVE_ZERO - size : POSITIVE_ZERO + size;
}

/* Negative zero counts as less than positive zero. */
static Real choose(Opcode op, Real left, Real right)
{
    bool wants_greater = op == OP_MAXNUM || op == OP_MAXIMUM || op == OP_MAXIMUMNUM;
    bool wants_nan = op == OP_MINIMUM || op == OP_MAXIMUM;
    Outcome outcome = compare(left, right);
    if (outcome == UNORDERED)
        return (left.kind == REAL_NAN) == wants_nan ? left : right;
    bool left_is_greater = outcome == EQUAL ? right.is_negative : outcome == GREATER;
    return left_is_greater == wants_greater ? left : right;
}

static bool compute_from_two(Opcode op, Real left, Real right, Real *result)
{
    switch (op) {
    case OP_FADD:
    case OP_FSUB:
        right.is_negative ^= op == OP_FSUB && right.kind != REAL_NAN;
        *result = real_add(left, right);
        return true;
    case OP_FMUL:
        *result = real_multiply(left, right);
        return true;
    case OP_FDIV:
        *result = real_divide(left, right);
        return true;
    case OP_FREM:
        *result = real_remainder(left, right);
        return true;
    case OP_MINNUM:
    case OP_MAXNUM:
    case OP_MINIMUM:
    case OP_MAXIMUM:
    case OP_MINIMUMNUM:
    case OP_MAXIMUMNUM:
        *result = choose(op, left, right);
        return true;
    default:
        return false;
    }
}

static Rounding rounding_of(Opcode op)
{
    switch (op) {
    case OP_FLOOR:
        return ROUNDING_DOWN;
    case OP_CEIL:
        return ROUNDING_UP;
    case OP_ROUND:
    case OP_LROUND:
        return ROUNDING_NEAREST_AWAY;
    case OP_ROUNDEVEN:
    case OP_RINT:
    case OP_NEARBYINT:
    case OP_LRINT:
        return ROUNDING_NEAREST_EVEN;
    default:
        return ROUNDING_TO_ZERO;
    }
}

/* For operations from a float to a float. `value` is the first operand, and then the result. */
static bool compute(Opcode op, TypeRef type, const uint64_t *const *operands, Real *value)
{
    switch (op) {
    case OP_FPTRUNC:
    case OP_FPEXT:
    case OP_CANONICALIZE:
        return true;
    case OP_SQRT:
        *value = real_square_root(*value);
        return true;
    case OP_LDEXP:
        value->exponent += (int32_t)operands[1][0];
        return true;
    case OP_FMA:
    case OP_FMULADD:
        *value = real_add(real_multiply(*value, real_unpack(type, operands[1])),
                          real_unpack(type, operands[2]));
        return true;
    case OP_FLOOR:
    case OP_CEIL:
    case OP_FTRUNC:
    case OP_ROUND:
    case OP_ROUNDEVEN:
    case OP_RINT:
    case OP_NEARBYINT:
        *value = real_round_to_integral(*value, rounding_of(op));
        return true;
    default:
        return opcode_info[op].shape == SHAPE_FLOAT && opcode_info[op].arity == 2 &&
               compute_from_two(op, *value, real_unpack(type, operands[1]), value);
    }
}

/* Leaves every other bit as it is, even of a NaN. */
static void copy_with_sign(uint64_t *result, const uint64_t *value, uint64_t sign, unsigned width)
{
    wide_copy(result, value, width);
    wide_insert(result, width - 1, &sign, 1);
}

bool fold_float(const Operation *operation, const uint64_t *const *operands, uint64_t *result)
{
    Opcode op = operation->op;
    unsigned width = type_width(operation->type);
    TypeRef source =
        opcode_info[op].shape == SHAPE_FLOAT ? operation->type : operation->operand_type;
    if (op == OP_SITOFP || op == OP_UITOFP) {
        real_pack(real_from_integer(operands[0], type_width(source), op == OP_SITOFP),
                  operation->type, result);
        return true;
    }
    if (!type_is_float(source))
        return false;
    Real value = real_unpack(source, operands[0]);
    if (opcode_is_float_comparison(op)) {
        *result = (compare(value, real_unpack(source, operands[1])) & outcomes_that_pass[op]) != 0;
        return true;
    }
    switch (op) {
    case OP_FNEG:
    case OP_FABS:
        copy_with_sign(result, operands[0], op == OP_FNEG && !value.is_negative, width);
        return true;
    case OP_COPYSIGN:
        copy_with_sign(result, operands[0], wide_is_negative(operands[1], width), width);
        return true;
    case OP_IS_FPCLASS:
        *result = operands[1][0] >> class_of(value, source) & 1;
        return true;
    case OP_FPTOSI:
    case OP_FPTOUI:
    case OP_LROUND:
    case OP_LRINT:
        return real_to_integer(value, rounding_of(op), op != OP_FPTOUI, width, result);
    case OP_FPTOSI_SAT:
    case OP_FPTOUI_SAT:
        real_to_integer(value, ROUNDING_TO_ZERO, op == OP_FPTOSI_SAT, width, result);
        return true;
    default:
        if (!compute(op, source, operands, &value))
            return false;
        real_pack(value, operation->type, result);
        return true;
    }
}
