/* Branches and literals still reach when much code lies between them and their targets. */
#include "check.h"

#ifdef __hexagon__
#define GAP(bytes) __asm__ volatile("jump 1f\n.space " #bytes "\n1:")
#elif defined(__riscv)
#define GAP(bytes) __asm__ volatile("jump 1f, t0\n.space " #bytes "\n1:" : : : "t0")
#else
#define GAP(bytes) __asm__ volatile("b 1f\n.space " #bytes "\n1:")
#endif

static volatile int steps;

NOINLINE int skip_forward(int bits)
{
    if (bits & 4) {
        GAP(40000);
        steps++;
    }
    if (bits == 1) {
        GAP(1100000);
        steps += 10;
    }
    return steps;
}

NOINLINE int loop_back(int count)
{
    int sum = 0;
#pragma clang loop unroll(disable)
    do {
        GAP(1100000);
        sum += steps;
    } while (--count > 0);
    return sum;
}

#define SCALE(factor)       \
    real = real * (factor); \
    GAP(400);

/* There is no gap in this code for a pool to fill. */
NOINLINE double scale(double real)
{
    SCALE(1.0009765625)
    SCALE(3.0009765625)
    SCALE(1.0009765625)
    SCALE(5.0009765625)
    GAP(1100000);
    SCALE(1.0009765625)
    return real;
}

int main(void)
{
    CHECK(skip_forward(0) == 0 && skip_forward(4) == 1 && skip_forward(1) == 11);
    CHECK(loop_back(3) == 33);
    CHECK(scale(1.0) == 1.0009765625 * 3.0009765625 * 1.0009765625 * 5.0009765625 * 1.0009765625);
    return 0;
}
