/* The integer operations at any width. It agrees with fold_integer where both apply. */
#include "runtime/ir/fold_float.h"
#include "runtime/ir/wide.h"

enum { BYTE_BITS = 8 };

static void concatenate(uint64_t *result, const uint64_t *low, const uint64_t *high, unsigned width)
{
    wide_resize(result, 2 * width, low, width, false);
    wide_insert(result, width, high, width);
}

/* Computes ADD, SUB or MUL at twice the width, where it cannot wrap. */
static void compute_exactly(uint64_t *result, Opcode op, const uint64_t *const *operands,
                            bool is_signed, unsigned width)
{
    uint64_t right[WIDE_WORD_LIMIT];
    wide_resize(result, 2 * width, operands[0], width, is_signed);
    wide_resize(right, 2 * width, operands[1], width, is_signed);
    if (op == OP_MUL)
        wide_multiply(result, result, right, 2 * width);
    else
        (op == OP_ADD ? wide_add : wide_subtract)(result, result, right, 2 * width);
}

/* Yields whether a value of twice the width has to be clamped to fit. */
static bool narrow(uint64_t *result, const uint64_t *exact, bool is_signed, bool may_be_negative,
                   unsigned width)
{
    uint64_t kept[WIDE_WORD_LIMIT];
    wide_resize(result, width, exact, 2 * width, false);
    wide_resize(kept, 2 * width, result, width, is_signed);
    if (wide_compare_unsigned(kept, exact, 2 * width) == 0)
        return false;
    bool is_negative = (is_signed || may_be_negative) && wide_is_negative(exact, 2 * width);
    wide_set_limit(result, !is_negative, is_signed, width);
    return true;
}

static bool saturate(uint64_t *result, Opcode op, const uint64_t *const *operands, bool is_signed,
                     unsigned width)
{
    uint64_t exact[WIDE_WORD_LIMIT];
    if (op == OP_SHL) {
        wide_resize(exact, 2 * width, operands[0], width, is_signed);
        wide_shift_left(exact, exact, (unsigned)wide_clamp(operands[1], width, width), 2 * width);
    } else {
        compute_exactly(exact, op, operands, is_signed, width);
    }
    return narrow(result, exact, is_signed, op == OP_SUB, width);
}

static bool overflows(Opcode op, const uint64_t *const *operands, bool is_signed, unsigned width)
{
    uint64_t unused[WIDE_WORD_LIMIT];
    return saturate(unused, op, operands, is_signed, width);
}

static void funnel(uint64_t *result, Opcode op, const uint64_t *const *operands, unsigned width)
{
    unsigned last = opcode_info[op].arity - 1U;
    uint64_t both[WIDE_WORD_LIMIT];
    wide_copy(both, operands[last], width);
    unsigned amount = wide_divide_small(both, width, width);
    concatenate(both, operands[last - 1], operands[0], width);
    wide_extract(result, width, both, 2 * width, op == OP_FSHL ? width - amount : amount);
}

static void reverse_groups(uint64_t *result, const uint64_t *value, unsigned group, unsigned width)
{
    wide_set(result, 0, width);
    for (unsigned bit = 0; bit + group <= width; bit += group) {
        uint64_t field = 0;
        wide_extract(&field, group, value, width, bit);
        wide_insert(result, width - bit - group, &field, group);
    }
}

static void compute_bitwise(uint64_t *result, const Operation *operation,
                            const uint64_t *const *operands, unsigned width)
{
    Operation on_words = {.op = operation->op, .type = TYPE_I64, .operand_type = TYPE_I64};
    const uint64_t *last = operands[opcode_info[operation->op].arity - 1];
    for (size_t i = 0; i < words_for_bits(width); i++)
        result[i] = fold_integer(&on_words, (uint64_t[]){operands[0][i], operands[1][i], last[i]});
}

