/* What the benchmark's programs need of the C library, beyond tests/rt. Their standard headers all
 * stand for this one. */
#ifndef BENCH_LIBRARY_H
#define BENCH_LIBRARY_H

#include "libc.h"

#define static_assert _Static_assert
#define assert(condition) ((condition) ? (void)0 : abort())

void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *block, size_t size);
void free(void *block);
#define alloca __builtin_alloca
int abs(int value);
void qsort(void *base, size_t count, size_t size, int (*compare)(const void *, const void *));

int strncmp(const char *a, const char *b, size_t size);
int sprintf(char *to, const char *format, ...);
int snprintf(char *to, size_t size, const char *format, ...);
int vsnprintf(char *to, size_t size, const char *format, va_list args);

#define NAN __builtin_nanf("")
#define INFINITY __builtin_inff()
enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite __builtin_isfinite
#define isnan __builtin_isnan
#define isinf __builtin_isinf
#define signbit __builtin_signbit
double fabs(double), floor(double), ceil(double), trunc(double), sqrt(double);
double exp(double), log(double), sin(double), cos(double), acos(double);
double fmod(double, double), pow(double, double), ldexp(double, int), frexp(double, int *);
float fabsf(float), floorf(float), ceilf(float), sqrtf(float), ldexpf(float, int);

/* Helpers for the programs' drivers; their cost is the same for both compilers. */
uint32_t rt_random(void);
void rt_fill_random(void *to, size_t size);
void rt_paint(uint8_t *pixels, int width, int height, int channels);
void rt_report(const char *name, const void *bytes, size_t size);

#endif
