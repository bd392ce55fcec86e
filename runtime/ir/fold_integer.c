/* The integer operations, on values that fit in a word. */
#include "runtime/ir/fold.h"
#include "runtime/ir/wide.h"

enum { BYTE_BITS = 8 };

bool fold_integer_handles(Opcode op)
{
    switch (op) {
    case OP_ALIGNMENT_OF:
    case OP_IS_LOCAL:
    case OP_LOOP_CONTINUES:
    case OP_TESTED_ADD:
    case OP_SUM_IS_NONZERO:
        return false;
    case OP_SELECT:
    case OP_SMUL_LONG:
    case OP_DUAL_ADD:
    case OP_DUAL_SUB:
    case OP_SCMP:
    case OP_UCMP:
    case OP_CONCAT:
    case OP_BITCAST:
    case OP_TRUNC:
    case OP_TRUNC_SSAT:
    case OP_TRUNC_USAT:
    case OP_TRUNC_SUSAT:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_ANYEXT:
        return true;
    default:
        return opcode_info[op].shape == SHAPE_INTEGER || opcode_info[op].shape == SHAPE_TEST;
    }
}

static unsigned width_of(TypeRef type)
{
    return type_is_pointer(type) ? WORD_BITS : type_width(type);
}

static bool is_negative(uint64_t value, unsigned width)
{
    return sign_extend(value, width) < 0;
}

static bool signed_less(uint64_t left, uint64_t right, unsigned width)
{
    return sign_extend(left, width) < sign_extend(right, width);
}

static uint64_t shift_left(uint64_t value, uint64_t amount, unsigned width)
{
    return amount < width ? value << amount & low_mask(width) : 0;
}

static uint64_t shift_right(uint64_t value, uint64_t amount, unsigned width)
{
    return amount < width ? value >> amount : 0;
}

static uint64_t shift_right_signed(uint64_t value, uint64_t amount, unsigned width)
{
    return (uint64_t)(sign_extend(value, width) >> MINIMUM(amount, width - 1)) & low_mask(width);
}

/* `amount` is at most the width. */
static uint64_t funnel_right(uint64_t high, uint64_t low, uint64_t amount, unsigned width)
{
    return shift_left(high, width - amount, width) | shift_right(low, amount, width);
}

static uint64_t half_product(uint64_t left, uint64_t right, unsigned index, unsigned width)
{
    unsigned half = width / 2;
    return (uint64_t)sign_extend(left >> index * half, half) *
           (uint64_t)sign_extend(right >> index * half, half);
}

static uint64_t multiply_high(uint64_t left, uint64_t right, unsigned width)
{
    return shift_left(word_multiply_high(left, right), WORD_BITS - width, WORD_BITS) |
           shift_right(left * right, width, WORD_BITS);
}

static uint64_t multiply_high_signed(uint64_t left, uint64_t right, unsigned width)
{
    uint64_t excess =
        (is_negative(left, width) ? right : 0) + (is_negative(right, width) ? left : 0);
    return (multiply_high(left, right, width) - excess) & low_mask(width);
}

static uint64_t divide_signed(uint64_t left, uint64_t right, unsigned width)
{
    int64_t divisor = sign_extend(right, width);
    if (divisor == 0 || divisor == -1)
        return left * right;
    return (uint64_t)(sign_extend(left, width) / divisor);
}

static uint64_t reverse_groups(uint64_t value, unsigned group, unsigned width)
{
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < width; bit += group)
        reversed = reversed << group | (value >> bit & low_mask(group));
    return reversed;
}

static bool add_overflows(uint64_t left, uint64_t right, unsigned width)
{
    return is_negative(~(left ^ right) & (left ^ (left + right)), width);
}

static bool subtract_overflows(uint64_t left, uint64_t right, unsigned width)
{
    return is_negative((left ^ right) & (left ^ (left - right)), width);
}

