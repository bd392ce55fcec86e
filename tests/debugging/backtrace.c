/* Prints where each caller's call instruction ends. */
#include <execinfo.h>
#include <stdint.h>
#include <stdio.h>

volatile int one = 1;
int outermost(void);

void escape(void *pointer)
{
    (void)pointer;
}

int reached(void)
{
    void *callers[32];
    int count = backtrace(callers, 32);
    for (int i = 1; i < count; i++)
        printf("%#lx\n", (unsigned long)((uintptr_t)callers[i] & ~(uintptr_t)1) - 1);
    return 0;
}

int main(void)
{
    outermost();
    return 0;
}
