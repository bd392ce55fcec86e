/* A32 and Thumb functions of one module call each other in every way. targets: arm
 */
#include "check.h"

#ifdef __ARM_ARCH_ISA_ARM
#define FIRST NOINLINE __attribute__((target("arm")))
#else
#define FIRST NOINLINE
#endif
#define SECOND NOINLINE __attribute__((target("thumb")))

static FIRST int first_leaf(int value)
{
    return value + 0x3fc00;
}

static SECOND int second_leaf(int value)
{
    return value ^ 0x12001200;
}

FIRST int first_calls(int value)
{
    return second_leaf(second_leaf(value) + 1);
}

SECOND int second_calls(int value)
{
    return first_leaf(first_leaf(value) + 1);
}

FIRST int first_applies(int (*function)(int), int value)
{
    return function(function(value));
}

SECOND int second_applies(int (*function)(int), int value)
{
    return function(function(value));
}

typedef int (*Function)(int);
static const volatile Function table[] = {first_leaf, second_leaf};

int main(void)
{
    int five = HIDDEN(int, 5);
    CHECK(first_calls(five) == 6);
    CHECK(second_calls(five) == 6 + 2 * 0x3fc00);
    CHECK(first_applies(HIDDEN(Function, second_leaf), five) == 5);
    CHECK(second_applies(HIDDEN(Function, first_leaf), five) == 5 + 2 * 0x3fc00);
    CHECK(table[0] == first_leaf && table[1] == second_leaf);
    return 0;
}
