/* Sums of halfword products, and counted loops, against the same done through volatile memory. */
#include "check.h"

enum { LENGTH = 12 };
static _Alignas(8) int16_t first[LENGTH] = {-32768, -32768, 32767, -1, 0, 1234,
                                            -32768, 32767,  5,     -7, 3, 9};
static _Alignas(8) int16_t second[LENGTH] = {-32768, -32768, -32768, 32767, 77, -3,
                                             32767,  32767,  -9,     2,     8,  1};

/* A case is a sum of the products P(i, j), with `a` and `b` as plain or as volatile pointers. */
#define P(T, i, j) ((T)(a[i] * b[j]))
#define SUMS(X, T)                                                     \
    X(T, straight, P(T, 0, 0) + P(T, 1, 1) + c)                        \
    X(T, exchanged, P(T, 0, 1) + P(T, 1, 0))                           \
    X(T, difference, c + P(T, 0, 0) - P(T, 1, 1))                      \
    X(T, reversed_difference, P(T, 1, 1) - P(T, 0, 0))                 \
    X(T, exchanged_difference, P(T, 1, 0) - P(T, 0, 1) + c)            \
    X(T, both_subtracted, c - P(T, 0, 0) - P(T, 1, 1))                 \
    X(T, squares, (T)(a[0] * a[0]) + (T)(a[1] * a[1]) + (T)b[0])       \
    X(T, leftover, P(T, 0, 0) + P(T, 1, 1) + P(T, 2, 2) + (T)a[1] + c) \
    X(T, used_twice, (P(T, 0, 0) + P(T, 1, 1)) ^ P(T, 1, 1))

#define DEFINE(T, name, sum)                                                                \
    NOINLINE T name##_##T(const int16_t *a, const int16_t *b, T c)                          \
    {                                                                                       \
        return (sum) ^ c;                                                                   \
    }                                                                                       \
    NOINLINE T aligned_##name##_##T(T c)                                                    \
    {                                                                                       \
        const int16_t *a = first;                                                           \
        const int16_t *b = second;                                                          \
        return (sum) ^ c;                                                                   \
    }                                                                                       \
    NOINLINE T slow_##name##_##T(const volatile int16_t *a, const volatile int16_t *b, T c) \
    {                                                                                       \
        return (sum) ^ c;                                                                   \
    }
SUMS(DEFINE, uint32_t)
SUMS(DEFINE, uint64_t)

#define COMPARE(T, name, sum)                                                                     \
    CHECK(name##_##T(first + i, second + i, -5) == slow_##name##_##T(first + i, second + i, -5)); \
    CHECK(aligned_##name##_##T(i) == slow_##name##_##T(first, second, i));

NOINLINE uint32_t stores_between(const int16_t *a, const int16_t *b, int16_t *other)
{
    uint32_t low = (uint32_t)(a[0] * b[0]);
    *other = 3;
    return low + (uint32_t)(a[1] * b[1]);
}

NOINLINE int32_t word_by_half(int32_t word, int16_t half)
{
    return (int32_t)((int64_t)word * half >> 16);
}

NOINLINE int32_t word_by_top_half(int32_t word, int32_t halves)
{
    return (int32_t)((int64_t)word * (halves >> 16) >> 16);
}

NOINLINE int64_t energy(const int16_t *a, int count)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * a[i];
    return sum;
}

#define COUNT_ROUNDS(name, T, loop)      \
    NOINLINE unsigned name(T from, T to) \
    {                                    \
        volatile unsigned rounds = 0;    \
        T i = from;                      \
        loop;                            \
        return rounds;                   \
    }
COUNT_ROUNDS(while_less, int, for (; i < to; i += 2) rounds++)
COUNT_ROUNDS(until_reached, int, do rounds++; while ((i += 4) < to))
COUNT_ROUNDS(while_below, unsigned, for (; i < to; i++) rounds++)
COUNT_ROUNDS(downwards, unsigned, for (; i != to; i--) rounds++)

int main(void)
{
    for (int i = 0; i + 3 <= LENGTH; i++) {
        SUMS(COMPARE, uint32_t)
        SUMS(COMPARE, uint64_t)
    }
    int64_t sum = 0;
    for (int count = 0; count < LENGTH; count++) {
        CHECK(energy(first, count) == sum);
        sum += first[count] * first[count];
    }
    CHECK(word_by_half(INT32_MIN, -32768) == 1 << 30 && word_by_half(-3, 7) == -1);
    CHECK(word_by_top_half(1 << 20, -0x2ffff) == -48);
    CHECK(stores_between(first + 8, second + 8, first + 9) == (uint32_t)(5 * -9 + 3 * 2));

    CHECK(while_less(-3, 4) == 4 && while_less(4, -3) == 0 && while_less(0, 1) == 1);
    CHECK(until_reached(0, 9) == 3 && until_reached(9, -9) == 1 && until_reached(0, 4) == 1);
    CHECK(while_below(0x7ffffffe, 0x80000001) == 3 && while_below(0x80000000, 1) == 0);
    CHECK(downwards(1, -2U) == 3 && downwards(5, 5) == 0);
    return 0;
}
