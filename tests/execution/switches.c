/* Dense, sparse, narrow and wide switches agree with a search, at and around every case. */
#include "check.h"

static volatile int taken;

#define CASE(value)          \
    case value:              \
        taken = __COUNTER__; \
        escape(NULL);        \
        return (uint64_t)(value)*3 + 1;
#define ITEM(value) value,

#define SWITCH_ON(name, Type, CASES)                                                            \
    NOINLINE uint64_t name(Type value)                                                          \
    {                                                                                           \
        switch (value) {                                                                        \
            CASES(CASE)                                                                         \
        default:                                                                                \
            return 0;                                                                           \
        }                                                                                       \
    }                                                                                           \
    static void check_##name(void)                                                              \
    {                                                                                           \
        static const Type cases[] = {CASES(ITEM)};                                              \
        for (size_t near = 0; near < COUNT_OF(cases) * COUNT_OF(steps); near++) {               \
            Type value = (Type)(cases[near / COUNT_OF(steps)] + steps[near % COUNT_OF(steps)]); \
            uint64_t expected = 0;                                                              \
            for (size_t index = 0; index < COUNT_OF(cases); index++)                            \
                expected += cases[index] == value ? (uint64_t)value * 3 + 1 : 0;                \
            CHECK(name(value) == expected);                                                     \
        }                                                                                       \
    }

static const uint64_t steps[] = {0, 1, -1, 2, 256, 1U << 31, 1ULL << 32, 1ULL << 63};

#define DENSE(DO) DO(-3) DO(-2) DO(-1) DO(0) DO(1) DO(3) DO(4) DO(5) DO(7) DO(8)
#define SPARSE(DO) DO(INT32_MIN) DO(-70000) DO(-1) DO(9) DO(4097) DO(0x12345678) DO(INT32_MAX)
#define CLUSTERS(DO) DENSE(DO) DO(1000) DO(1001) DO(1002) DO(1003) DO(1005) DO(1006) DO(99999)
#define BYTES(DO) DO(0) DO(1) DO(2) DO(126) DO(127) DO(128) DO(129) DO(130) DO(254) DO(255)
#define WIDE(DO) DENSE(DO) DO(INT64_MIN) DO(1LL << 32) DO(0x100000001) DO(INT64_MAX)

SWITCH_ON(dense, int32_t, DENSE)
SWITCH_ON(sparse, int32_t, SPARSE)
SWITCH_ON(clusters, int32_t, CLUSTERS)
SWITCH_ON(signed_bytes, int8_t, DENSE)
SWITCH_ON(bytes, uint8_t, BYTES)
SWITCH_ON(wide, int64_t, WIDE)

NOINLINE int interpret(const uint8_t *code)
{
    static const void *const operations[] = {&&stop, &&increment, &&triple};
    int value = 0;
    goto *operations[*code++];
increment:
    value++;
    goto *operations[*code++];
triple:
    value *= 3;
    goto *operations[*code++];
stop:
    return value;
}

int main(void)
{
    check_dense();
    check_sparse();
    check_clusters();
    check_signed_bytes();
    check_bytes();
    check_wide();
    static uint8_t code[] = {1, 1, 2, 1, 2, 2, 0};
    escape(code);
    CHECK(interpret(code) == 63);
    return 0;
}
