/* A chain of calls through frames of every shape. Each `at` names the function of its line, as a
 * backtrace from `reached` should, innermost first. */
#include <stdarg.h>

#define FRAME __attribute__((noinline))

int reached(void);
void escape(void *pointer);
extern volatile int one;

static inline __attribute__((always_inline)) int inlined(void)
{
    return reached() + one; /* at inlined */
}

FRAME static int plain(void)
{
    return inlined() + one; /* at plain */
}

FRAME static int saves_integers(void)
{
    int a = one, b = one, c = one, d = one, e = one, f = one, g = one, h = one, i = one;
    int sum = plain(); /* at saves_integers */
    return (((((sum * a + b) * c + d) * e + f) * g + h) * i + one) * a;
}

FRAME static int saves_floats(void)
{
    float a = (float)one, b = (float)one, c = (float)one;
    float sum = (float)saves_integers(); /* at saves_floats */
    return (int)((sum * a + b) * c);
}

FRAME static int has_locals(void)
{
    char bytes[3000];
    escape(bytes);
    return saves_floats() + one; /* at has_locals */
}

FRAME static int is_dynamic(void)
{
    char bytes[one * 40];
    escape(bytes);
    return has_locals() + one; /* at is_dynamic */
}

FRAME static int is_realigned(void)
{
    _Alignas(64) char bytes[8];
    escape(bytes);
    return is_dynamic() + one; /* at is_realigned */
}

FRAME static int is_variadic(int count, ...)
{
    va_list list;
    va_start(list, count);
    count += va_arg(list, int);
    va_end(list);
    return is_realigned() + count; /* at is_variadic */
}

FRAME static int returns_early(void)
{
    int kept = one;
    escape(0);
    if (__builtin_expect(kept != 1, 1))
        return kept;
    switch (is_variadic(kept, kept)) { /* at returns_early */
    case 0:
        escape(0);
        return 3;
    default:
        return kept + one;
    }
}

#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>

FRAME static svint32_t is_scalable(svint32_t kept)
{
    svint32_t local = kept;
    escape(&local);
    return svadd_x(svptrue_b32(), svadd_x(svptrue_b32(), kept, local), returns_early());
}
#define returns_early() (int)svaddv(svptrue_b32(), is_scalable(svdup_s32(one)))
#endif

int outermost(void)
{
    return returns_early() + one; /* at outermost */
}
