/* More values than any target has registers stay right around loops, calls and rotations. */
#include "check.h"

enum { COUNT = 36, ROUNDS = 50 };

#define SIX(DO, row) DO(row, 0) DO(row, 1) DO(row, 2) DO(row, 3) DO(row, 4) DO(row, 5)
#define ALL(DO) SIX(DO, 0) SIX(DO, 1) SIX(DO, 2) SIX(DO, 3) SIX(DO, 4) SIX(DO, 5)

#define DECLARE(row, column) __typeof__(carried) value_##row##column = start[(row)*6 + (column)];
#define ROTATE(row, column)                                             \
    {                                                                   \
        __typeof__(carried) old = value_##row##column;                  \
        value_##row##column = (column) % 2 ? carried : carried + (row); \
        carried = old;                                                  \
    }
#define COMPARE(row, column) CHECK(value_##row##column == expected[(row)*6 + (column)]);

#define TESTS_OF(Type)                                                         \
    NOINLINE void in_variables_##Type(const Type *start, const Type *expected) \
    {                                                                          \
        Type carried = 1;                                                      \
        ALL(DECLARE)                                                           \
        for (int round = HIDDEN(int, 0); round < ROUNDS; round++) {            \
            ALL(ROTATE)                                                        \
            if (round % 7 == 3)                                                \
                escape(start);                                                 \
        }                                                                      \
        ALL(COMPARE)                                                           \
    }                                                                          \
    static void check_##Type(Type scale)                                       \
    {                                                                          \
        Type start[COUNT];                                                     \
        Type expected[COUNT];                                                  \
        Type carried = 1;                                                      \
        for (int index = 0; index < COUNT; index++)                            \
            start[index] = expected[index] = (Type)index * scale;              \
        for (int step = HIDDEN(int, 0); step < ROUNDS * COUNT; step++) {       \
            int row = step % COUNT / 6;                                        \
            Type old = expected[step % COUNT];                                 \
            expected[step % COUNT] = step % 2 ? carried : carried + (Type)row; \
            carried = old;                                                     \
        }                                                                      \
        in_variables_##Type(start, expected);                                  \
    }

TESTS_OF(uint32_t)
TESTS_OF(uint64_t)
TESTS_OF(float)
TESTS_OF(double)

int main(void)
{
    check_uint32_t(0x9e3779b9);
    check_uint64_t(0x9e3779b97f4a7c15);
    check_float(1.25F);
    check_double(0.1);
    return 0;
}
