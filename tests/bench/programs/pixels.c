/* Interleaved accesses of factor 2, 3 and 4, with gaps, and widening byte arithmetic. */
#include <library.h>

#define KERNEL __attribute__((noinline))

KERNEL void rgb_to_gray(uint8_t *restrict gray, const uint8_t *rgb, int count)
{
    for (int i = 0; i < count; i++)
        gray[i] = (uint8_t)((77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8);
}

KERNEL void rgb_to_bgra(uint8_t *restrict bgra, const uint8_t *rgb, int count)
{
    for (int i = 0; i < count; i++, bgra += 4, rgb += 3)
        bgra[0] = rgb[2], bgra[1] = rgb[1], bgra[2] = rgb[0], bgra[3] = 255;
}

KERNEL void premultiply(uint8_t *restrict rgb, const uint8_t *rgba, int count)
{
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            rgb[3 * i + c] = (uint8_t)((rgba[4 * i + c] * rgba[4 * i + 3] + 128) >> 8);
}

KERNEL void halve(uint8_t *restrict out, const uint8_t *in, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = (uint8_t)((in[2 * i] + in[2 * i + 1] + 1) >> 1);
}

KERNEL void take_alpha(uint8_t *restrict alpha, const uint8_t *rgba, int count)
{
    for (int i = 0; i < count; i++)
        alpha[i] = rgba[4 * i + 3];
}

KERNEL void weave(uint8_t *restrict out, const uint8_t *u, const uint8_t *v, int count)
{
    for (int i = 0; i < count; i++)
        out[2 * i] = u[i], out[2 * i + 1] = v[i];
}

KERNEL uint32_t absolute_difference(const uint8_t *a, const uint8_t *b, int count)
{
    uint32_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += abs(a[i] - b[i]);
    return sum;
}

enum { PIXELS = 2048 };
static _Alignas(128) uint8_t in[4 * PIXELS + 16], out[6][4 * PIXELS];

int main(void)
{
    rt_fill_random(in, sizeof in);
    uint32_t sums[7] = {0};
    for (int count = PIXELS; count > 0; count -= 3) {
        const uint8_t *from = in + count % 16;
        rgb_to_gray(out[0], from, count);
        rgb_to_bgra(out[1], from, count);
        premultiply(out[2], from, count);
        halve(out[3], from, count);
        take_alpha(out[4], from, count);
        weave(out[5], from, in + PIXELS, count);
        sums[6] += absolute_difference(from, in + PIXELS, count);
        for (int k = 0; k < 6; k++)
            sums[k] = sums[k] * 31 + out[k][count - 1];
    }
    rt_report("sums", sums, sizeof sums);
    rt_report("pixels", out, sizeof out);
    return 0;
}