/* The greatest integer, or the least if `value` is negative. */
static uint64_t signed_limit(uint64_t value, unsigned width)
{
    return low_mask(width - 1) + is_negative(value, width);
}

static uint64_t saturate(Opcode op, uint64_t left, uint64_t right, unsigned width)
{
    uint64_t shifted = shift_left(left, right, width);
    switch (op) {
    case OP_SADD_SAT:
        return add_overflows(left, right, width) ? signed_limit(left, width) : left + right;
    case OP_SSUB_SAT:
        return subtract_overflows(left, right, width) ? signed_limit(left, width) : left - right;
    case OP_UADD_SAT:
        return right > low_mask(width) - left ? UINT64_MAX : left + right;
    case OP_USUB_SAT:
        return left < right ? 0 : left - right;
    case OP_SSHL_SAT:
        return shift_right_signed(shifted, right, width) == left ? shifted
                                                                 : signed_limit(left, width);
    default:
        return shift_right(shifted, right, width) == left ? shifted : UINT64_MAX;
    }
}

static uint64_t average(Opcode op, uint64_t left, uint64_t right, unsigned width)
{
    bool is_signed = op == OP_SAVG || op == OP_SAVG_ROUND;
    uint64_t half = (is_signed ? shift_right_signed : shift_right)(left ^ right, 1, width);
    return op == OP_SAVG || op == OP_UAVG ? (left & right) + half : (left | right) - half;
}

static uint64_t shift_rounding(Opcode op, uint64_t value, uint64_t amount, unsigned width)
{
    uint64_t (*shift)(uint64_t, uint64_t, unsigned) =
        op == OP_ASHR_ROUND ? shift_right_signed : shift_right;
    return amount ? shift(value, amount, width) + (shift(value, amount - 1, width) & 1) : value;
}

static uint64_t clamp(Opcode op, uint64_t value, unsigned from, unsigned width)
{
    if (op == OP_TRUNC_SSAT)
        return sign_extend(value, width) == sign_extend(value, from)
                   ? value
                   : low_mask(width - 1) + is_negative(value, from);
    return op == OP_TRUNC_SUSAT && is_negative(value, from) ? 0 : MINIMUM(value, low_mask(width));
}

/* For operations whose result has another type than their operands. */
static uint64_t test_or_convert(Opcode op, const uint64_t *operands, unsigned width)
{
    uint64_t left = operands[0];
    uint64_t right = opcode_info[op].arity > 1 ? operands[1] : 0;
    switch (op) {
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_SLT:
        return signed_less(left, right, width);
    case OP_SLE:
        return !signed_less(right, left, width);
    case OP_SGT:
        return signed_less(right, left, width);
    case OP_SGE:
        return !signed_less(left, right, width);
    case OP_ULT:
        return left < right;
    case OP_ULE:
        return left <= right;
    case OP_UGT:
        return left > right;
    case OP_UGE:
        return left >= right;
    case OP_SLT_WIDE:
        return right == operands[3] ? left < operands[2] : signed_less(right, operands[3], width);
    case OP_ULT_WIDE:
        return right == operands[3] ? left < operands[2] : right < operands[3];
    case OP_SADD_OVERFLOWS:
        return add_overflows(left, right, width);
    case OP_UADD_OVERFLOWS:
        return right > low_mask(width) - left;
    case OP_SSUB_OVERFLOWS:
        return subtract_overflows(left, right, width);
    case OP_SMUL_OVERFLOWS:
        return multiply_high_signed(left, right, width) !=
               shift_right_signed(left * right, width, width);
    case OP_UMUL_OVERFLOWS:
        return multiply_high(left, right, width) != 0;
    case OP_SMUL_LONG:
        return (uint64_t)sign_extend(left, width) * (uint64_t)sign_extend(right, width);
    case OP_DUAL_ADD:
        return half_product(left, right, 0, width) + half_product(left, right, 1, width);
    case OP_DUAL_SUB:
        return half_product(left, right, 0, width) - half_product(left, right, 1, width);
    case OP_SCMP:
        return signed_less(left, right, width) ? UINT64_MAX : left != right;
    case OP_UCMP:
        return left < right ? UINT64_MAX : left != right;
    case OP_CONCAT:
        return left | shift_left(right, width, WORD_BITS);
    case OP_SEXT:
        return (uint64_t)sign_extend(left, width);
    default:
        return left;
    }
}

