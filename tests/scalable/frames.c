/* Scalable locals and spills beside each other thing that a frame may hold. */
#include "../execution/check.h"

#include <arm_sve.h>

void fill(void *bytes, uint64_t size, int value);
bool is_filled(const void *bytes, uint64_t size, int value);
long sum_of_ten(long a0, long a1, long a2, long a3, long a4, long a5, long a6, long a7, long a8,
                long a9);

#ifdef CALLER

enum { FAR = 70000, OVER_ALIGNED = 128 };

/* Everything is filled before anything is looked at, so an overlap shows. */
#define CHECK_FRAME(other, other_size)                                               \
    svuint8x4_t tuple;                                                               \
    svbool_t predicate;                                                              \
    svuint8_t vector;                                                                \
    fill(&tuple, 4 * svcntb(), 1);                                                   \
    fill(&predicate, svcntd(), 2);                                                   \
    fill(&vector, svcntb(), 3);                                                      \
    svuint8_t spilled = svadd_x(svptrue_b8(), vector, vector);                       \
    fill(other, other_size, 4);                                                      \
    CHECK(sum_of_ten(1, 2, 3, 4, 5, 6, 7, 8, 9, last) == 45 + last);                 \
    CHECK(is_filled(&tuple, 4 * svcntb(), 1) && is_filled(&predicate, svcntd(), 2)); \
    CHECK(is_filled(&vector, svcntb(), 3) && is_filled(other, other_size, 4));       \
    CHECK(svaddv(svptrue_b8(), spilled) == 6 * svcntb())

/* The last parameter comes on the stack, and the first makes the function save z8 to z23. */
#define FRAME_TEST(name)                                                                         \
    __attribute__((noinline)) svint64_t name(svint64_t kept, long a0, long a1, long a2, long a3, \
                                             long a4, long a5, long a6, long a7, long last)

FRAME_TEST(plain)
{
    char small[3];
    CHECK_FRAME(small, sizeof small);
    return svadd_x(svptrue_b8(), kept, last);
}

FRAME_TEST(large)
{
    char far[FAR];
    CHECK_FRAME(far, sizeof far);
    return svadd_x(svptrue_b8(), kept, last);
}

FRAME_TEST(dynamic)
{
    char far[FAR];
    char varying[last];
    fill(far, sizeof far, 5);
    CHECK_FRAME(varying, sizeof varying);
    CHECK(is_filled(far, sizeof far, 5));
    return svadd_x(svptrue_b8(), kept, last);
}

FRAME_TEST(realigned)
{
    _Alignas(OVER_ALIGNED) char aligned[5];
    CHECK_FRAME(aligned, sizeof aligned);
    return svadd_x(svptrue_b8(), kept, last);
}

FRAME_TEST(dynamic_and_realigned)
{
    _Alignas(OVER_ALIGNED) char aligned[5];
    char varying[last];
    fill(aligned, sizeof aligned, 5);
    CHECK_FRAME(varying, sizeof varying);
    CHECK(is_filled(aligned, sizeof aligned, 5));
    return svadd_x(svptrue_b8(), kept, last);
}

/* More than one instruction can add to the stack pointer. */
FRAME_TEST(many_vectors)
{
    svuint8x4_t t0, t1, t2, t3, t4, t5, t6, t7, t8, t9;
    void *tuples[] = {&t0, &t1, &t2, &t3, &t4, &t5, &t6, &t7, &t8, &t9};
    for (int i = 0; i < 10; i++)
        fill(tuples[i], 4 * svcntb(), 10 + i);
    char small[3];
    CHECK_FRAME(small, sizeof small);
    for (int i = 0; i < 10; i++)
        CHECK(is_filled(tuples[i], 4 * svcntb(), 10 + i));
    return svadd_x(svptrue_b8(), kept, last);
}

#define RUN(name)               \
    CHECK(svmaxv(svptrue_b64(), \
                 svabd_x(svptrue_b8(), name(lanes, 0, 0, 0, 0, 0, 0, 0, 0, 20), lanes)) == 20)

int main(void)
{
    svint64_t lanes = svindex_s64(sum_of_ten(1, 0, 0, 0, 0, 0, 0, 0, 0, 0), 3);
    RUN(plain);
    RUN(large);
    RUN(dynamic);
    RUN(realigned);
    RUN(dynamic_and_realigned);
    RUN(many_vectors);
    return 0;
}

#else

void fill(void *bytes, uint64_t size, int value)
{
    for (uint64_t i = 0; i < size; i++)
        ((volatile char *)bytes)[i] = (char)value;
}

bool is_filled(const void *bytes, uint64_t size, int value)
{
    for (uint64_t i = 0; i < size; i++) {
        if (((const char *)bytes)[i] != value)
            return false;
    }
    return true;
}

long sum_of_ten(long a0, long a1, long a2, long a3, long a4, long a5, long a6, long a7, long a8,
                long a9)
{
    return a0 + a1 + a2 + a3 + a4 + a5 + a6 + a7 + a8 + a9;
}

#endif
