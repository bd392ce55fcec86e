/* Counting, reordering, overflow tests and bit fields agree with their definitions. */
#include "check.h"

static unsigned bit(uint64_t value, unsigned index)
{
    return HIDDEN(unsigned, value >> index & 1);
}

#define TESTS_OF(width, suffix)                                                                  \
    NOINLINE void check_bits_##width(uint##width##_t value, unsigned amount)                     \
    {                                                                                            \
        int ones = 0;                                                                            \
        int lowest = -1;                                                                         \
        int highest = -1;                                                                        \
        for (int index = 0; index < (width); index++) {                                          \
            unsigned set = bit(value, index);                                                    \
            ones += (int)set;                                                                    \
            lowest = set && lowest < 0 ? index : lowest;                                         \
            highest = set ? index : highest;                                                     \
            CHECK(bit(__builtin_bitreverse##width(value), (width)-1 - index) == set);            \
            CHECK(bit(__builtin_bswap##width(value), index ^ ((width)-8)) == set);               \
            CHECK(bit(__builtin_rotateleft##width(value, amount), (index + amount) % (width)) == \
                  set);                                                                          \
        }                                                                                        \
        CHECK(__builtin_popcount##suffix(value) == ones);                                        \
        CHECK(!value || __builtin_ctz##suffix(value) == lowest);                                 \
        CHECK(!value || __builtin_clz##suffix(value) == (width)-1 - highest);                    \
    }

TESTS_OF(32, )
TESTS_OF(64, ll)

#define CHECK_OVERFLOW(Type, name, op)                                            \
    {                                                                             \
        Type result = 0;                                                          \
        uint64_t exact = HIDDEN(uint64_t, (Type)a) op(Type) b;                    \
        bool overflows = __builtin_##name##_overflow((Type)a, (Type)b, &result);  \
        CHECK(result == (Type)exact && overflows == ((uint64_t)result != exact)); \
    }

#define CHECK_OVERFLOWS(Type) \
    CHECK_OVERFLOW(Type, add, +) CHECK_OVERFLOW(Type, sub, -) CHECK_OVERFLOW(Type, mul, *)

NOINLINE void check_overflows(uint64_t a, uint64_t b)
{
    CHECK_OVERFLOWS(int8_t)
    CHECK_OVERFLOWS(uint16_t)
    CHECK_OVERFLOWS(int32_t)
    CHECK_OVERFLOWS(uint32_t)
    uint64_t product = 0;
    CHECK(__builtin_mul_overflow(a, b, &product) == (b && a > HIDDEN(uint64_t, UINT64_MAX / b)));
}

typedef struct __attribute__((packed)) Fields {
    uint64_t low : 3;
    int64_t middle : 37;
    uint64_t high : 13;
} Fields;

NOINLINE void check_fields(uint64_t a, uint64_t b)
{
    Fields fields = {.low = a, .high = a};
    escape(&fields);
    fields.middle = (int64_t)b;
    escape(&fields);
    CHECK(fields.low == (a & 7) && fields.high == (a & 0x1fff));
    CHECK(fields.middle == HIDDEN(int64_t, (int64_t)(b << 27)) >> 27);
}

int main(void)
{
    uint64_t state = HIDDEN(uint64_t, 3);
    for (unsigned round = 0; round < 300; round++) {
        uint64_t a = next_operand(&state);
        uint64_t b = next_operand(&state);
        check_bits_32((uint32_t)a, round);
        check_bits_64(a, round);
        check_overflows(a, b);
        check_fields(a, b);
    }
    return 0;
}
