/* For AArch64 code with a `udf` before each instruction. From every one of those, unwinding must
 * reach `anchor`, and find there what that put in the preserved registers. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unwind.h>

enum { DWARF_D0 = 64, LEAST_STEPS = 100 };

volatile int one = 1;
static int steps;

_Noreturn void anchor(void);
extern const char after_anchor[];
__asm__(".text\nanchor:\n"
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29\n mov x\\n, #\\n\n.endr\n"
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n mov x0, #64+\\n\n fmov d\\n, x0\n.endr\n"
        ".cfi_startproc\n.cfi_undefined 30\n bl outermost\nafter_anchor:\n b finish\n.cfi_endproc");

void escape(void *pointer)
{
    (void)pointer;
}

int reached(void)
{
    return 0;
}

void finish(void)
{
    exit(steps < LEAST_STEPS);
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *matches)
{
    if (_Unwind_GetIP(context) != (uintptr_t)after_anchor)
        return _URC_NO_REASON;
    for (int n = 19; n <= 29; n++)
        *(int *)matches += _Unwind_GetGR(context, n) == (uintptr_t)n;
    for (int n = DWARF_D0 + 8; n <= DWARF_D0 + 15; n++)
        *(int *)matches += _Unwind_GetGR(context, n) == (uintptr_t)n;
    return _URC_END_OF_STACK;
}

static void step(int number, siginfo_t *info, void *interrupted)
{
    (void)number;
    int matches = 0;
    _Unwind_Backtrace(visit, &matches);
    if (matches != 19) {
        printf("%d registers are right at %p\n", matches, info->si_addr);
        exit(1);
    }
    steps++;
    ((ucontext_t *)interrupted)->uc_mcontext.pc += 4;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
    sigaction(SIGILL, &action, NULL);
    anchor();
}
