/* Linkage, visibility, aliases, ifuncs, sections, comdats and constructors, across a library. */
#include "hosted.h"

#include <dlfcn.h>
#include <unistd.h>

extern int counter, table[4], started;
int library_answer(void);
int library_counter(void);
int library_chosen(void);
void *library_puts(void);

/* Takes the place of the library's own. */
int replaceable(void)
{
    return 40;
}

extern int absent_variable __attribute__((weak));
int absent_function(void) __attribute__((weak));
int tentative __attribute__((common));
int folded __attribute__((selectany)) = 8;

int original(int x)
{
    return x + 1;
}
int other_name(int x) __attribute__((alias("original")));
int weak_name(int x) __attribute__((weak, alias("original")));
extern int other_tentative __attribute__((alias("folded")));

static int (*choose(void))(int)
{
    return original;
}
int chosen(int x) __attribute__((ifunc("choose")));
int (*const chosen_pointer)(int) = chosen;

static const int first_entry __attribute__((used, section("entries"))) = 3;
static const int second_entry __attribute__((used, section("entries"))) = 4;
extern const int entries_start[] __asm__("__start_entries");
extern const int entries_end[] __asm__("__stop_entries");

static NOINLINE __attribute__((section("own_code"))) int placed(int x)
{
    return x * 3;
}
extern const char code_start[] __asm__("__start_own_code");

static volatile int order;

__attribute__((constructor(200))) static void second(void)
{
    order = order * 10 + 2;
}

__attribute__((constructor(101))) static void first(void)
{
    order = order * 10 + 1;
}

__attribute__((destructor)) static void last(void)
{
    _exit(order != 123);
}

int main(void)
{
    counter += 2;
    CHECK(library_counter() == 7 && table[HIDDEN(int, 2)] == 30 && table[3] == 40 && started);
    CHECK(library_answer() == 42 && library_chosen() == 2 && library_puts() == (void *)puts);
    void *program = dlopen(NULL, RTLD_NOW);
    CHECK(dlsym(program, "library_answer") && !dlsym(program, "unexported"));
    CHECK(!&absent_variable && !absent_function && !tentative && other_tentative == 8);
    CHECK(other_name(1) == 2 && weak_name(2) == 3 && HIDDEN(void *, weak_name) == (void *)original);
    CHECK(chosen(5) == 6 && HIDDEN(__typeof__(&chosen), chosen_pointer)(6) == 7);
    const int *entries = HIDDEN(const int *, entries_start);
    CHECK(entries_end - entries == 2 && entries[0] + entries[1] == 7);
    CHECK(placed(order) == 36 && HIDDEN(uintptr_t, (uintptr_t)placed) - (uintptr_t)code_start < 2);
    order = order * 10 + 3;
    return 1; /* the destructor has the last word */
}
