/* Floating-point arithmetic, comparison and conversion give IEEE 754's results. */
#include "check.h"

#define TESTS_OF(Type, suffix)                                                                    \
    NOINLINE unsigned compare_##Type(Type a, Type b)                                              \
    {                                                                                             \
        return (a == b) | (a != b) << 1 | (a < b) << 2 | (a <= b) << 3 | (a > b) << 4 |           \
               (a >= b) << 5 | __builtin_isunordered(a, b) << 6 |                                 \
               __builtin_islessgreater(a, b) << 7 | !(a < b) << 8 | !(a >= b) << 9;               \
    }                                                                                             \
    static void check_##Type(void)                                                                \
    {                                                                                             \
        Type one = HIDDEN(Type, 1);                                                               \
        Type three = HIDDEN(Type, 3);                                                             \
        Type zero = HIDDEN(Type, 0);                                                              \
        Type half = HIDDEN(Type, -2.5);                                                           \
        CHECK(one / three == (Type)1 / 3 && (one / three) * three == 1);                          \
        CHECK(one + half == (Type)-1.5 && one - half == (Type)3.5 && -half * three == 7.5F);      \
        CHECK(__builtin_isinf(one / zero) && __builtin_isnan(zero / zero));                       \
        CHECK(__builtin_signbit(-zero) && !__builtin_signbit(zero - zero));                       \
        CHECK(compare_##Type(one, three) == 0x28e && compare_##Type(three, one) == 0x1b2);        \
        CHECK(compare_##Type(zero, -zero) == 0x129 && compare_##Type(one, zero / zero) == 0x342); \
        CHECK(__builtin_fabs##suffix(half) == 2.5F && __builtin_copysign##suffix(3, half) == -3); \
        CHECK(__builtin_sqrt##suffix(three) == (Type)1.7320508075688772935);                      \
        CHECK(__builtin_floor##suffix(half) == -3 && __builtin_ceil##suffix(half) == -2);         \
        CHECK(__builtin_round##suffix(half) == -3 && __builtin_rint##suffix(half) == -2);         \
        CHECK(__builtin_trunc##suffix(half) == -2 && __builtin_fmod##suffix(half, one) == -0.5F); \
        CHECK(__builtin_fmin##suffix(zero / zero, one) == 1);                                     \
        CHECK(__builtin_fmax##suffix(half, one) == 1);                                            \
        CHECK((int)half == -2 && (int64_t)(half * 0x1p40F) == -(5LL << 39));                      \
        CHECK((uint32_t)(three * 0x1p30F) == 3U << 30 && (uint8_t)(three * 80) == 240);           \
        CHECK((uint64_t)(three * 0x1p62F) == 3ULL << 62);                                         \
        CHECK((Type)HIDDEN(int8_t, -7) == -7 && (Type)HIDDEN(int64_t, INT64_MIN) == -0x1p63F);    \
        CHECK((Type)HIDDEN(uint32_t, UINT32_MAX) == (Type)UINT32_MAX);                            \
        CHECK((Type)HIDDEN(uint64_t, 0x8000008000000401) == (Type)0x8000008000000401);            \
    }

TESTS_OF(float, f)
TESTS_OF(double, )

int main(void)
{
    check_float();
    check_double();
    CHECK((float)HIDDEN(double, 0.1) == 0.1F && (double)HIDDEN(float, 0.1F) != 0.1);
    CHECK(HIDDEN(double, 0x1p-1022) / HIDDEN(double, 3) == 0x1p-1022 / 3);
    CHECK(HIDDEN(float, 0x1p-126F) * HIDDEN(float, 0.25F) == 0x1p-128F);
    /* Fused, this would be 2 to the -54. */
    double near_one = HIDDEN(double, 1 + 0x1p-27);
    CHECK(near_one * near_one - (1 + 0x1p-26) == 0);
    return 0;
}