static void average(uint64_t *result, Opcode op, const uint64_t *const *operands, unsigned width)
{
    compute_exactly(result, OP_ADD, operands, op == OP_SAVG || op == OP_SAVG_ROUND, width);
    wide_multiply_add_small(result, 1, op == OP_SAVG_ROUND || op == OP_UAVG_ROUND, 2 * width);
    wide_extract(result, width, result, 2 * width, 1);
}

static void shift_rounding(uint64_t *result, Opcode op, const uint64_t *const *operands,
                           unsigned width)
{
    void (*shift)(uint64_t *, const uint64_t *, unsigned, unsigned) =
        op == OP_ASHR_ROUND ? wide_shift_right_signed : wide_shift_right;
    unsigned amount = (unsigned)wide_clamp(operands[1], width, width + 1);
    wide_copy(result, operands[0], width);
    if (!amount)
        return;
    shift(result, result, amount - 1, width);
    uint32_t last_lost = result[0] & 1;
    shift(result, result, 1, width);
    wide_multiply_add_small(result, 1, last_lost, width);
}

static void clamp(uint64_t *result, Opcode op, const uint64_t *value, unsigned from, unsigned width)
{
    uint64_t kept[WIDE_WORD_LIMIT];
    bool is_negative = op != OP_TRUNC_USAT && wide_is_negative(value, from);
    wide_resize(result, width, value, from, false);
    wide_resize(kept, from, result, width, op == OP_TRUNC_SSAT);
    if (wide_compare_unsigned(kept, value, from) != 0)
        wide_set_limit(result, !is_negative, op == OP_TRUNC_SSAT, width);
}

static void compute_from_one(uint64_t *result, const Operation *operation, const uint64_t *value)
{
    unsigned width = type_width(operation->type);
    switch (operation->op) {
    case OP_ABS:
        (wide_is_negative(value, width) ? wide_negate : wide_copy)(result, value, width);
        break;
    case OP_CTLZ:
        wide_set(result, width - wide_bit_length(value, width), width);
        break;
    case OP_CTTZ:
        wide_set(result, wide_trailing_zeros(value, width), width);
        break;
    case OP_CTPOP:
        wide_set(result, wide_population_count(value, width), width);
        break;
    case OP_BSWAP:
    case OP_BITREVERSE:
        reverse_groups(result, value, operation->op == OP_BSWAP ? BYTE_BITS : 1, width);
        break;
    case OP_SEXT_LOW:
        wide_resize(result, type_width(operation->detail_type), value, width, false);
        wide_resize(result, width, result, type_width(operation->detail_type), true);
        break;
    default:
        wide_copy(result, value, width);
    }
}

