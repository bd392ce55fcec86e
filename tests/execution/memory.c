/* Copies and fills of constant size, and unaligned accesses, touch exactly their own bytes. */
#include "check.h"

enum { SIZE = 320 };

static _Alignas(16) uint8_t bytes[SIZE];

NOINLINE void reset(void)
{
    for (int index = 0; index < SIZE; index++)
        ((volatile uint8_t *)bytes)[index] = (uint8_t)(index * 7);
}

/* A negative `from` is a fill with its negation. */
NOINLINE bool was_copied(int to, int from, int size)
{
    for (int index = 0; index < SIZE; index++) {
        int expected = index * 7;
        if (index >= to && index < to + size)
            expected = from < 0 ? -from : (index - to + from) * 7;
        if (bytes[index] != (uint8_t)expected)
            return false;
    }
    reset();
    return true;
}

#define WITH_SIZE(size)                              \
    __builtin_memcpy(bytes + to, bytes + 160, size); \
    CHECK(was_copied(to, 160, size));                \
    __builtin_memcpy(bytes + 8, bytes + 176, size);  \
    CHECK(was_copied(8, 176, size));                 \
    __builtin_memmove(bytes + to, bytes + 4, size);  \
    CHECK(was_copied(to, 4, size));                  \
    __builtin_memset(bytes + to, 200 + to, size);    \
    CHECK(was_copied(to, -200 - to, size));          \
    __builtin_memset(bytes + 16, 0xab, size);        \
    CHECK(was_copied(16, -0xab, size))

typedef struct __attribute__((packed, may_alias)) Unaligned {
    int16_t half;
    uint32_t word;
    uint64_t wide;
    double real;
} Unaligned;

NOINLINE void copy_fields(volatile Unaligned *to, const volatile Unaligned *from)
{
    to->half = from->half;
    to->word = from->word;
    to->wide = from->wide;
    to->real = from->real * HIDDEN(double, 1);
}

int main(void)
{
    reset();
    for (int to = HIDDEN(int, 0); to < 9; to++) {
        WITH_SIZE(1);
        WITH_SIZE(3);
        WITH_SIZE(8);
        WITH_SIZE(15);
        WITH_SIZE(22);
        WITH_SIZE(64);
        WITH_SIZE(131);
        copy_fields((Unaligned *)(bytes + to), (Unaligned *)(bytes + 101));
        CHECK(was_copied(to, 101, sizeof(Unaligned)));
    }
    return 0;
}
