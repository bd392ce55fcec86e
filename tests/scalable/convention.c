/* Scalable arguments and results, in registers and by reference, and what a call preserves. */
#include "../execution/check.h"

#include <arm_sve.h>

svint32_t many_vectors(svint32_t v0, svint32_t v1, svint32_t v2, svint32_t v3, svint32_t v4,
                       svint32_t v5, svint32_t v6, svint32_t v7, svint32_t v8, int factor,
                       svint32_t v9);
svbool_t many_predicates(svbool_t p0, svbool_t p1, svbool_t p2, svbool_t p3, svbool_t p4,
                         svbool_t p5);
svint32x3_t rotate_tuple(svint32x3_t first, svint32x4_t second, svint32x2_t too_many,
                         svint32_t last);
svfloat64_t mixed(double scale, svfloat64_t vector, float offset);
svint32_t calls_ordinary(svint32_t vector);
void clobber_all(void);

#ifdef CALLER

static bool is_sequence(svint32_t vector, int start, int stride)
{
    return !svptest_any(svptrue_b32(), svcmpne(svptrue_b32(), vector, svindex_s32(start, stride)));
}

static svint32_t from(int start)
{
    return svindex_s32(start, 1);
}

static void check_tuples(void)
{
    svint32x3_t rotated = rotate_tuple(svcreate3(from(1), from(2), from(3)),
                                       svcreate4(from(4), from(5), from(6), from(7)),
                                       svcreate2(from(8), from(9)), from(10));
    CHECK(is_sequence(svget3(rotated, 0), 2 + 7, 2));
    CHECK(is_sequence(svget3(rotated, 1), 3 + 9, 2));
    CHECK(is_sequence(svget3(rotated, 2), 1 + 10, 2));
}

static void check_preserved(void)
{
    svint32_t first = calls_ordinary(from(1));
    svint32_t second = calls_ordinary(from(2));
    svbool_t some = svcmplt(svptrue_b32(), first, 4);
    svint32_t third = calls_ordinary(svsel(some, first, second));
    CHECK(is_sequence(first, 2, 1));
    CHECK(is_sequence(second, 3, 1));
    CHECK(svcntp_b32(svptrue_b32(), some) == 2);
    CHECK(svlastb(some, third) == 4);
}

int main(void)
{
    CHECK(is_sequence(many_vectors(from(0), from(1), from(2), from(3), from(4), from(5), from(6),
                                   from(7), from(8), 3, from(9)),
                      28 + 8 * 3 - 9, 8 + 3 - 1));

    svbool_t all = svptrue_b8();
    svbool_t lanes =
        many_predicates(all, all, all, svwhilelt_b8(0, 1), svwhilelt_b8(0, 3), svwhilelt_b8(0, 9));
    CHECK(svcntp_b8(all, lanes) == 7);

    CHECK(svmaxv(svptrue_b64(), mixed(2, svdup_f64(3), 4)) == 10);
    check_tuples();
    check_preserved();
    return 0;
}

#else

static svint32_t sum(svint32_t left, svint32_t right)
{
    return svadd_x(svptrue_b8(), left, right);
}

svint32_t many_vectors(svint32_t v0, svint32_t v1, svint32_t v2, svint32_t v3, svint32_t v4,
                       svint32_t v5, svint32_t v6, svint32_t v7, svint32_t v8, int factor,
                       svint32_t v9)
{
    svint32_t first = sum(sum(sum(v0, v1), sum(v2, v3)), sum(sum(v4, v5), sum(v6, v7)));
    return svsub_x(svptrue_b8(), svmla_x(svptrue_b8(), first, v8, factor), v9);
}

svbool_t many_predicates(svbool_t p0, svbool_t p1, svbool_t p2, svbool_t p3, svbool_t p4,
                         svbool_t p5)
{
    return svand_z(p0, p1, sveor_z(p2, p3, svbic_z(p0, p5, p4)));
}

svint32x3_t rotate_tuple(svint32x3_t first, svint32x4_t second, svint32x2_t too_many,
                         svint32_t last)
{
    return svcreate3(sum(svget3(first, 1), svget4(second, 3)),
                     sum(svget3(first, 2), svget2(too_many, 1)), sum(svget3(first, 0), last));
}

svfloat64_t mixed(double scale, svfloat64_t vector, float offset)
{
    return svmad_x(svptrue_b8(), vector, svdup_f64(scale), offset);
}

__attribute__((noinline)) void clobber_all(void)
{
    __asm__ volatile(".irp n, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23\n"
                     "mov z\\n\\().b, #0\n.endr\n"
                     ".irp n, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\npfalse p\\n\\().b\n.endr"
                     :
                     :
                     : "z8", "z9", "z10", "z11", "z12", "z13", "z14", "z15", "z16", "z17", "z18",
                       "z19", "z20", "z21", "z22", "z23", "p4", "p5", "p6", "p7", "p8", "p9", "p10",
                       "p11", "p12", "p13", "p14", "p15");
}

svint32_t calls_ordinary(svint32_t vector)
{
    clobber_all();
    return sum(vector, svdup_s32(1));
}

#endif
