#include "runtime/ir/soft_float.h"

enum {
    /* Significands are aligned at these lengths: to leave room for a carry, and to divide by. */
    LONG_LENGTH = REAL_BITS - 2,
    SHORT_LENGTH = REAL_BITS / 2 - 8,
};

static const Real invalid = {.kind = REAL_NAN};

unsigned float_fraction_width(TypeRef type)
{
    enum { BRAIN = 7, HALF = 10, SINGLE = 23, DOUBLE = 52, QUADRUPLE = 112 };
    switch (type_lane(type)) {
    case TYPE_BF16:
        return BRAIN;
    case TYPE_F16:
        return HALF;
    case TYPE_F32:
        return SINGLE;
    case TYPE_F64:
        return DOUBLE;
    default:
        return QUADRUPLE;
    }
}

typedef struct Format {
    unsigned width;
    unsigned fraction_width;
    unsigned exponent_width;
    uint64_t special_exponent; /* as stored, of infinities and NaNs */
    int64_t least_exponent;    /* of a subnormal's last bit */
} Format;

static Format format_of(TypeRef type)
{
    Format format = {.width = type_width(type), .fraction_width = float_fraction_width(type)};
    format.exponent_width = format.width - format.fraction_width - 1;
    format.special_exponent = low_mask(format.exponent_width);
    format.least_exponent = 1 - (int64_t)(format.special_exponent / 2) - format.fraction_width;
    return format;
}

static Real special(RealKind kind, bool is_negative)
{
    return (Real){.kind = kind, .is_negative = is_negative};
}

static unsigned length_of(const Real *value)
{
    return wide_bit_length(value->significand, REAL_BITS);
}

/* A finite value whose significand may have become zero. */
static Real settled(Real value)
{
    return length_of(&value) ? value : special(REAL_ZERO, value.is_negative);
}

/* Bits that fall off the end leave the last bit set. */
static void set_exponent(Real *value, int64_t exponent)
{
    int64_t distance = exponent - value->exponent;
    value->exponent = exponent;
    if (distance <= 0) {
        wide_shift_left(value->significand, value->significand, (unsigned)-distance, REAL_BITS);
        return;
    }
    unsigned amount = (unsigned)MINIMUM(distance, REAL_BITS);
    bool is_inexact = wide_trailing_zeros(value->significand, REAL_BITS) < amount;
    wide_shift_right(value->significand, value->significand, amount, REAL_BITS);
    value->significand[0] |= is_inexact;
}

static void set_length(Real *value, unsigned length)
{
    set_exponent(value, value->exponent + length_of(value) - length);
}

static void round_to_exponent(Real *value, int64_t exponent, Rounding rounding)
{
    enum { STICKY = 1, HALF = 2, ODD = 4, EXTRA_BITS = 2 };
    set_exponent(value, exponent - EXTRA_BITS);
    uint64_t low = value->significand[0];
    bool is_inexact = low & (HALF | STICKY);
    const bool goes_up[] = {
        [ROUNDING_NEAREST_EVEN] = (low & HALF) && (low & (ODD | STICKY)),
        [ROUNDING_NEAREST_AWAY] = low & HALF,
        [ROUNDING_TO_ZERO] = false,
        [ROUNDING_UP] = is_inexact && !value->is_negative,
        [ROUNDING_DOWN] = is_inexact && value->is_negative,
    };
    wide_shift_right(value->significand, value->significand, EXTRA_BITS, REAL_BITS);
    wide_multiply_add_small(value->significand, 1, goes_up[rounding], REAL_BITS);
    value->exponent = exponent;
}

Real real_unpack(TypeRef type, const uint64_t *bits)
{
    Format format = format_of(type);
    Real value = special(REAL_FINITE, wide_is_negative(bits, format.width));
    uint64_t stored = 0;
    wide_extract(&stored, format.exponent_width, bits, format.width, format.fraction_width);
    wide_extract(value.significand, format.fraction_width, bits, format.width, 0);
    if (stored == format.special_exponent) {
        value.kind = length_of(&value) ? REAL_NAN : REAL_INFINITE;
        wide_shift_left(value.significand, value.significand, REAL_BITS - format.fraction_width,
                        REAL_BITS);
        return value;
    }
    value.exponent = format.least_exponent;
    if (stored) {
        bitset_add(value.significand, format.fraction_width);
        value.exponent += (int64_t)stored - 1;
    }
    return settled(value);
}

