/* A shared library whose symbols the program uses and overrides. */
#include "hosted.h"

int counter = 5;
int table[4] = {10, 20, 30, 40};
int started;
__attribute__((visibility("hidden"))) int unexported = 1;

__attribute__((weak)) int replaceable(void)
{
    return 0;
}

NOINLINE __attribute__((visibility("protected"))) int irreplaceable(void)
{
    return unexported;
}

int library_answer(void)
{
    return replaceable() + irreplaceable() + unexported;
}

int library_counter(void)
{
    return counter;
}

void *library_puts(void)
{
    return (void *)puts;
}

static int two(void)
{
    return 2;
}

static int (*choose(void))(void)
{
    return two;
}
int library_chosen(void) __attribute__((ifunc("choose")));

__attribute__((constructor)) static void start(void)
{
    started = 1;
}
