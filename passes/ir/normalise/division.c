/* Division by a constant as a multiply by its reciprocal (Granlund and Montgomery), and remainders
 * from quotients. Only powers of two are rewritten after legalisation, or in a pattern. */
#include "passes/ir/normalise/normaliser.h"

/* `ceil(2^(width + shift) / divisor)`, modulo `2^width`. */
typedef struct Reciprocal {
    uint64_t multiplier;
    unsigned shift;
    bool overflows; /* the multiplier needs one more bit, which is set */
} Reciprocal;

/* The least shift at which rounding up cannot change the quotient of a dividend that has `spare`
 * leading zeros. The divisor is no power of two, and its top bit is clear. */
static Reciprocal find_reciprocal(uint64_t divisor, unsigned width, unsigned spare)
{
    uint64_t quotient = low_mask(width) / divisor;
    uint64_t remainder = low_mask(width) % divisor + 1;
    Reciprocal reciprocal = {0};
    while (divisor - remainder - 1 > low_mask(reciprocal.shift + spare)) {
        reciprocal.overflows = quotient >> (width - 1);
        quotient = quotient * 2 + (remainder * 2 >= divisor);
        remainder = remainder * 2 % divisor;
        reciprocal.shift++;
    }
    reciprocal.multiplier = (quotient + 1) & low_mask(width);
    return reciprocal;
}

/* Modulo 2^64, by Newton's iteration, which doubles the correct bits each time. */
static uint64_t inverse_of_odd(uint64_t odd)
{
    uint64_t inverse = odd;
    while (inverse * odd != 1)
        inverse *= 2 - inverse * odd;
    return inverse;
}

static bool has_wide_multiply(const Normaliser *normaliser, TypeRef type)
{
    TypeRef wide = type_resized(type, 2 * type_width(type));
    /* A vector unit that multiplies at all has a widening multiply, if not a wide one. */
    return type_is_word(wide) && is_covered(normaliser, OP_MUL, type_is_vector(type) ? type : wide);
}

/* The high half of the product, shifted right. */
static ValueRef multiply_high(Normaliser *normaliser, bool is_signed, ValueRef value,
                              uint64_t multiplier, unsigned shift)
{
    TypeRef type = type_of(normaliser, value);
    unsigned width = type_width(type);
    Opcode high = is_signed ? OP_SMUL_HIGH : OP_UMUL_HIGH;
    Opcode right_shift = is_signed ? OP_ASHR : OP_LSHR;
    /* Without lanes twice as wide, the unsigned high half is best had from the signed one. */
    bool has_high = is_covered(normaliser, high, type) ||
                    (type_is_vector(type) && is_covered(normaliser, OP_SMUL_HIGH, type));
    if (has_high || !has_wide_multiply(normaliser, type))
        return make_with_constant(normaliser, right_shift,
                                  make_with_constant(normaliser, high, value, multiplier), shift);
    ValueRef wide = make_resize(normaliser, is_signed ? OP_SEXT : OP_ZEXT, value,
                                type_resized(type, 2 * width));
    ValueRef product =
        make_with_constant(normaliser, OP_MUL, wide,
                           is_signed ? (uint64_t)sign_extend(multiplier, width) : multiplier);
    return make_resize(normaliser, OP_ZEXT,
                       make_with_constant(normaliser, right_shift, product, width + shift), type);
}