static void compute_from_several(uint64_t *result, const Operation *operation,
                                 const uint64_t *const *operands)
{
    Opcode op = operation->op;
    unsigned width = type_width(operation->type);
    const uint64_t *left = operands[0];
    const uint64_t *right = operands[1];
    switch (op) {
    case OP_ADD:
        wide_add(result, left, right, width);
        break;
    case OP_SUB:
        wide_subtract(result, left, right, width);
        break;
    case OP_MUL:
        wide_multiply(result, left, right, width);
        break;
    case OP_SDIV:
        wide_divide_signed(result, NULL, left, right, width);
        break;
    case OP_UDIV:
        wide_divide_unsigned(result, NULL, left, right, width);
        break;
    case OP_SREM:
        wide_divide_signed(NULL, result, left, right, width);
        break;
    case OP_UREM:
        wide_divide_unsigned(NULL, result, left, right, width);
        break;
    case OP_SHL:
        wide_shift_left(result, left, (unsigned)wide_clamp(right, width, width), width);
        break;
    case OP_LSHR:
        wide_shift_right(result, left, (unsigned)wide_clamp(right, width, width), width);
        break;
    case OP_ASHR:
        wide_shift_right_signed(result, left, (unsigned)wide_clamp(right, width, width), width);
        break;
    case OP_ROTR:
    case OP_FSHL:
    case OP_FSHR:
        funnel(result, op, operands, width);
        break;
    case OP_SMUL_HIGH:
    case OP_UMUL_HIGH:
        compute_exactly(result, OP_MUL, operands, op == OP_SMUL_HIGH, width);
        wide_extract(result, width, result, 2 * width, width);
        break;
    case OP_SMIN:
    case OP_SMAX:
        wide_copy(result,
                  operands[(wide_compare_signed(left, right, width) < 0) == (op == OP_SMAX)],
                  width);
        break;
    case OP_UMIN:
    case OP_UMAX:
        wide_copy(result,
                  operands[(wide_compare_unsigned(left, right, width) < 0) == (op == OP_UMAX)],
                  width);
        break;
    case OP_SADD_SAT:
    case OP_UADD_SAT:
        saturate(result, OP_ADD, operands, op == OP_SADD_SAT, width);
        break;
    case OP_SSUB_SAT:
    case OP_USUB_SAT:
        saturate(result, OP_SUB, operands, op == OP_SSUB_SAT, width);
        break;
    case OP_SSHL_SAT:
    case OP_USHL_SAT:
        saturate(result, OP_SHL, operands, op == OP_SSHL_SAT, width);
        break;
    case OP_SAVG:
    case OP_UAVG:
    case OP_SAVG_ROUND:
    case OP_UAVG_ROUND:
        average(result, op, operands, width);
        break;
    case OP_SABD:
    case OP_UABD: {
        bool is_less =
            (op == OP_SABD ? wide_compare_signed : wide_compare_unsigned)(left, right, width) < 0;
        wide_subtract(result, operands[is_less], operands[!is_less], width);
        break;
    }
    case OP_ASHR_ROUND:
    case OP_LSHR_ROUND:
        shift_rounding(result, op, operands, width);
        break;
    default:
        compute_bitwise(result, operation, operands, width);
    }
}

static bool test(Opcode op, const uint64_t *const *operands, unsigned width)
{
    bool is_signed = (op >= OP_SLT && op <= OP_SGE) || op == OP_SLT_WIDE;
    int (*compare)(const uint64_t *, const uint64_t *, unsigned) =
        is_signed ? wide_compare_signed : wide_compare_unsigned;
    switch (op) {
    case OP_SLT_WIDE:
    case OP_ULT_WIDE: {
        int order = compare(operands[1], operands[3], width);
        return (order ? order : wide_compare_unsigned(operands[0], operands[2], width)) < 0;
    }
    case OP_SADD_OVERFLOWS:
    case OP_UADD_OVERFLOWS:
        return overflows(OP_ADD, operands, op == OP_SADD_OVERFLOWS, width);
    case OP_SSUB_OVERFLOWS:
        return overflows(OP_SUB, operands, true, width);
    case OP_SMUL_OVERFLOWS:
    case OP_UMUL_OVERFLOWS:
        return overflows(OP_MUL, operands, op == OP_SMUL_OVERFLOWS, width);
    default: {
        /* Two small numbers in the same order compare alike. */
        int order = compare(operands[0], operands[1], width);
        Operation small = {.op = op, .type = TYPE_I1, .operand_type = TYPE_I8};
        return fold_integer(&small, (uint64_t[]){order > 0, order < 0});
    }
    }
}

static void compute_dual(uint64_t *result, unsigned result_width, bool subtracts,
                         const uint64_t *const *operands, unsigned width)
{
    unsigned half = width / 2;
    uint64_t factors[4][WIDE_WORD_LIMIT];
    for (unsigned i = 0; i < COUNT_OF(factors); i++) {
        uint64_t field[WIDE_WORD_LIMIT];
        wide_extract(field, half, operands[i % 2], width, i / 2 * half);
        wide_resize(factors[i], result_width, field, half, true);
    }
    wide_multiply(factors[0], factors[0], factors[1], result_width);
    wide_multiply(factors[2], factors[2], factors[3], result_width);
    (subtracts ? wide_subtract : wide_add)(result, factors[0], factors[2], result_width);
}

