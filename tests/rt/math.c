/* The functions of libm whose results are exactly specified, correctly rounded. They are weak, so
 * that a test can bring its own. */
#include "libc.h"

#define WEAK __attribute__((weak))

enum { FRACTION_BITS = 52, LEAST_EXPONENT = -1074, GREATEST_EXPONENT = 971 };

/* A finite, non-zero magnitude: `significand`, which has 53 bits, times 2 to the `exponent`. */
typedef struct Unpacked {
    uint64_t significand;
    int exponent;
} Unpacked;

typedef union DoubleBits {
    double real;
    uint64_t bits;
} DoubleBits;

static Unpacked unpack(double value)
{
    uint64_t bits = (DoubleBits){.real = __builtin_fabs(value)}.bits;
    int biased = (int)(bits >> FRACTION_BITS);
    if (biased)
        return (Unpacked){bits - ((uint64_t)(biased - 1) << FRACTION_BITS),
                          LEAST_EXPONENT + biased - 1};
    int shift = __builtin_clzll(bits) - (63 - FRACTION_BITS);
    return (Unpacked){bits << shift, LEAST_EXPONENT - shift};
}

/* Rounds to nearest, ties to even. The significand is below 2^62. */
static double pack(uint64_t significand, int exponent, double sign)
{
    if (!significand)
        return __builtin_copysign(0, sign);
    int leading = __builtin_clzll(significand) - 2;
    significand <<= leading;
    exponent -= leading;
    int dropped = 61 - FRACTION_BITS;
    if (exponent + dropped < LEAST_EXPONENT)
        dropped = LEAST_EXPONENT - exponent;
    if (dropped > 63)
        return __builtin_copysign(0, sign);
    if (exponent + dropped > GREATEST_EXPONENT)
        return __builtin_copysign(__builtin_inf(), sign);

    uint64_t below_half = (UINT64_C(1) << (dropped - 1)) - 1;
    uint64_t rounded = (significand + below_half + (significand >> dropped & 1)) >> dropped;
    uint64_t bits = ((uint64_t)(exponent + dropped - LEAST_EXPONENT) << FRACTION_BITS) + rounded;
    return __builtin_copysign((DoubleBits){.bits = bits}.real, sign);
}

static bool is_ordinary(double value)
{
    return __builtin_isfinite(value) && value != 0;
}

double rt_divide(double dividend, double divisor)
{
    if (divisor == 0 || __builtin_isinf(divisor))
        return dividend * __builtin_copysign(divisor == 0 ? __builtin_inf() : 0, divisor);
    if (!is_ordinary(dividend) || !is_ordinary(divisor))
        return dividend * divisor;

    Unpacked top = unpack(dividend);
    Unpacked bottom = unpack(divisor);
    uint64_t quotient = 0;
    for (int bit = 0; bit < 58; bit++, top.significand <<= 1) {
        bool fits = top.significand >= bottom.significand;
        quotient = quotient << 1 | fits;
        top.significand -= fits ? bottom.significand : 0;
    }
    return pack(quotient | (top.significand != 0), top.exponent - bottom.exponent - 57,
                (dividend < 0) != (divisor < 0) ? -1 : 1);
}

WEAK double sqrt(double value)
{
    if (value < 0)
        return __builtin_nan("");
    if (!is_ordinary(value))
        return value;

    Unpacked square = unpack(value);
    int odd = square.exponent & 1;
    uint64_t digits = square.significand << (10 + odd);
    uint64_t root = 0;
    uint64_t rest = 0;
    for (int bit = 0; bit < 57; bit++, digits <<= 2) {
        rest = rest << 2 | digits >> 62;
        uint64_t trial = root << 2 | 1;
        root = root << 1 | (rest >= trial);
        rest -= rest >= trial ? trial : 0;
    }
    return pack(root | (rest != 0), (square.exponent - odd) / 2 - 30, 1);
}

WEAK double fmod(double dividend, double divisor)
{
    if (!__builtin_isfinite(dividend) || __builtin_isnan(divisor) || divisor == 0)
        return __builtin_nan("");
    if (__builtin_fabs(dividend) < __builtin_fabs(divisor))
        return dividend;

    Unpacked top = unpack(dividend);
    Unpacked bottom = unpack(divisor);
    for (;; top.exponent--, top.significand <<= 1) {
        if (top.significand >= bottom.significand)
            top.significand -= bottom.significand;
        if (top.exponent == bottom.exponent)
            return pack(top.significand, top.exponent, dividend);
    }
}

WEAK double ldexp(double value, int exponent)
{
    if (!is_ordinary(value))
        return value;
    if (exponent < -9999 || exponent > 9999)
        exponent = exponent < 0 ? -9999 : 9999;
    return pack(unpack(value).significand, unpack(value).exponent + exponent, value);
}

WEAK double rint(double value)
{
    double magnitude = __builtin_fabs(value);
    return magnitude < 0x1p52 ? __builtin_copysign(magnitude + 0x1p52 - 0x1p52, value) : value;
}

WEAK double floor(double value)
{
    return rint(value) > value ? rint(value) - 1 : rint(value);
}

WEAK double ceil(double value)
{
    return -floor(-value);
}

WEAK double trunc(double value)
{
    return __builtin_copysign(floor(__builtin_fabs(value)), value);
}

WEAK double round(double value)
{
    double whole = trunc(value);
    return __builtin_fabs(value - whole) >= 0.5 ? whole + __builtin_copysign(1, value) : whole;
}

WEAK double fmin(double left, double right)
{
    return left < right || __builtin_isnan(right) ? left : right;
}

WEAK double fmax(double left, double right)
{
    return left > right || __builtin_isnan(right) ? left : right;
}

/* A double has so many more bits than a float that rounding twice gives the same as once. */
#define THROUGH_DOUBLE(name, original, parameters, ...) \
    WEAK float name parameters                          \
    {                                                   \
        return (float)original(__VA_ARGS__);            \
    }

THROUGH_DOUBLE(sqrtf, sqrt, (float value), value)
THROUGH_DOUBLE(rintf, rint, (float value), value)
THROUGH_DOUBLE(floorf, floor, (float value), value)
THROUGH_DOUBLE(ceilf, ceil, (float value), value)
THROUGH_DOUBLE(truncf, trunc, (float value), value)
THROUGH_DOUBLE(roundf, round, (float value), value)
THROUGH_DOUBLE(ldexpf, ldexp, (float value, int exponent), value, exponent)
THROUGH_DOUBLE(fmodf, fmod, (float left, float right), left, right)
THROUGH_DOUBLE(fminf, fmin, (float left, float right), left, right)
THROUGH_DOUBLE(fmaxf, fmax, (float left, float right), left, right)

WEAK double nearbyint(double value) __attribute__((alias("rint")));
WEAK double roundeven(double value) __attribute__((alias("rint")));
WEAK float nearbyintf(float value) __attribute__((alias("rintf")));
WEAK float roundevenf(float value) __attribute__((alias("rintf")));
