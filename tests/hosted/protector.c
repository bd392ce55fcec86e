/* flags: -fstack-protector-strong
 * An overflow of each kind of local is caught before the function leaves, and spoils no scalar. */
#include "hosted.h"

#include <setjmp.h>

static jmp_buf caught;
static volatile int *watched;

void on_smash(void) __asm__("__stack_chk_fail");
void on_smash(void)
{
    longjmp(caught, 1);
}

extern uintptr_t guard __asm__("__stack_chk_guard");

/* Writes from `start` through the first copy of the guard, which must be near. */
static NOINLINE void fill(volatile void *start, bool overflows)
{
    enum { NEAR = 512 };
    volatile char *bytes = start;
    size_t length = 1;
    for (; overflows && memcmp((char *)bytes + length, &guard, sizeof guard) != 0; length++)
        CHECK(length < NEAR);
    for (size_t i = 0; i < length + overflows * sizeof guard; i++)
        bytes[i] = 'x';
    CHECK(!watched || *watched == 7);
    watched = NULL;
}

static NOINLINE int array(bool overflows)
{
    volatile int scalar = 7;
    char bytes[2];
    watched = &scalar;
    fill(bytes, overflows);
    return bytes[0];
}

static NOINLINE int exposed(bool overflows)
{
    int scalar = 0;
    fill(&scalar, overflows);
    return scalar & 0xff;
}

static NOINLINE int aligned_in_dynamic_frame(bool overflows)
{
    _Alignas(64) char bytes[24];
    fill(__builtin_alloca(HIDDEN(int, 9)), false);
    fill(bytes, overflows);
    return bytes[0];
}

static NOINLINE int in_dynamic_frame(bool overflows)
{
    volatile int scalar = 7;
    char bytes[40];
    fill(__builtin_alloca(HIDDEN(int, 9)), false);
    watched = &scalar;
    fill(bytes, overflows);
    return bytes[0];
}

NOINLINE int letter(bool overflows)
{
    CHECK(!overflows);
    return 'x';
}

static NOINLINE int leaves_by_jump(bool overflows)
{
    struct {
        int before;
        short inner[3];
    } record;
    fill(record.inner, overflows);
    __attribute__((musttail)) return letter(overflows);
}

/* So that no earlier frame's copy of the guard is taken for the real one. */
static NOINLINE __attribute__((no_stack_protector)) void clear_stack(void)
{
    volatile char bytes[1024];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = 0;
}

static void try_both_ways(int (*function)(bool))
{
    volatile bool has_passed = false;
    if (!setjmp(caught)) {
        has_passed = function(false) == 'x';
        clear_stack();
        function(true);
        CHECK(false);
    }
    CHECK(has_passed);
}

int main(void)
{
    try_both_ways(array);
    try_both_ways(exposed);
    try_both_ways(aligned_in_dynamic_frame);
    try_both_ways(in_dynamic_frame);
    try_both_ways(leaves_by_jump);
    return 0;
}
