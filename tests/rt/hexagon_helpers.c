/* Debian has no libgcc for Hexagon. This is always compiled for V67, which adds and multiplies
 * doubles and divides floats without help. */
#include "libc.h"

#ifdef __hexagon__
#define ALIAS(name, original) __typeof__(original) name __attribute__((alias(#original)))

static uint64_t divide(uint64_t dividend, uint64_t divisor)
{
    if (dividend < divisor || !divisor)
        return 0;
    uint64_t quotient = 0;
    for (int shift = __builtin_clzll(divisor) - __builtin_clzll(dividend); shift >= 0; shift--) {
        if (dividend >> shift >= divisor) {
            dividend -= divisor << shift;
            quotient |= UINT64_C(1) << shift;
        }
    }
    return quotient;
}

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static uint64_t divide_signed(int64_t dividend, int64_t divisor)
{
    uint64_t quotient = divide(magnitude(dividend), magnitude(divisor));
    return (dividend < 0) != (divisor < 0) ? -quotient : quotient;
}

/* Each also gets the name that other targets use. */
#define BINARY(Type, name, result)               \
    Type __hexagon_##name(Type left, Type right) \
    {                                            \
        return (Type)(result);                   \
    }                                            \
    ALIAS(__##name, __hexagon_##name)

BINARY(uint32_t, udivsi3, divide(left, right));
BINARY(uint64_t, udivdi3, divide(left, right));
BINARY(uint32_t, umodsi3, left - (divide(left, right) * right));
BINARY(uint64_t, umoddi3, left - (divide(left, right) * right));
BINARY(int32_t, divsi3, divide_signed(left, right));
BINARY(int64_t, divdi3, divide_signed(left, right));
BINARY(int32_t, modsi3, left - (divide_signed(left, right) * right));
BINARY(int64_t, moddi3, left - (divide_signed(left, right) * right));
BINARY(double, adddf3, left + right);
BINARY(double, subdf3, left - right);
BINARY(double, muldf3, (left) * (right));
BINARY(float, divsf3, left / right);

double rt_divide(double dividend, double divisor);
double sqrt(double value);

BINARY(double, divdf3, rt_divide(left, right));

double __hexagon_sqrtdf2(double value)
{
    return sqrt(value);
}

float __hexagon_sqrtf(float value)
{
    return (float)sqrt(value);
}

void *__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void *to, const void *from, size_t size)
{
    return memcpy(to, from, size);
}
#endif
