/* An operation with a constant gives what it gives with the same value in a register. */
#include "check.h"

#define SAME(Type, op, constant) CHECK((Type)(x op(Type)(constant)) == (Type)(x op hidden))

#define WITH(Type, constant)                                                     \
    {                                                                            \
        Type hidden = HIDDEN(Type, (Type)(constant));                            \
        SAME(Type, /, constant);                                                 \
        SAME(Type, %, constant);                                                 \
        SAME(Type, &, constant);                                                 \
        SAME(Type, |, constant);                                                 \
        SAME(Type, ^, constant);                                                 \
        SAME(Type, <, constant);                                                 \
        SAME(Type, >, constant);                                                 \
        SAME(Type, ==, constant);                                                \
        CHECK((Type)((uint64_t)x + (constant)) == (Type)((uint64_t)x + hidden)); \
        CHECK((Type)((uint64_t)x * (constant)) == (Type)((uint64_t)x * hidden)); \
    }

#define TESTS_OF(Type)                  \
    NOINLINE void check_##Type(Type x)  \
    {                                   \
        WITH(Type, 3);                  \
        WITH(Type, 7);                  \
        WITH(Type, 10);                 \
        WITH(Type, 64);                 \
        WITH(Type, -8);                 \
        WITH(Type, -5);                 \
        WITH(Type, 4097);               \
        WITH(Type, 0xf000000f);         \
        WITH(Type, 0x7ffffffe);         \
        WITH(Type, 0x5555555555555555); \
        WITH(Type, 0x123456789abcdef1); \
    }

TESTS_OF(int8_t)
TESTS_OF(uint16_t)
TESTS_OF(int32_t)
TESTS_OF(uint32_t)
TESTS_OF(int64_t)
TESTS_OF(uint64_t)

static void check_all(uint64_t value)
{
    check_int8_t((int8_t)value);
    check_uint16_t((uint16_t)value);
    check_int32_t((int32_t)value);
    check_uint32_t((uint32_t)value);
    check_int64_t((int64_t)value);
    check_uint64_t(value);
}

int main(void)
{
    uint64_t state = HIDDEN(uint64_t, 2);
    for (int bit = 0; bit < 64; bit++) {
        check_all(UINT64_C(1) << bit);
        check_all((UINT64_C(1) << bit) - 1);
        check_all(next_operand(&state));
    }
    return 0;
}
