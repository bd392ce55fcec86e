/* Follows undefined bits through an operation, as Memcheck does (Seward and Nethercote, 2005).
 * Code that updates a bit-field in uninitialised memory is correct, and must be seen to be. */
#include "runtime/ir/interpreter/scalar.h"

static const uint64_t *bits_of(const ScalarStep *step, unsigned index)
{
    return step->operands[index] + CELL_BITS;
}

static const uint64_t *undefined_of(const ScalarStep *step, unsigned index)
{
    return step->operands[index] + undefined_cell(step->widths[index]);
}

/* The greatest or least value that an operand may have. */
static void extreme(uint64_t *result, const ScalarStep *step, unsigned index, bool greatest,
                    bool is_signed)
{
    const uint64_t *bits = bits_of(step, index);
    const uint64_t *undefined = undefined_of(step, index);
    wide_set_limit(result, greatest, is_signed, step->widths[index]);
    for (size_t i = 0; i < words_for_bits(step->widths[index]); i++)
        result[i] = (result[i] & undefined[i]) | (bits[i] & ~undefined[i]);
}

/* For an operation that is monotonic in both operands: the bits in which its extremes differ. */
static void spread_by_extremes(const ScalarStep *step, unsigned width, uint64_t *undefined)
{
    Opcode op = step->operation.op;
    bool is_signed = op >= OP_SLT && op <= OP_SGE;
    bool rises_with_both = op == OP_ADD || op == OP_AND || op == OP_OR;
    uint64_t left[WIDE_WORD_LIMIT];
    uint64_t right[WIDE_WORD_LIMIT];
    for (int greatest = 0; greatest < 2; greatest++) {
        extreme(left, step, 0, greatest, is_signed);
        extreme(right, step, 1, greatest == rises_with_both, is_signed);
        fold_words(&step->operation, (const uint64_t *[]){left, right}, left);
        for (size_t i = 0; i < words_for_bits(width); i++)
            undefined[i] ^= left[i];
    }
}

static void spread_in_place(const ScalarStep *step, uint64_t *undefined)
{
    for (size_t i = 0; i < words_for_bits(step->widths[0]); i++)
        undefined[i] |= undefined_of(step, 0)[i] | undefined_of(step, 1)[i];
}

static bool defined_bits_differ(const ScalarStep *step)
{
    for (size_t i = 0; i < words_for_bits(step->widths[0]); i++)
        if ((bits_of(step, 0)[i] ^ bits_of(step, 1)[i]) &
            ~(undefined_of(step, 0)[i] | undefined_of(step, 1)[i]))
            return true;
    return false;
}

/* For an operation that only moves bits, perhaps by an amount that is its last operand. */
static bool spread_by_moving(const ScalarStep *step, bool has_amount, uint64_t *undefined)
{
    unsigned last = opcode_info[step->operation.op].arity - 1U;
    if (has_amount && scalar_has_undefined_bits(step->operands[last], step->widths[last]))
        return false;
    const uint64_t *operands[SCALAR_OPERAND_LIMIT];
    for (unsigned i = 0; i <= last; i++)
        operands[i] = has_amount && i == last ? bits_of(step, i) : undefined_of(step, i);
    return fold_words(&step->operation, operands, undefined);
}

static bool spread_precisely(const ScalarStep *step, unsigned width, uint64_t *undefined)
{
    switch (step->operation.op) {
    case OP_EQ:
    case OP_NE:
        return defined_bits_differ(step);
    case OP_XOR:
        spread_in_place(step, undefined);
        return true;
    case OP_ADD:
    case OP_SUB:
        spread_by_extremes(step, width, undefined);
        spread_in_place(step, undefined);
        return true;
    case OP_MUL:
        spread_in_place(step, undefined);
        wide_set_low_mask(undefined, wide_trailing_zeros(undefined, width), width);
        wide_not(undefined, undefined, width);
        return true;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_ROTR:
    case OP_FSHL:
    case OP_FSHR:
        return spread_by_moving(step, true, undefined);
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_ANYEXT:
    case OP_SEXT_LOW:
    case OP_KNOWN_ZEXT:
    case OP_KNOWN_SEXT:
    case OP_BITCAST:
    case OP_BSWAP:
    case OP_BITREVERSE:
    case OP_CONCAT:
    case OP_FLOAT_OF_WORDS:
    case OP_WORDS_OF_FLOAT:
        return spread_by_moving(step, false, undefined);
    default:
        if (step->operation.op != OP_AND && step->operation.op != OP_OR &&
            !opcode_is_integer_comparison(step->operation.op))
            return false;
        spread_by_extremes(step, width, undefined);
        return true;
    }
}

void scalar_spread_undefined(const ScalarStep *step, unsigned width, uint64_t *undefined)
{
    wide_set(undefined, 0, width);
    if (!spread_precisely(step, width, undefined))
        wide_set_low_mask(undefined, width, width);
}
