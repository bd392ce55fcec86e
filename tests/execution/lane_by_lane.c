/* A long vector that is filled one lane at a time holds each in its place. */
#include "check.h"

enum { LANES = 64, STRIDE = 3 };

typedef uint8_t Bytes __attribute__((vector_size(LANES)));

NOINLINE void gather(Bytes *out, const uint8_t *in)
{
    Bytes lanes = {0};
#pragma clang loop unroll(full)
    for (size_t i = 0; i < LANES; i++)
        lanes[i] = in[STRIDE * i];
    *out = lanes + lanes;
}

int main(void)
{
    uint8_t in[STRIDE * LANES];
    for (size_t i = 0; i < sizeof in; i++)
        in[i] = (uint8_t)HIDDEN(size_t, i);
    Bytes out;
    gather(&out, in);
    for (size_t i = 0; i < LANES; i++)
        CHECK(out[i] == (uint8_t)(i * 2 * STRIDE));
    return 0;
}
