/* Inline assembly takes vectors, whole or by halves. targets: arm
 */
#include "check.h"

typedef int32_t Words __attribute__((vector_size(16)));
typedef int16_t Halves __attribute__((vector_size(8)));

int main(void)
{
#ifdef __ARM_NEON
    Words words = {HIDDEN(int, 1), 2, 3, 4};
    Halves halves = {HIDDEN(short, 5), 6, 7, -8};

    __asm__("vmlal.s16 %q0, %P1, %P2[1]" : "+w"(words) : "w"(halves), "x"(halves));
    CHECK(words[0] == 31 && words[3] == -44);

    Words swapped;
    __asm__("vmov %e0, %f1\n vmov %f0, %e1" : "=&w"(swapped) : "t"(words));
    CHECK(swapped[0] == 45 && swapped[3] == 38);

    Halves moved;
    __asm__("vmov %P0, %Q1, %R1" : "=w"(moved) : "r"(halves));
    CHECK(moved[0] == 5 && moved[3] == -8);

    __asm__ volatile("vmov.i8 q8, #0\n vmov.i8 q4, #0" ::: "q8", "q4");
    CHECK(words[2] == 45);
#endif
    return 0;
}
