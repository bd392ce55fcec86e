/* Values that were set before setjmp, and not changed since, are intact after longjmp. */
#include "check.h"

static jmp_buf saved;
static volatile int numbers[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

NOINLINE void jump_from(int depth, int value)
{
    if (depth)
        jump_from(depth - 1, value);
    if (value)
        longjmp(saved, value);
    escape(&depth);
}

#define SIXTEEN(DO) \
    DO(0)           \
    DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)
#define LOAD_EARLY(index) int early_##index = numbers[index];
#define LOAD_LATE(index) int late_##index = numbers[index] * 100;
#define ADD_EARLY(index) +early_##index
#define ADD_LATE(index) +late_##index

/* The early values look dead once setjmp has returned 0, which must not free their spill slots. */
NOINLINE int keeps_spilled_values(void)
{
    SIXTEEN(LOAD_EARLY)
    if (setjmp(saved))
        return 0 SIXTEEN(ADD_EARLY);
    SIXTEEN(LOAD_LATE)
    jump_from(3, 1);
    return 0 SIXTEEN(ADD_LATE);
}

NOINLINE int returns_many_times(double scale, int size)
{
    char dynamic[size];
    volatile int returns = 0;
    dynamic[size - 1] = 7;
    escape(dynamic);
    if (setjmp(saved) < 5)
        jump_from(2, ++returns);
    return (int)(returns * scale) + dynamic[size - 1];
}

int main(void)
{
    CHECK(keeps_spilled_values() == 136);
    CHECK(returns_many_times(HIDDEN(double, 2), HIDDEN(int, 33)) == 17);
    return 0;
}