static ValueRef divide_unsigned(Normaliser *normaliser, ValueRef dividend, uint64_t divisor)
{
    unsigned width = type_width(type_of(normaliser, dividend));
    unsigned spare = leading_zeros(possible_bits(normaliser, dividend)) - (WORD_BITS - width);
    Reciprocal reciprocal = find_reciprocal(divisor, width, spare);
    unsigned even = trailing_zeros(divisor);
    if (reciprocal.overflows && even) {
        dividend = make_with_constant(normaliser, OP_LSHR, dividend, even);
        reciprocal = find_reciprocal(divisor >> even, width, even);
    }
    if (!reciprocal.overflows)
        return multiply_high(normaliser, false, dividend, reciprocal.multiplier, reciprocal.shift);
    /* Adds the dividend, for the missing bit, and halves, without overflowing. */
    ValueRef high = multiply_high(normaliser, false, dividend, reciprocal.multiplier, 0);
    ValueRef gap = make_binary(normaliser, OP_SUB, dividend, high);
    ValueRef mean =
        make_binary(normaliser, OP_ADD, high, make_with_constant(normaliser, OP_LSHR, gap, 1));
    return make_with_constant(normaliser, OP_LSHR, mean, reciprocal.shift - 1);
}

static ValueRef divide_signed(Normaliser *normaliser, ValueRef dividend, uint64_t magnitude)
{
    TypeRef type = type_of(normaliser, dividend);
    unsigned width = type_width(type);
    if (is_power_of_two(magnitude)) {
        unsigned shift = trailing_zeros(magnitude);
        ValueRef sign = make_with_constant(normaliser, OP_ASHR, dividend, width - 1);
        ValueRef bias = make_with_constant(normaliser, OP_LSHR, sign, width - shift);
        return make_with_constant(normaliser, OP_ASHR,
                                  make_binary(normaliser, OP_ADD, dividend, bias), shift);
    }
    Reciprocal reciprocal =
        find_reciprocal(magnitude, width, facts_of(normaliser, dividend).sign_bits);
    bool is_taken_as_negative = reciprocal.multiplier & type_sign_bit(type);
    ValueRef floor = multiply_high(normaliser, true, dividend, reciprocal.multiplier,
                                   is_taken_as_negative ? 0 : reciprocal.shift);
    if (is_taken_as_negative)
        floor =
            make_with_constant(normaliser, OP_ASHR,
                               make_binary(normaliser, OP_ADD, floor, dividend), reciprocal.shift);
    return make_binary(normaliser, OP_ADD, floor,
                       make_with_constant(normaliser, OP_LSHR, dividend, width - 1));
}

static ValueRef divide_exactly(Normaliser *normaliser, const View *root, bool is_signed)
{
    unsigned even = trailing_zeros(root->constant);
    uint64_t odd = is_signed
                       ? (uint64_t)(sign_extend(root->constant, type_width(root->type)) >> even)
                       : root->constant >> even;
    ValueRef shifted =
        make_with_constant(normaliser, is_signed ? OP_ASHR : OP_LSHR, root->left, even);
    return make_with_constant(normaliser, OP_MUL, shifted, inverse_of_odd(odd));
}

static bool wants_small_code(const Normaliser *normaliser)
{
    const Function *function = normaliser->function;
    return function->symbol &&
           (symbol_at(function->module, function->symbol)->signature.function.flags &
            ATTRIBUTE_OPTSIZE);
}

/* The narrowest legal integer that holds the type, or the type itself if there is none. */
static TypeRef working_type(const Normaliser *normaliser, TypeRef type)
{
    if (type_is_vector(type))
        return type_resized(type,
                            1U << MAXIMUM(WORD_BITS - leading_zeros(type_width(type) - 1), 3U));
    for (unsigned width = type_width(TYPE_I8); width <= WORD_BITS; width *= 2)
        if (width >= type_width(type) &&
            target_holds(normaliser->options.subtarget, type_integer(width)))
            return type_integer(width);
    return type;
}

static bool prefers_multiply(const Normaliser *normaliser, Opcode division, TypeRef type)
{
    TypeRef address_type = layout_address_type(&normaliser->function->module->layout);
    if (type_is_vector(type))
        return true;
    if (!is_covered(normaliser, division, type))
        return is_covered(normaliser, OP_MUL, address_type) &&
               (!wants_small_code(normaliser) || type_width(type) <= type_width(address_type));
    bool is_signed = division == OP_SDIV;
    return !wants_small_code(normaliser) &&
           (is_covered(normaliser, is_signed ? OP_SMUL_HIGH : OP_UMUL_HIGH, type) ||
            is_covered(normaliser, is_signed ? OP_SMUL_WIDE : OP_UMUL_WIDE, type) ||
            has_wide_multiply(normaliser, type));
}

