/* volatile, computed goto, setjmp, over-aligned locals, long double and musttail. */
#include "hosted.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

static sigjmp_buf saved;

static void leave_handler(int number)
{
    siglongjmp(saved, number);
}

/* The load is made though nothing uses it, and the stores before it have happened. */
static void test_volatile(void)
{
    volatile int *locked = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    volatile int progress = 0;
    CHECK(signal(SIGSEGV, leave_handler) != SIG_ERR);
    if (!sigsetjmp(saved, 1)) {
        progress = 1;
        (void)*locked;
        progress = 2;
    }
    CHECK(progress == 1 && signal(SIGSEGV, SIG_DFL) != SIG_ERR);
}

static NOINLINE int interpret(const unsigned char *code)
{
    static void *const labels[] = {&&increment, &&twice, &&stop};
    static const int distances[] = {0, (int)(&&twice - &&increment), (int)(&&stop - &&increment)};
    int value = 0;
    goto *labels[*code++];
increment:
    value++;
    goto *(&&increment + distances[*code++]);
twice:
    value *= 2;
    goto *labels[*code++];
stop:
    return value;
}

static NOINLINE int aligned_locals(int count)
{
    _Alignas(256) volatile char page[3] = {1, 2, 3};
    volatile char varying[count];
    varying[count - 1] = 4;
    CHECK(HIDDEN(uintptr_t, (uintptr_t)page) % 256 == 0);
    return page[2] + varying[count - 1];
}

static NOINLINE long double sum(int count, ...)
{
    va_list list;
    va_start(list, count);
    long double total = 0;
    while (count--)
        total += va_arg(list, long double);
    va_end(list);
    return total;
}

static void test_long_double(void)
{
    char text[32];
    long double x = strtold("2.25", NULL);
    CHECK(snprintf(text, sizeof text, "%.3Lf", sum(9, x, x, x, x, x, x, x, -x, sqrtl(x))) > 0);
    CHECK(strcmp(text, "15.000") == 0 && (int)(x * x) == 5 && fmodl(x, 1) == 0.25L);
    CHECK(1 + HIDDEN(long double, __LDBL_EPSILON__) > 1 && floorl(-x) == -3 && (float)x == 2.25F);
}

typedef long Step(long, long, long, long, long, long, long, long, long, long);
static Step *volatile next_step;

static long step(long left, long b, long c, long d, long e, long f, long g, long h, long i, long j)
{
    if (!left)
        return i - j;
    __attribute__((musttail)) return next_step(left - 1, c, b, e, d, g, f, h, j + 1, i);
}

/* In position-independent code, clang makes this a table of distances. */
static NOINLINE const char *name_of(int number)
{
    switch (number) {
    case 0:
        return "none";
    case 1:
        return "one";
    case 2:
        return "two";
    case 3:
        return "three";
    default:
        return "many";
    }
}

int main(void)
{
    test_volatile();
    CHECK(interpret(HIDDEN(const unsigned char *, (const unsigned char *)"\0\1\0\0\1\2")) == 8);
    CHECK(aligned_locals(HIDDEN(int, 13)) == 7);
    test_long_double();
    CHECK(name_of(HIDDEN(int, 3))[1] == 'h' && name_of(HIDDEN(int, 1))[0] == 'o');
    next_step = step;
    CHECK(step(1000001, 0, 0, 0, 0, 0, 0, 0, 5, 9) == 5);
    return 0;
}
