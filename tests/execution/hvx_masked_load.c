/* targets: hexagon
 * A masked load touches no page that holds none of its lanes, at either end of what is mapped. */
#include "libc.h"

#if __has_builtin(__builtin_masked_load)
enum { LANES = 32, PAGE = 65536, PAGE_WORDS = PAGE / 4, SYS_MUNMAP = 215 };
typedef unsigned Words __attribute__((ext_vector_type(LANES)));
typedef _Bool Mask __attribute__((ext_vector_type(LANES)));

static _Alignas(PAGE) unsigned pages[3 * PAGE_WORDS];

/* The sum of `count` words, from word `first` of those at `words`. */
__attribute__((noinline)) static unsigned sum(unsigned *words, unsigned first, unsigned count)
{
    Words places;
    for (unsigned i = 0; i < LANES; i++)
        places[i] = i - first;
    Mask wanted = __builtin_convertvector(places < count, Mask);
    return __builtin_reduce_add(__builtin_masked_load(wanted, words, (Words)0));
}

int main(void)
{
    unsigned *start = pages + PAGE_WORDS;
    unsigned *end = start + PAGE_WORDS;
    for (int i = 0; i < LANES; i++) {
        start[i] = 3;
        end[-1 - i] = 5;
    }
    if (rt_syscall((long)pages, PAGE, 0, SYS_MUNMAP) || rt_syscall((long)end, PAGE, 0, SYS_MUNMAP))
        return 1;
    for (unsigned count = 0; count <= LANES; count++) {
        unsigned skipped = LANES - count;
        if (sum(start - skipped, skipped, count) + sum(end - count, 0, count) != 8 * count)
            return 2;
    }
    return 0;
}
#else
int main(void)
{
    return puts("this clang has no masked loads") < 0;
}
#endif
