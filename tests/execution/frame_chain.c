/* Each frame's record leads to its caller's, and holds the address to which it returns. */
#include "check.h"

static void *volatile inner_return;

NOINLINE void *callers_frame(void)
{
    inner_return = __builtin_return_address(0);
    return __builtin_frame_address(1);
}

NOINLINE bool is_chained(void)
{
    return callers_frame() == __builtin_frame_address(0);
}

int main(void)
{
    CHECK(is_chained());
    CHECK((uintptr_t)inner_return - (uintptr_t)is_chained - 1 < 200);
    return 0;
}
