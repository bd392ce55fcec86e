/* Fixed-point signal kernels: dual multiply-accumulate, saturation, halfword multiplies, last
 * lanes. */
#include <library.h>

#define KERNEL __attribute__((noinline))

static int16_t saturate(int32_t x)
{
    return x > INT16_MAX ? INT16_MAX : x < INT16_MIN ? INT16_MIN : (int16_t)x;
}

KERNEL uint32_t dot(const int16_t *a, const int16_t *b, int pairs)
{
    uint32_t sum = 0;
    for (int i = 0; i < pairs; i++)
        sum += (uint32_t)(a[2 * i] * b[2 * i]) + (uint32_t)(a[2 * i + 1] * b[2 * i + 1]);
    return sum;
}

KERNEL int64_t energy(const int16_t *a, int count)
{
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * a[i];
    return sum;
}

KERNEL void fir8(int16_t *restrict out, const int16_t *in, const int16_t *taps, int count)
{
    for (int i = 0; i < count; i++) {
        int64_t sum = 0;
        for (int t = 0; t < 8; t++)
            sum += in[i + t] * taps[7 - t];
        out[i] = saturate((int32_t)(sum >> 17));
    }
}

KERNEL void complex_multiply(int16_t *restrict out, const int16_t *a, const int16_t *b, int count)
{
    for (int i = 0; i < 2 * count; i += 2) {
        out[i] = (int16_t)((a[i] * b[i] >> 16) - (a[i + 1] * b[i + 1] >> 16));
        out[i + 1] = (int16_t)((a[i] * b[i + 1] >> 16) + (a[i + 1] * b[i] >> 16));
    }
}

KERNEL void mix(int16_t *restrict out, const int16_t *a, const int16_t *b, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = saturate(a[i] + b[i]);
}

KERNEL void gain(int16_t *restrict out, const int16_t *in, int16_t factor, int count)
{
    for (int i = 0; i < count; i++)
        out[i] = saturate((in[i] * factor + 0x4000) >> 15);
}

KERNEL void biquad(int16_t *restrict out, const int16_t *in, const int16_t *c, int count)
{
    int16_t x1 = 0, x2 = 0, y1 = 0, y2 = 0;
    for (int i = 0; i < count; i++) {
        int64_t sum = (int64_t)(c[0] * in[i]) + c[1] * x1 + c[2] * x2 + c[3] * y1 + c[4] * y2;
        x2 = x1, x1 = in[i], y2 = y1;
        out[i] = y1 = saturate((int32_t)(sum >> 16));
    }
}

KERNEL float scale_keeping_last(float *restrict out, const int16_t *in, int count)
{
    float last = 0;
    for (int i = 0; i < count; i++)
        out[i] = last = in[i] * 0.25f;
    return last;
}

enum { SAMPLES = 1024 };
static _Alignas(128) int16_t a[SAMPLES + 8], b[SAMPLES + 8], out[5][SAMPLES];
static _Alignas(128) float scaled[SAMPLES];

int main(void)
{
    rt_fill_random(a, sizeof a);
    rt_fill_random(b, sizeof b);
    uint64_t sums[8] = {0};
    for (int count = SAMPLES; count > 0; count -= 3) {
        sums[0] += dot(a, b, count / 2);
        sums[1] += energy(a, count);
        sums[2] += (int)scale_keeping_last(scaled, a, count);
        fir8(out[0], a, b + count % 8, count / 4);
        complex_multiply(out[1], a, b + count % 8, count / 2);
        mix(out[2], a, b + count % 8, count);
        gain(out[3], a, b[count], count);
        biquad(out[4], a, b + count % 8, count / 4);
        for (int k = 0; k < 5; k++)
            sums[3 + k] = sums[3 + k] * 31 + out[k][count / 5];
    }
    rt_report("sums", sums, sizeof sums);
    rt_report("samples", out, sizeof out);
    rt_report("scaled", scaled, sizeof scaled);
    return 0;
}