/* Rounds a finite value to the format's precision, and yields the exponent as it is stored. */
static uint64_t round_to_format(Real *value, const Format *format)
{
    unsigned precision = format->fraction_width + 1;
    int64_t exponent = value->exponent + length_of(value) - precision;
    round_to_exponent(value, MAXIMUM(exponent, format->least_exponent), ROUNDING_NEAREST_EVEN);
    if (length_of(value) > precision)
        set_length(value, precision);
    if (length_of(value) < precision)
        return 0;
    return (uint64_t)(value->exponent - format->least_exponent + 1);
}

void real_pack(Real value, TypeRef type, uint64_t *bits)
{
    Format format = format_of(type);
    uint64_t stored = value.kind == REAL_ZERO ? 0 : format.special_exponent;
    if (value.kind == REAL_FINITE)
        stored = round_to_format(&value, &format);
    wide_set(bits, 0, format.width);
    if (value.kind == REAL_NAN) {
        bitset_add(value.significand, REAL_BITS - 1);
        wide_extract(bits, format.fraction_width, value.significand, REAL_BITS,
                     REAL_BITS - format.fraction_width);
    } else if (stored < format.special_exponent) {
        wide_extract(bits, format.fraction_width, value.significand, REAL_BITS, 0);
    } else {
        stored = format.special_exponent;
    }
    wide_insert(bits, format.fraction_width, &stored, format.exponent_width);
    if (value.is_negative)
        bitset_add(bits, format.width - 1);
}

Real real_from_integer(const uint64_t *value, unsigned width, bool is_signed)
{
    Real result = special(REAL_FINITE, is_signed && wide_is_negative(value, width));
    uint64_t magnitude[WIDE_WORD_LIMIT];
    (result.is_negative ? wide_negate : wide_copy)(magnitude, value, width);
    unsigned dropped = MAXIMUM(wide_bit_length(magnitude, width), LONG_LENGTH) - LONG_LENGTH;
    wide_extract(result.significand, REAL_BITS, magnitude, width, dropped);
    result.significand[0] |= wide_trailing_zeros(magnitude, width) < dropped;
    result.exponent = dropped;
    return settled(result);
}

bool real_to_integer(Real value, Rounding rounding, bool is_signed, unsigned width,
                     uint64_t *result)
{
    value = real_round_to_integral(value, rounding);
    if (value.kind == REAL_ZERO || value.kind == REAL_NAN) {
        wide_set(result, 0, width);
        return value.kind == REAL_ZERO;
    }
    if (value.kind == REAL_FINITE && value.exponent + length_of(&value) <= width) {
        wide_resize(result, width, value.significand, REAL_BITS, false);
        wide_shift_left(result, result, (unsigned)value.exponent, width);
        if (value.is_negative)
            wide_negate(result, result, width);
        if (value.is_negative == (is_signed && wide_is_negative(result, width)))
            return true;
    }
    wide_set_limit(result, !value.is_negative, is_signed, width);
    return false;
}

static bool either_is(RealKind kind, const Real *left, const Real *right)
{
    return left->kind == kind || right->kind == kind;
}

static Real add_finite(Real left, Real right)
{
    set_length(&left, LONG_LENGTH);
    set_length(&right, LONG_LENGTH);
    int64_t exponent = MAXIMUM(left.exponent, right.exponent);
    set_exponent(&left, exponent);
    set_exponent(&right, exponent);
    if (left.is_negative == right.is_negative) {
        wide_add(left.significand, left.significand, right.significand, REAL_BITS);
        return left;
    }
    int order = wide_compare_unsigned(left.significand, right.significand, REAL_BITS);
    if (order == 0)
        return special(REAL_ZERO, false);
    Real *greater = order > 0 ? &left : &right;
    Real *lesser = order > 0 ? &right : &left;
    wide_subtract(greater->significand, greater->significand, lesser->significand, REAL_BITS);
    return *greater;
}

