/* What tests/rt lacks of libm. Deterministic, not correctly rounded: both compilers' programs link
 * the same object. */
#include "library.h"

#define LN2 0.6931471805599453
#define PI 3.141592653589793

double fabs(double x)
{
    return __builtin_fabs(x);
}

double frexp(double x, int *exponent)
{
    union {
        double real;
        uint64_t bits;
    } u = {x};
    *exponent = x == 0 ? 0 : (int)(u.bits >> 52 & 0x7ff) - 1022;
    return ldexp(x, -*exponent);
}

double exp(double x)
{
    int twos = (int)(x * (1 / LN2));
    double rest = x - twos * LN2, term = 1, sum = 1;
    for (int n = 1; n < 16; n++)
        sum += term *= rest / n;
    return ldexp(sum, twos);
}

double log(double x)
{
    int twos;
    double m = frexp(x, &twos), z = (m - 1) / (m + 1), sum = 0;
    for (int n = 27; n > 0; n -= 2)
        sum = sum * z * z + 1.0 / n;
    return 2 * z * sum + twos * LN2;
}

double cos(double x)
{
    x -= 2 * PI * floor(x * (0.5 / PI) + 0.5);
    double term = 1, sum = 1;
    for (int n = 2; n < 24; n += 2)
        sum += term *= -x * x / (n * (n - 1));
    return sum;
}

double acos(double x)
{
    double low = 0, width = PI;
    for (int i = 0; i < 48; i++)
        if (cos(low + (width *= 0.5)) > x)
            low += width;
    return low;
}

double sin(double x)
{
    return cos(x - PI / 2);
}
double pow(double x, double y)
{
    return x == 0 ? 0 : exp(y * log(x));
}
float fabsf(float x)
{
    return __builtin_fabsf(x);
}
void sincos(double x, double *sine, double *cosine)
{
    *sine = sin(x), *cosine = cos(x);
}
