/* Locals keep their values in frames of any size and alignment, as do arguments above them. */
#include "check.h"

#define FRAME_OF(size)                                                                             \
    NOINLINE int64_t frame_##size(int a, int b, int c, int d, int e, int f, int g, int h,          \
                                  int on_stack, int64_t wide_on_stack)                             \
    {                                                                                              \
        volatile int16_t before = (int16_t)a;                                                      \
        volatile double real = b;                                                                  \
        uint8_t bytes[size];                                                                       \
        volatile int64_t after = wide_on_stack;                                                    \
        memset(bytes, c, sizeof bytes);                                                            \
        bytes[(size)-1] = (uint8_t)d;                                                              \
        escape(bytes);                                                                             \
        return before + (int)real + bytes[0] + bytes[(size)-1] + e + f + g + h + on_stack + after; \
    }

FRAME_OF(3)
FRAME_OF(250)
FRAME_OF(1021)
FRAME_OF(4097)
FRAME_OF(16390)
FRAME_OF(70001)
FRAME_OF(1200007)

#define CHECK_FRAME(size) \
    CHECK(frame_##size(HIDDEN(int, 1), 2, 3, 4, 5, 6, 7, 8, 9, 1LL << 40) == (1LL << 40) + 45)

NOINLINE bool is_aligned(const void *address, uintptr_t alignment)
{
    return HIDDEN(uintptr_t, (uintptr_t)address) % alignment == 0;
}

NOINLINE int over_aligned(int depth, int b, int c, int d, int e, int f, int g, int h, int on_stack)
{
    _Alignas(64) int line[3] = {depth, b, on_stack};
    _Alignas(4096) char page[5] = {(char)c};
    CHECK(is_aligned(line, 64) && is_aligned(page, 4096));
    int inner = depth ? over_aligned(depth - 1, b, c, d, e, f, g, h, on_stack + 1) : 0;
    escape(line);
    escape(page);
    return inner + line[0] + line[2] + page[0] + on_stack;
}

NOINLINE int deep(int depth)
{
    volatile int local = depth;
    return depth ? deep(depth - 1) + local % 3 : 0;
}

int main(void)
{
    CHECK_FRAME(3);
    CHECK_FRAME(250);
    CHECK_FRAME(1021);
    CHECK_FRAME(4097);
    CHECK_FRAME(16390);
    CHECK_FRAME(70001);
    CHECK_FRAME(1200007);
    CHECK(over_aligned(HIDDEN(int, 2), 0, 5, 0, 0, 0, 0, 0, 100) == 3 + 15 + 2 * 303);
    CHECK(deep(HIDDEN(int, 3000)) == 3000);
    return 0;
}
