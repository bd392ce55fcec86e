/* With no C library, this sets up the thread's block itself, and finds each model's variable. */
#include "hosted.h"

#define MODEL(name) __attribute__((tls_model(name)))

_Thread_local int general;
_Thread_local int initial MODEL("initial-exec");
_Thread_local int local MODEL("local-exec");

enum { COUNT = 3 };
static volatile int block[COUNT];

void *find(const uintptr_t *module_and_offset) __asm__("__tls_get_addr");
void *find(const uintptr_t *module_and_offset)
{
    return (char *)block + module_and_offset[1];
}

static NOINLINE void fill(void)
{
    general = 1;
    initial = 2;
    local = 4;
}

int main(void)
{
    __asm__ volatile("ugp = %0" : : "r"(block + COUNT) : "memory");
    fill();
    CHECK(block[0] + block[1] + block[2] == 7);
    __asm__ goto("jump %l0" : : : : done);
    return 1;
done:
    return 0;
}