/* The bits of the result above the width are garbage. */
static uint64_t compute(const Operation *operation, const uint64_t *operands, unsigned width)
{
    Opcode op = operation->op;
    uint64_t left = operands[0];
    uint64_t right = opcode_info[op].arity > 1 ? operands[1] : 0;
    switch (op) {
    case OP_ADD:
        return left + right;
    case OP_SUB:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_SDIV:
        return divide_signed(left, right, width);
    case OP_UDIV:
        return right ? left / right : 0;
    case OP_SREM:
        return left - divide_signed(left, right, width) * right;
    case OP_UREM:
        return right ? left % right : left;
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_SHL:
        return shift_left(left, right, width);
    case OP_LSHR:
        return shift_right(left, right, width);
    case OP_ASHR:
        return shift_right_signed(left, right, width);
    case OP_ROTR:
        return funnel_right(left, left, right % width, width);
    case OP_FSHL:
        return funnel_right(left, right, width - operands[2] % width, width);
    case OP_FSHR:
        return funnel_right(left, right, operands[2] % width, width);
    case OP_SMUL_HIGH:
        return multiply_high_signed(left, right, width);
    case OP_UMUL_HIGH:
        return multiply_high(left, right, width);
    case OP_SMIN:
        return signed_less(left, right, width) ? left : right;
    case OP_SMAX:
        return signed_less(left, right, width) ? right : left;
    case OP_UMIN:
        return MINIMUM(left, right);
    case OP_UMAX:
        return MAXIMUM(left, right);
    case OP_ABS:
        return is_negative(left, width) ? 0 - left : left;
    case OP_CTLZ:
        return leading_zeros(left) - (WORD_BITS - width);
    case OP_CTTZ:
        return MINIMUM(trailing_zeros(left), width);
    case OP_CTPOP:
        return population_count(left);
    case OP_BSWAP:
        return reverse_groups(left, BYTE_BITS, width);
    case OP_BITREVERSE:
        return reverse_groups(left, 1, width);
    case OP_SADD_SAT:
    case OP_UADD_SAT:
    case OP_SSUB_SAT:
    case OP_USUB_SAT:
    case OP_SSHL_SAT:
    case OP_USHL_SAT:
        return saturate(op, left, right, width);
    case OP_SAVG:
    case OP_UAVG:
    case OP_SAVG_ROUND:
    case OP_UAVG_ROUND:
        return average(op, left, right, width);
    case OP_SABD:
        return signed_less(left, right, width) ? right - left : left - right;
    case OP_UABD:
        return left < right ? right - left : left - right;
    case OP_ASHR_ROUND:
    case OP_LSHR_ROUND:
        return shift_rounding(op, left, right, width);
    case OP_BIT_SELECT:
        return (left & right) | (~left & operands[2]);
    case OP_TRUNC_SSAT:
    case OP_TRUNC_USAT:
    case OP_TRUNC_SUSAT:
        return clamp(op, left, type_width(operation->operand_type), width);
    case OP_SEXT_LOW:
        return (uint64_t)sign_extend(left, type_width(operation->detail_type));
    case OP_SELECT:
        return left ? right : operands[2];
    default:
        return test_or_convert(op, operands, width_of(operation->operand_type));
    }
}

uint64_t fold_integer(const Operation *operation, const uint64_t *operands)
{
    unsigned width = width_of(operation->type);
    return compute(operation, operands, width) & low_mask(width);
}
