/* Dynamic allocations stay clear of locals, of each other and of outgoing arguments. */
#include "check.h"

NOINLINE int sum_of_ten(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j)
{
    return a + b + c + d + e + f + g + h + i + j;
}

NOINLINE bool is_filled(const char *bytes, int size, int byte)
{
    while (size--)
        if (bytes[size] != byte)
            return false;
    return true;
}

NOINLINE void survives_calls(int size)
{
    volatile int local = size;
    char *first = memset(__builtin_alloca(size), 1, size);
    CHECK(sum_of_ten(size, 2, 3, 4, 5, 6, 7, 8, size, size) == 35 + 3 * size);
    char *second = memset(__builtin_alloca(size + 3), 2, size + 3);
    CHECK(sum_of_ten(size, 2, 3, 4, 5, 6, 7, 8, -1, -1) == 33 + size);
    CHECK(is_filled(first, size, 1) && is_filled(second, size + 3, 2) && local == size);
    CHECK(HIDDEN(uintptr_t, (uintptr_t)second) % 8 == 0);
}

/* Overflows the stack unless each round gives its array back. */
NOINLINE int is_released(int rounds, int size)
{
    int total = 0;
    while (rounds--) {
        int numbers[size];
        numbers[0] = 1;
        numbers[size - 1] = 2;
        escape(numbers);
        total += numbers[0] + numbers[size - 1];
    }
    return total;
}

NOINLINE int with_alignment(int size, int b, int c, int d, int e, int f, int g, int h, int last)
{
    _Alignas(128) int fixed[2] = {last, b + c + d + e + f + g + h};
    char *dynamic = memset(__builtin_alloca_with_align(size, 256 * 8), 3, size);
    escape(fixed);
    CHECK(HIDDEN(uintptr_t, (uintptr_t)fixed) % 128 == 0);
    CHECK(HIDDEN(uintptr_t, (uintptr_t)dynamic) % 256 == 0 && is_filled(dynamic, size, 3));
    return fixed[0] + fixed[1] + last;
}

int main(void)
{
    for (int size = HIDDEN(int, 1); size < 100000; size = size * 3 + 2)
        survives_calls(size);
    CHECK(is_released(HIDDEN(int, 5000), HIDDEN(int, 10001)) == 15000);
    CHECK(with_alignment(HIDDEN(int, 77), 1, 1, 1, 1, 1, 1, 1, HIDDEN(int, 20)) == 47);
    return 0;
}
