/* Each part of the program computes the same with arm_sve.h, and the results must be equal. */
#include "../execution/check.h"

#include <arm_sve.h>

enum { MOST_BYTES = 256, MOST_RESULTS = 1000, INPUT_BYTES = 8 * MOST_BYTES, ROUNDS = 3 };

typedef struct Results {
    int count;
    int lines[MOST_RESULTS];
    _Alignas(16) uint8_t bytes[MOST_RESULTS][MOST_BYTES];
} Results;

static inline __attribute__((always_inline)) void *next_result(Results *results, int line)
{
    results->lines[results->count] = line;
    return results->bytes[results->count++];
}

#define VECTOR(value) \
    svst1(svptrue_b8(), (uint8_t *)next_result(results, __LINE__), svreinterpret_u8(value))
#define PREDICATE(value) (*(svbool_t *)next_result(results, __LINE__) = (value))
#define SCALAR(value) (*(__typeof__(value) *)next_result(results, __LINE__) = (value))

#define MASKED(vector, bits) svand_x(svptrue_b8(), vector, bits)

#define OPERANDS(Lane, Vector)                 \
    const Lane *p = input;                     \
    Vector a = svld1(svptrue_b8(), p);         \
    Vector b = svld1_vnum(svptrue_b8(), p, 1); \
    Vector c = svld1(svptrue_b8(), p + 3);     \
    svbool_t g = svcmplt(svptrue_b8(), a, c)

#define MOVES                                                                 \
    VECTOR(svzip1(a, b));                                                     \
    VECTOR(svuzp2(a, b));                                                     \
    VECTOR(svtrn1(a, b));                                                     \
    VECTOR(svtrn2(a, b));                                                     \
    VECTOR(svrev(a));                                                         \
    VECTOR(svext(a, b, 1));                                                   \
    VECTOR(svsplice(g, a, b));                                                \
    VECTOR(svsel(g, a, b));                                                   \
    VECTOR(svinsr(a, p[5]));                                                  \
    VECTOR(svget2(svld2(g, p), 1));                                           \
    VECTOR(svget3(svld3(g, p + 1), 2));                                       \
    VECTOR(svget4(svld4_vnum(g, p, 4), 3));                                   \
    svst1(g, (uint8_t *)next_result(results, __LINE__), svreinterpret_u8(a)); \
    SCALAR(svlastb(g, a));                                                    \
    SCALAR(svclastb(g, p[2], a))

#define ARITHMETIC                       \
    VECTOR(svadd_m(g, a, b));            \
    VECTOR(svsubr_z(g, a, b));           \
    VECTOR(svmul_x(svptrue_b8(), a, b)); \
    VECTOR(svabd_m(g, a, b));            \
    VECTOR(svmax_m(g, a, 3));            \
    VECTOR(svmla_m(g, a, b, c));         \
    VECTOR(svmsb_m(g, a, b, c));         \
    PREDICATE(svcmpge(g, a, b));         \
    PREDICATE(svcmpne(g, a, 0));         \
    SCALAR(svaddv(g, a));                \
    SCALAR(svminv(g, a))

