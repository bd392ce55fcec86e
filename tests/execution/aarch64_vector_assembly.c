/* Inline assembly takes vectors, in every view of their registers. targets: aarch64
 */
#include "check.h"

typedef int32_t Words __attribute__((vector_size(16)));
typedef int16_t Halves __attribute__((vector_size(8)));

int main(void)
{
    Words words = {HIDDEN(int, 1), 2, 3, 4};
    Halves halves = {HIDDEN(short, 5), 6, 7, -8};

    __asm__("smlal %0.4s, %1.4h, %2.h[1]" : "+w"(words) : "w"(halves), "x"(halves));
    CHECK(words[0] == 31 && words[3] == -44);

    Words copy;
    __asm__("str %q1, [sp, #-16]!\n ldr %q0, [sp], #16" : "=w"(copy) : "w"(words));
    CHECK(copy[1] == 38 && copy[2] == 45);

    Halves moved;
    __asm__("fmov %d0, %1" : "=w"(moved) : "r"(halves));
    CHECK(moved[0] == 5 && moved[3] == -8);

    /* The upper halves of v8 to v15 are not preserved, and the lower ones are. */
    __asm__ volatile("movi v0.2d, #0\n movi v8.2d, #0" ::: "v0", "v8");
    CHECK(words[2] == 45);
    return 0;
}