/* The quotient of the root's operands with no division, or NO_VALUE if dividing is better. */
static ValueRef expand_quotient(Normaliser *normaliser, const View *root, bool is_signed)
{
    TypeRef type = working_type(normaliser, root->type);
    bool has_top_bit = root->constant & type_sign_bit(root->type);
    if (!is_signed && has_top_bit)
        return make_resize(normaliser, OP_ZEXT,
                           make_binary(normaliser, OP_UGE, root->left, root->right), root->type);
    uint64_t magnitude = has_top_bit ? -root->constant & type_mask(root->type) : root->constant;
    if (!is_power_of_two(magnitude) &&
        !prefers_multiply(normaliser, is_signed ? OP_SDIV : OP_UDIV, type))
        return NO_VALUE;
    ValueRef dividend = make_resize(normaliser, is_signed ? OP_SEXT : OP_ZEXT, root->left, type);
    ValueRef quotient = is_signed ? divide_signed(normaliser, dividend, magnitude)
                                  : divide_unsigned(normaliser, dividend, magnitude);
    quotient = make_resize(normaliser, OP_ZEXT, quotient, root->type);
    return has_top_bit ? make_negation(normaliser, quotient) : quotient;
}

static bool is_really_unsigned(const Normaliser *normaliser, const View *root)
{
    return root->has_constant && is_non_negative(normaliser, root->right) &&
           is_non_negative(normaliser, root->left);
}

ValueRef simplify_division(Normaliser *normaliser, const View *root)
{
    bool is_signed = root->op == OP_SDIV;
    if (!root->constant)
        return NO_VALUE;
    if (root->constant == 1)
        return root->left;
    if (!is_signed && is_power_of_two(root->constant))
        return become_with_constant(normaliser, root, OP_LSHR, root->left,
                                    trailing_zeros(root->constant));
    if (!is_before_legalisation(normaliser))
        return NO_VALUE;
    if (root->node->flags & FLAG_EXACT)
        return divide_exactly(normaliser, root, is_signed);
    if (is_signed && root->constant == type_mask(root->type))
        return make_negation(normaliser, root->left);
    if (is_signed && is_really_unsigned(normaliser, root))
        return become_binary(normaliser, root, OP_UDIV, root->left, root->right);
    return expand_quotient(normaliser, root, is_signed);
}

ValueRef simplify_remainder(Normaliser *normaliser, const View *root)
{
    bool is_signed = root->op == OP_SREM;
    Opcode division = is_signed ? OP_SDIV : OP_UDIV;
    if (root->constant == 1 || (is_signed && root->constant == type_mask(root->type)))
        return make_integer(normaliser, root->type, 0);
    if (!is_signed && is_power_of_two(root->constant))
        return become_with_constant(normaliser, root, OP_AND, root->left, root->constant - 1);
    if (!is_before_legalisation(normaliser))
        return NO_VALUE;
    if (is_signed && is_really_unsigned(normaliser, root))
        return become_binary(normaliser, root, OP_UREM, root->left, root->right);

    ValueRef quotient = root->constant ? expand_quotient(normaliser, root, is_signed) : NO_VALUE;
    bool needs_quotient = !is_covered(normaliser, root->op, root->type) &&
                          is_covered(normaliser, division, root->type);
    if (!quotient && (needs_quotient || find_binary(normaliser, division, root->left, root->right)))
        quotient = make_binary(normaliser, division, root->left, root->right);
    if (!quotient)
        return NO_VALUE;
    return become_binary(normaliser, root, OP_SUB, root->left,
                         make_binary(normaliser, OP_MUL, quotient, root->right));
}
