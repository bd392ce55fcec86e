/* Inline assembly as systems code writes it: system calls, labels, named registers, file scope. */
#include "hosted.h"

#include <sys/syscall.h>
#include <unistd.h>

#ifdef __aarch64__
#define WORD "w"
#define NUMBER_REGISTER "x8"
#define RESULT_REGISTER "x0"
#define SAVED_REGISTER "x20"
#define BRANCH_IF_EQUAL "b.eq"
#else
#define WORD ""
#define NUMBER_REGISTER "r7"
#define RESULT_REGISTER "r0"
#define SAVED_REGISTER "r8"
#define BRANCH_IF_EQUAL "beq"
#endif

__asm__(".pushsection .data\n.p2align 2\nfrom_file_scope: .4byte 77\n.popsection");
extern __attribute__((visibility("hidden"))) int from_file_scope;

register uintptr_t stack_pointer __asm__("sp");

static long system_call(long wanted)
{
    register long number __asm__(NUMBER_REGISTER) = wanted;
    register long result __asm__(RESULT_REGISTER);
    __asm__ volatile("svc #0" : "=r"(result) : "r"(number) : "memory");
    return result;
}

static NOINLINE void move_in_memory(int *to, const int *from)
{
    int word;
    __asm__("ldr %" WORD "1, %2\nstr %" WORD "1, %0\nmov " SAVED_REGISTER ", #0"
            : "=m"(*to), "=&r"(word)
            : "m"(*from)
            : SAVED_REGISTER);
}

static NOINLINE int classify(int x)
{
    int doubled;
    __asm__ goto("add %" WORD "0, %" WORD "1, %" WORD "1\n"
                 "cmp %" WORD "1, #1\n" BRANCH_IF_EQUAL " %l[one]\n"
                 "cmp %" WORD "1, #2\n" BRANCH_IF_EQUAL " %l[two]"
                 : "=&r"(doubled)
                 : "r"(x)
                 : "cc"
                 : one, two);
    return doubled;
one:
    return -1;
two:
    __asm__ goto("b %l0" : : : : last);
    return 0;
last:
    return -2;
}

#if defined(__aarch64__) && defined(__GCC_ASM_FLAG_OUTPUTS__)
static NOINLINE int compare(long a, long b)
{
    int is_less;
    int is_equal;
    __asm__("cmp %2, %3" : "=@cclt"(is_less), "=@cceq"(is_equal) : "r"(a), "r"(b));
    return is_less + 2 * is_equal;
}

static void test_own_constraints(void)
{
    CHECK(compare(-1, 0) == 1 && compare(5, 5) == 2 && compare(6, 5) == 0);
}
#elif defined(__aarch64__)
static void test_own_constraints(void)
{
    puts("this clang has no flag outputs");
}
#else
static NOINLINE uint64_t swap_pair(uint64_t *cell, uint64_t value)
{
    uint64_t old;
    __asm__("ldrd %0, %H0, [%2]\nstrd %1, %H1, [%2]"
            : "=&r"(old), "+r"(value)
            : "r"(cell)
            : "r1", "memory");
    return old;
}

static void test_own_constraints(void)
{
    uint64_t cell = 0x100000002;
    CHECK(swap_pair(&cell, HIDDEN(uint64_t, 0x300000004)) == 0x100000002 && cell == 0x300000004);
}
#endif

int main(void)
{
    test_own_constraints();
    int copy = 0;
    move_in_memory(&copy, &from_file_scope);
    CHECK(copy == 77 && system_call(SYS_getpid) == getpid());
    CHECK(HIDDEN(uintptr_t, (uintptr_t)&copy) - stack_pointer < 256);
    CHECK(classify(1) == -1 && classify(2) == -2 && classify(21) == 42);
    return 0;
}
