/* Arrays for tests/vectoriser.py that end, in the direction of travel, at an unmapped page. */
#include <libc.h>

#ifdef __arm__
enum { SYS_MUNMAP = 91 };
#else
enum { SYS_MUNMAP = 215 };
#endif

enum { PAGE = 1 << 16, SLOT_COUNT = 4 };

/* The even pages are given up. */
static _Alignas(PAGE) char pages[2 * SLOT_COUNT + 1][PAGE];

void *take(int slot, int size, int is_backwards)
{
    static bool is_guarded;
    for (int page = 0; !is_guarded && page <= 2 * SLOT_COUNT; page += 2)
        if (rt_syscall((long)pages[page], PAGE, 0, SYS_MUNMAP))
            abort();
    is_guarded = true;
    return pages[2 * slot + 1] + (is_backwards ? 0 : PAGE - size);
}

void give_back(void *array)
{
    (void)array;
}