static void compute_pair(uint64_t *result, Opcode op, const uint64_t *const *operands,
                         unsigned width)
{
    if (op == OP_SMUL_WIDE || op == OP_UMUL_WIDE) {
        compute_exactly(result, OP_MUL, operands, op == OP_SMUL_WIDE, width);
        return;
    }
    uint64_t right[WIDE_WORD_LIMIT];
    concatenate(result, operands[0], operands[1], width);
    if (op == OP_SMUL_ADD_WIDE || op == OP_UMUL_ADD_WIDE)
        compute_exactly(right, OP_MUL, operands + 2, op == OP_SMUL_ADD_WIDE, width);
    else if (op == OP_DUAL_ADD_WIDE || op == OP_DUAL_SUB_WIDE)
        compute_dual(right, 2 * width, op == OP_DUAL_SUB_WIDE, operands + 2, width);
    else
        concatenate(right, operands[2], operands[3], width);
    (op == OP_SUB_WIDE ? wide_subtract : wide_add)(result, result, right, 2 * width);
}

static bool convert(uint64_t *result, const Operation *operation, const uint64_t *const *operands)
{
    Opcode op = operation->op;
    unsigned width = type_width(operation->type);
    unsigned from = type_width(operation->operand_type);
    switch (op) {
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_ANYEXT:
    case OP_BITCAST:
        wide_resize(result, width, operands[0], from, op == OP_SEXT);
        return true;
    case OP_SMUL_LONG:
        compute_exactly(result, OP_MUL, operands, true, from);
        return true;
    case OP_DUAL_ADD:
    case OP_DUAL_SUB:
        compute_dual(result, width, op == OP_DUAL_SUB, operands, from);
        return true;
    case OP_TRUNC_SSAT:
    case OP_TRUNC_USAT:
    case OP_TRUNC_SUSAT:
        clamp(result, op, operands[0], from, width);
        return true;
    case OP_WORDS_OF_FLOAT:
        wide_copy(result, operands[0], from);
        return true;
    case OP_CONCAT:
    case OP_FLOAT_OF_WORDS:
        concatenate(result, operands[0], operands[1], from);
        return true;
    case OP_SCMP:
        wide_set_signed(result, wide_compare_signed(operands[0], operands[1], from), width);
        return true;
    case OP_UCMP:
        wide_set_signed(result, wide_compare_unsigned(operands[0], operands[1], from), width);
        return true;
    case OP_SELECT:
        wide_copy(result, operands[operands[0][0] ? 1 : 2], width);
        return true;
    default:
        return fold_float(operation, operands, result);
    }
}

bool fold_words(const Operation *operation, const uint64_t *const *operands, uint64_t *result)
{
    Opcode op = operation->op;
    Shape shape = opcode_info[op].shape;
    unsigned width = type_width(operation->type);
    if (!opcode_has(op, PROPERTY_PURE) || op == OP_ALIGNMENT_OF || op == OP_IS_LOCAL ||
        !(type_is_integer(operation->type) || type_is_float(operation->type)) ||
        type_is_pointer(operation->operand_type))
        return false;
    /* Apart, so that the result may be one of the operands. */
    uint64_t computed[WIDE_WORD_LIMIT];
    if (shape == SHAPE_INTEGER && opcode_info[op].arity == 1)
        compute_from_one(computed, operation, operands[0]);
    else if (shape == SHAPE_INTEGER)
        compute_from_several(computed, operation, operands);
    else if (shape == SHAPE_TEST)
        computed[0] = test(op, operands, type_width(operation->operand_type));
    else if (shape == SHAPE_PAIR)
        compute_pair(computed, op, operands, width);
    else if (!convert(computed, operation, operands))
        return false;
    wide_copy(result, computed, shape == SHAPE_PAIR || shape == SHAPE_SPLIT ? 2 * width : width);
    return true;
}