#define INTEGERS(Lane, Vector, Unsigned)                                \
    {                                                                   \
        OPERANDS(Lane, Vector);                                         \
        MOVES;                                                          \
        ARITHMETIC;                                                     \
        VECTOR(svmulh_m(g, a, b));                                      \
        VECTOR(svqadd(a, b));                                           \
        VECTOR(svqsub(a, 100));                                         \
        VECTOR(svbic_m(g, a, b));                                       \
        VECTOR(svlsl_m(g, a, svreinterpret_##Unsigned(MASKED(b, 67)))); \
        VECTOR(svclz_z(g, a));                                          \
        VECTOR(svcnot_m(b, g, MASKED(a, 1)));                           \
        VECTOR(svrbit_m(b, g, a));                                      \
        VECTOR(svtbl(a, svreinterpret_##Unsigned(MASKED(b, 31))));      \
        SCALAR(sveorv(g, a));                                           \
        SCALAR(svandv(g, a));                                           \
    }

#define FLOATS(Lane, Vector)          \
    {                                 \
        OPERANDS(Lane, Vector);       \
        MOVES;                        \
        ARITHMETIC;                   \
        VECTOR(svdivr_m(g, a, b));    \
        VECTOR(svnmla_m(g, a, b, c)); \
        VECTOR(svnmsb_m(g, a, b, c)); \
        VECTOR(svrinta_m(b, g, a));   \
        VECTOR(svcvt_s32_z(g, a));    \
        VECTOR(svcvt_u64_z(g, a));    \
        PREDICATE(svacgt(g, a, b));   \
        SCALAR(svadda(g, p[1], a));   \
    }

static void compute_integers(Results *results, const void *input)
{
    INTEGERS(int8_t, svint8_t, u8)
    INTEGERS(uint16_t, svuint16_t, u16)
    INTEGERS(int32_t, svint32_t, u32)
    INTEGERS(uint64_t, svuint64_t, u64)
}

static void compute_floats(Results *results, const void *input)
{
    FLOATS(float16_t, svfloat16_t)
    FLOATS(float, svfloat32_t)
    FLOATS(double, svfloat64_t)
}

static void compute_others(Results *results, const void *input)
{
    OPERANDS(int32_t, svint32_t);
    svbool_t h = svcmpgt(svptrue_b32(), b, a);
    VECTOR(svdiv_m(g, a, MASKED(b, 3)));
    VECTOR(svasrd_m(g, a, 3));
    VECTOR(svextb_m(b, g, a));
    VECTOR(svrevh_m(b, g, a));
    VECTOR(svcompact(g, a));
    VECTOR(svunpkhi(a));
    VECTOR(svindex_s32(p[0], p[1]));
    VECTOR(svdot(a, svreinterpret_s8(b), svreinterpret_s8(c)));
    VECTOR(svqincw(a, 3));
    VECTOR(svcvt_f64_z(g, a));
    VECTOR(svld1sb_s32(g, input));
    VECTOR(svld1_gather_index(g, p, MASKED(a, 63)));
    VECTOR(svld1uh_gather_offset_u64(g, input, MASKED(svreinterpret_s64(a), 62)));
    svst1_scatter_index(g, (int32_t *)next_result(results, __LINE__), MASKED(a, 3), b);
    PREDICATE(svbrka_z(g, h));
    PREDICATE(svnand_z(g, h, svrev_b32(g)));
    PREDICATE(svwhilele_b16(p[0] >> 28, p[1] >> 26));
    PREDICATE(svwhilele_b32((uint32_t)p[0] | ~7U, UINT32_MAX));
    PREDICATE(svptrue_pat_b16(SV_MUL3));
    SCALAR(svptest_first(g, h));
    SCALAR(svptest_last(g, h));
    SCALAR(svqdecp_b32(p[0], g));
    SCALAR(svcntw_pat(SV_POW2));
}

void compute_elsewhere(Results *results, const void *input);

#ifdef CALLER

int main(void)
{
    static Results ours;
    static Results theirs;
    static uint64_t input[INPUT_BYTES / sizeof(uint64_t)];
    uint64_t state = 1;
    for (int round = 0; round < ROUNDS; round++) {
        /* With a bit of each exponent clear, no float is a NaN. */
        for (size_t i = 0; i < COUNT_OF(input); i++)
            input[i] = next_random(&state) & 0xdfffdfffdfffdfff;
        ours.count = theirs.count = 0;
        compute_integers(&ours, input);
        compute_floats(&ours, input);
        compute_others(&ours, input);
        compute_elsewhere(&theirs, input);
        for (int i = 0; i < ours.count; i++) {
            if (memcmp(ours.bytes[i], theirs.bytes[i], MOST_BYTES) != 0) {
                printf("result %d, from line %d, differs\n", i, ours.lines[i]);
                return 1;
            }
        }
    }
    return 0;
}

#else

void compute_elsewhere(Results *results, const void *input)
{
    compute_integers(results, input);
    compute_floats(results, input);
    compute_others(results, input);
}

#endif