Real real_add(Real left, Real right)
{
    if (either_is(REAL_NAN, &left, &right))
        return left.kind == REAL_NAN ? left : right;
    if (left.kind != right.kind)
        return left.kind > right.kind ? left : right;
    if (left.kind == REAL_FINITE)
        return add_finite(left, right);
    if (left.is_negative == right.is_negative)
        return left;
    return left.kind == REAL_ZERO ? special(REAL_ZERO, false) : invalid;
}

Real real_multiply(Real left, Real right)
{
    if (either_is(REAL_NAN, &left, &right))
        return left.kind == REAL_NAN ? left : right;
    Real product = special(REAL_FINITE, left.is_negative != right.is_negative);
    if (either_is(REAL_INFINITE, &left, &right))
        return either_is(REAL_ZERO, &left, &right) ? invalid
                                                   : special(REAL_INFINITE, product.is_negative);
    wide_multiply(product.significand, left.significand, right.significand, REAL_BITS);
    product.exponent = left.exponent + right.exponent;
    return settled(product);
}

Real real_divide(Real left, Real right)
{
    if (either_is(REAL_NAN, &left, &right))
        return left.kind == REAL_NAN ? left : right;
    Real quotient = special(REAL_FINITE, left.is_negative != right.is_negative);
    if (left.kind != right.kind)
        return special(left.kind > right.kind ? REAL_INFINITE : REAL_ZERO, quotient.is_negative);
    if (left.kind != REAL_FINITE)
        return invalid;
    set_length(&left, LONG_LENGTH);
    set_length(&right, SHORT_LENGTH);
    wide_divide_unsigned(quotient.significand, left.significand, left.significand,
                         right.significand, REAL_BITS);
    quotient.significand[0] |= length_of(&left) != 0;
    quotient.exponent = left.exponent - right.exponent;
    return quotient;
}

Real real_remainder(Real left, Real right)
{
    if (either_is(REAL_NAN, &left, &right))
        return left.kind == REAL_NAN ? left : right;
    if (left.kind == REAL_INFINITE || right.kind == REAL_ZERO)
        return invalid;
    if (left.kind != right.kind)
        return left;
    set_length(&left, SHORT_LENGTH);
    set_length(&right, SHORT_LENGTH);
    if (left.exponent < right.exponent)
        return left;
    do {
        set_exponent(&left, MAXIMUM(left.exponent - SHORT_LENGTH, right.exponent));
        wide_divide_unsigned(NULL, left.significand, left.significand, right.significand,
                             REAL_BITS);
    } while (left.exponent > right.exponent);
    return settled(left);
}

/* Digit by digit, in base two. */
Real real_square_root(Real value)
{
    if (value.kind == REAL_NAN || value.kind == REAL_ZERO)
        return value;
    if (value.is_negative)
        return invalid;
    if (value.kind == REAL_INFINITE)
        return value;
    set_length(&value, LONG_LENGTH - 1);
    if (value.exponent % 2)
        set_length(&value, LONG_LENGTH);
    Real root = {.kind = REAL_FINITE, .exponent = value.exponent / 2};
    for (int bit = LONG_LENGTH - 2; bit >= 0; bit -= 2) {
        Real trial = root;
        bitset_add(trial.significand, (size_t)bit);
        wide_shift_right(root.significand, root.significand, 1, REAL_BITS);
        if (wide_compare_unsigned(value.significand, trial.significand, REAL_BITS) >= 0) {
            wide_subtract(value.significand, value.significand, trial.significand, REAL_BITS);
            bitset_add(root.significand, (size_t)bit);
        }
    }
    root.significand[0] |= length_of(&value) != 0;
    return root;
}

Real real_round_to_integral(Real value, Rounding rounding)
{
    if (value.kind != REAL_FINITE || value.exponent >= 0)
        return value;
    round_to_exponent(&value, 0, rounding);
    return settled(value);
}

int real_compare(Real left, Real right)
{
    right.is_negative = !right.is_negative;
    Real difference = real_add(left, right);
    /* Only equal infinities have no difference. */
    if (difference.kind == REAL_ZERO || difference.kind == REAL_NAN)
        return 0;
    return difference.is_negative ? -1 : 1;
}
