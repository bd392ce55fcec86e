/* Each atomic operation, at each width, yields the old value, leaves the new one, and spares its
 * neighbours. */
#include "hosted.h"

#define STEP(builtin, order, operand, result)                  \
    CHECK(__atomic_##builtin(cell, operand, order) == before); \
    before = result;                                           \
    CHECK(*cell == before)

#define DEFINE_TEST(name, Type, Signed)                                                            \
    static NOINLINE void exercise_##name(Type *cell, Type before, Type x)                          \
    {                                                                                              \
        __atomic_store_n(cell, before, __ATOMIC_SEQ_CST);                                          \
        STEP(fetch_add, __ATOMIC_RELAXED, x, before + x);                                          \
        STEP(fetch_xor, __ATOMIC_ACQUIRE, x, before ^ x);                                          \
        STEP(fetch_sub, __ATOMIC_RELEASE, x, before - x);                                          \
        STEP(fetch_nand, __ATOMIC_ACQ_REL, x, ~(before & x));                                      \
        STEP(fetch_and, __ATOMIC_SEQ_CST, x, before &x);                                           \
        STEP(fetch_or, __ATOMIC_SEQ_CST, x >> 3, before | x >> 3);                                 \
        STEP(fetch_min, __ATOMIC_RELAXED, x, before < x ? before : x);                             \
        STEP(fetch_max, __ATOMIC_SEQ_CST, x, before > x ? before : x);                             \
        STEP(exchange_n, __ATOMIC_ACQ_REL, ~x, ~x);                                                \
        CHECK(__atomic_fetch_max((Signed *)cell, (Signed)x, __ATOMIC_ACQUIRE) == (Signed)before);  \
        CHECK(__atomic_fetch_min((Signed *)cell, -1, __ATOMIC_RELEASE) ==                          \
              ((Signed)x < 0 ? (Signed)before : (Signed)x));                                       \
        CHECK(__atomic_load_n(cell, __ATOMIC_RELAXED) == (Type)-1);                                \
        Type guess = (Type)-1 >> 1;                                                                \
        CHECK(                                                                                     \
            !__atomic_compare_exchange_n(cell, &guess, x, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)); \
        CHECK(guess == (Type)-1 && *cell == guess);                                                \
        CHECK(                                                                                     \
            __atomic_compare_exchange_n(cell, &guess, x, 0, __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE));  \
        CHECK(__atomic_load_n(cell, __ATOMIC_ACQUIRE) == x);                                       \
        __atomic_thread_fence(__ATOMIC_ACQUIRE);                                                   \
        __atomic_store_n(cell, 0, __ATOMIC_RELAXED);                                               \
        __atomic_thread_fence(__ATOMIC_SEQ_CST);                                                   \
    }                                                                                              \
    static void test_##name(void)                                                                  \
    {                                                                                              \
        static Type cells[6];                                                                      \
        const Type pattern = (Type)-1 / 255 * 0x9d;                                                \
        for (int i = 1; i < 5; i++) {                                                              \
            cells[i - 1] = cells[i + 1] = pattern;                                                 \
            exercise_##name(&cells[i], pattern *i, HIDDEN(Type, pattern >> (i & 1)) + i);          \
            CHECK(cells[i - 1] == pattern && cells[i] == 0 && cells[i + 1] == pattern);            \
        }                                                                                          \
    }

DEFINE_TEST(byte, uint8_t, int8_t)
DEFINE_TEST(half, uint16_t, int16_t)
DEFINE_TEST(word, uint32_t, int32_t)
DEFINE_TEST(double_word, uint64_t, int64_t)
#ifdef __SIZEOF_INT128__
DEFINE_TEST(quad_word, unsigned __int128, __int128)
#endif

float single = 1;
double wide = 2;
int *pointer;

int main(void)
{
    test_byte();
    test_half();
    test_word();
    test_double_word();
#ifdef __SIZEOF_INT128__
    test_quad_word();
#endif
    CHECK(__atomic_fetch_add(&single, 0.5F, __ATOMIC_SEQ_CST) == 1 && single == 1.5F);
    CHECK(__atomic_fetch_sub(&wide, 0.25, __ATOMIC_RELAXED) == 2 && wide == 1.75);
    int local = 0;
    CHECK(!__atomic_exchange_n(&pointer, &local, __ATOMIC_SEQ_CST));
    CHECK(__sync_bool_compare_and_swap(&pointer, &local, 0) && !pointer);
    return 0;
}
