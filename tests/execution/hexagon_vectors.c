/* targets: hexagon
 * Vectors in core registers and in HVX agree with the same arithmetic done lane by lane. */
#include "check.h"

enum { ROOM = 512 };

static _Alignas(128) uint8_t first[ROOM], second[ROOM], found[ROOM];
static uint64_t state = 1;

static NOINLINE void scramble(void)
{
    for (volatile int i = 0; i < ROOM; i++) {
        first[i] = (uint8_t)next_operand(&state);
        second[i] = i & 8 ? first[i] : (uint8_t)next_operand(&state);
        found[i] = 0x55;
    }
}

#define VECTOR(Lane, lanes) Lane __attribute__((vector_size(sizeof(Lane) * (lanes))))
#define LANE(Lane, bytes, i) ((volatile Lane *)(bytes))[i]

/* `whole` is in terms of the vectors a and b, and `each` of their lanes. */
#define AGREES(Lane, Result, lanes, whole, each)                    \
    do {                                                            \
        {                                                           \
            VECTOR(Lane, lanes) a = *(VECTOR(Lane, lanes) *)first;  \
            VECTOR(Lane, lanes) b = *(VECTOR(Lane, lanes) *)second; \
            (void)b;                                                \
            *(VECTOR(Result, lanes) *)found = (whole);              \
        }                                                           \
        for (int i = 0; i < (lanes); i++) {                         \
            Lane a = LANE(Lane, first, i);                          \
            Lane b = LANE(Lane, second, i);                         \
            (void)a, (void)b;                                       \
            CHECK(LANE(Result, found, i) == (Result)(each));        \
        }                                                           \
    } while (0)

#define SAME(Lane, lanes, expression) AGREES(Lane, Lane, lanes, expression, expression)
#define AS(Lane, lanes, vector) __builtin_convertvector(vector, VECTOR(Lane, lanes))

#define ARITHMETIC(Lane, lanes)                                                          \
    NOINLINE void arithmetic_##Lane##_##lanes(int n)                                     \
    {                                                                                    \
        const Lane last = 8 * sizeof(Lane) - 1;                                          \
        SAME(Lane, lanes, a + b);                                                        \
        SAME(Lane, lanes, (a - b) ^ 77);                                                 \
        SAME(Lane, lanes, (a * b));                                                      \
        SAME(Lane, lanes, a * 11);                                                       \
        SAME(Lane, lanes, (a << 3) | (b >> 5));                                          \
        SAME(Lane, lanes, a >> (Lane)n);                                                 \
        SAME(Lane, lanes, a >> (b & last));                                              \
        SAME(Lane, lanes, a << (b & last));                                              \
        AGREES(Lane, Lane, lanes, (a < b) & (a != 0), -(a < b && a != 0));               \
        AGREES(Lane, Lane, lanes, a >= b, -(a >= b));                                    \
        AGREES(Lane, Lane, lanes, __builtin_elementwise_max(a, b), a > b ? a : b);       \
        AGREES(Lane, Lane, lanes, (a[n] = b[1], a), i == n ? LANE(Lane, second, 1) : a); \
        AGREES(Lane, Lane, lanes, (a[1] = b[n], a), i == 1 ? LANE(Lane, second, n) : a); \
    }

#define WIDTHS(Lane, Wide, lanes)                                                              \
    NOINLINE void widths_##Lane##_##lanes(void)                                                \
    {                                                                                          \
        AGREES(Lane, Wide, lanes, AS(Wide, lanes, a), a);                                      \
        AGREES(Lane, Wide, lanes, AS(Wide, lanes, a) - AS(Wide, lanes, b), a - b);             \
        AGREES(Lane, Wide, lanes, AS(Wide, lanes, a) * AS(Wide, lanes, b), (Wide)a * (Wide)b); \
        AGREES(Lane, Wide, lanes, AS(Wide, lanes, a > b) & 64, a > b ? 64 : 0);                \
        AGREES(Wide, Lane, lanes, AS(Lane, lanes, a), a);                                      \
        AGREES(Wide, Lane, lanes, AS(Lane, lanes, a > b), -(a > b));                           \
    }

#define EACH_SIGN(TEST, width, lanes) TEST(int##width##_t, lanes) TEST(uint##width##_t, lanes)
#define EACH_SIGN_WIDER(TEST, width, wide, lanes) \
    TEST(int##width##_t, int##wide##_t, lanes) TEST(uint##width##_t, uint##wide##_t, lanes)

#ifdef __HVX__
#define EACH_TYPE(TEST) EACH_SIGN(TEST, 8, 128) EACH_SIGN(TEST, 16, 64) EACH_SIGN(TEST, 32, 32)
#define EACH_WIDENING(TEST) EACH_SIGN_WIDER(TEST, 8, 16, 128) EACH_SIGN_WIDER(TEST, 16, 32, 64)
#else
#define EACH_TYPE(TEST)   \
    EACH_SIGN(TEST, 8, 4) \
    EACH_SIGN(TEST, 8, 8) EACH_SIGN(TEST, 16, 2) EACH_SIGN(TEST, 16, 4) EACH_SIGN(TEST, 32, 2)
#define EACH_WIDENING(TEST)         \
    EACH_SIGN_WIDER(TEST, 8, 16, 4) \
    EACH_SIGN_WIDER(TEST, 8, 16, 8) \
    EACH_SIGN_WIDER(TEST, 16, 32, 2) EACH_SIGN_WIDER(TEST, 16, 32, 4)
#endif

EACH_TYPE(ARITHMETIC)
EACH_WIDENING(WIDTHS)

#define RUN_ARITHMETIC(Lane, lanes) arithmetic_##Lane##_##lanes(HIDDEN(int, 1));
#define RUN_WIDTHS(Lane, Wide, lanes) widths_##Lane##_##lanes();

int main(void)
{
    for (int round = 0; round < 4; round++) {
        scramble();
        EACH_TYPE(RUN_ARITHMETIC)
        EACH_WIDENING(RUN_WIDTHS)
    }
    return 0;
}
