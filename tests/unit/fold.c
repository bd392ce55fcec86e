/* Folding against the host's arithmetic, and its two integer implementations against each other. */
#include "runtime/ir/fold.h"
#include "runtime/ir/wide.h"
#include "tests/unit/unit.h"

#include <math.h>

enum { TRIALS = 3000 };

static uint64_t random_word(uint64_t *seed)
{
    return hash_combine(hash_combine(0, ++*seed), 1);
}

/* Long runs of equal bits find the carries, the ties and the special values. */
static uint64_t random_bits(uint64_t *seed, unsigned width)
{
    uint64_t bits = random_word(seed) % 4 ? 0 : random_word(seed);
    for (uint64_t runs = random_word(seed) % 5; runs--;)
        bits ^= low_mask((unsigned)(random_word(seed) % (width + 1)));
    return bits & low_mask(width);
}

static uint64_t fold(Opcode op, TypeRef type, TypeRef operand_type, const uint64_t *values)
{
    uint64_t result = 0;
    assert_true(fold_words(&(Operation){.op = op, .type = type, .operand_type = operand_type},
                           (const uint64_t *[]){values, values + 1, values + 2}, &result));
    return result;
}

static Operation integer_operation(Opcode op, unsigned width, unsigned other_width)
{
    TypeRef type = type_integer(width);
    Operation operation = {op, type, type, type_integer(MINIMUM(width, other_width))};
    if (opcode_info[op].shape == SHAPE_TEST)
        operation.type = TYPE_I1;
    else if (op == OP_CONCAT || op == OP_SMUL_LONG)
        operation.type = type_integer(2 * width);
    else if (op == OP_SELECT)
        operation.operand_type = TYPE_I1;
    else if (opcode_info[op].shape == SHAPE_CONVERSION)
        operation.type = type_integer(other_width);
    return operation;
}

static void both_integer_folders_agree(void **state)
{
    (void)state;
    uint64_t seed = 0;
    for (unsigned trial = 0; trial < TRIALS * OPCODE_COUNT; trial++) {
        Opcode op = trial % OPCODE_COUNT;
        bool doubles = op == OP_CONCAT || op == OP_SMUL_LONG;
        unsigned width = 1 + (unsigned)(random_word(&seed) % (doubles ? 32 : 64));
        if (!fold_integer_handles(op) || (op == OP_BSWAP && width % 16) ||
            ((op == OP_DUAL_ADD || op == OP_DUAL_SUB) && width % 2))
            continue;
        Operation operation = integer_operation(op, width, 2 + (unsigned)(random_word(&seed) % 63));
        bool only_narrows = strncmp(opcode_info[op].name, "trunc_", strlen("trunc_")) == 0;
        if (only_narrows && type_width(operation.type) >= width)
            continue;
        uint64_t values[4];
        uint64_t result = 0;
        for (unsigned i = 0; i < 4; i++)
            values[i] = random_bits(&seed, i ? width : type_width(operation.operand_type));
        assert_true(fold_words(
            &operation, (const uint64_t *[]){values, values + 1, values + 2, values + 3}, &result));
        if (result != fold_integer(&operation, values))
            fail_msg("%s at i%u", opcode_info[op].enumerator, width);
    }
}

static void integers_fold_as_the_host_computes(void **state)
{
    (void)state;
    uint64_t seed = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        const uint64_t values[] = {random_bits(&seed, 32), random_bits(&seed, 32), 0};
        uint64_t a = values[0];
        uint64_t b = values[1];
        int64_t x = (int32_t)a;
        int64_t y = (int32_t)b;
        const struct {
            Opcode op;
            uint64_t expected;
        } cases[] = {
            {OP_SUB, a - b},
            {OP_SDIV, y ? x / y : 0},
            {OP_SREM, y ? x % y : x},
            {OP_UREM, b ? a % b : a},
            {OP_ASHR, x >> MINIMUM(b, 31)},
            {OP_ROTR, (a << 32 | a) >> b % 32},
            {OP_SMUL_HIGH, x * y >> 32},
            {OP_UMUL_HIGH, a * b >> 32},
            {OP_SSUB_SAT, MAXIMUM(MINIMUM(x - y, INT32_MAX), INT32_MIN)},
            {OP_UADD_SAT, MINIMUM(a + b, UINT32_MAX)},
            {OP_SAVG, (x + y) >> 1},
            {OP_UAVG, (a + b) >> 1},
            {OP_SAVG_ROUND, (x + y + 1) >> 1},
            {OP_UAVG_ROUND, (a + b + 1) >> 1},
            {OP_SABD, x < y ? y - x : x - y},
            {OP_UABD, a < b ? b - a : a - b},
            {OP_ASHR_ROUND, b > 32 ? 0 : (x + (INT64_C(1) << b >> 1)) >> b},
            {OP_LSHR_ROUND, b > 32 ? 0 : (a + (UINT64_C(1) << b >> 1)) >> b},
            {OP_BSWAP, __builtin_bswap32((uint32_t)a)},
        };
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            assert_int_equal(fold(cases[i].op, TYPE_I32, TYPE_I32, values),
                             (uint32_t)cases[i].expected);
        assert_int_equal(fold(OP_TRUNC_SSAT, TYPE_I8, TYPE_I32, values),
                         (uint8_t)MAXIMUM(MINIMUM(x, INT8_MAX), INT8_MIN));
        assert_int_equal(fold(OP_TRUNC_USAT, TYPE_I8, TYPE_I32, values), MINIMUM(a, UINT8_MAX));
        assert_int_equal(fold(OP_TRUNC_SUSAT, TYPE_I8, TYPE_I32, values),
                         MAXIMUM(MINIMUM(x, UINT8_MAX), 0));
    }
}

static void wide_division_undoes_multiplication(void **state)
{
    (void)state;
    uint64_t seed = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        unsigned width = 1 + (unsigned)(random_word(&seed) % 320);
        uint64_t dividend[5];
        uint64_t divisor[5];
        uint64_t quotient[5];
        uint64_t remainder[5];
        for (unsigned i = 0; i < 5; i++) {
            dividend[i] = random_bits(&seed, 64);
            divisor[i] = random_bits(&seed, 64);
        }
        wide_resize(dividend, width, dividend, 320, false);
        wide_extract(divisor, width, divisor, 320, (unsigned)(random_word(&seed) % 320));
        wide_divide_unsigned(quotient, remainder, dividend, divisor, width);
        assert_true(wide_is_zero(divisor, width) ||
                    wide_compare_unsigned(remainder, divisor, width) < 0);
        wide_multiply(quotient, quotient, divisor, width);
        wide_add(quotient, quotient, remainder, width);
        assert_int_equal(wide_compare_unsigned(quotient, dividend, width), 0);
    }
}

typedef union Double {
    uint64_t bits;
    double value;
} Double;

typedef union Single {
    uint32_t bits;
    float value;
} Single;

static void expect_double(uint64_t bits, double expected)
{
    if (!isnan(expected) || !isnan((Double){bits}.value))
        assert_int_equal(bits, (Double){.value = expected}.bits);
}

static void expect_single(uint64_t bits, float expected)
{
    if (!isnan(expected) || !isnan((Single){(uint32_t)bits}.value))
        assert_int_equal(bits, (Single){.value = expected}.bits);
}

static void doubles_fold_as_the_host_computes(void **state)
{
    (void)state;
    uint64_t seed = 0;
    for (unsigned trial = 0; trial < 10 * TRIALS; trial++) {
        uint64_t values[3];
        for (unsigned i = 0; i < 3; i++)
            values[i] = random_bits(&seed, 64) ^ (trial % 2 ? (Double){.value = 1}.bits : 0);
        double a = (Double){values[0]}.value;
        double b = (Double){values[1]}.value;
        double c = (Double){values[2]}.value;
        const struct {
            Opcode op;
            double expected;
        } cases[] = {
            {OP_FADD, a + b},
            {OP_FSUB, a - b},
            {OP_FMUL, a * b},
            {OP_FDIV, a / b},
            {OP_FREM, fmod(a, b)},
            {OP_FMA, fma(a, b, c)},
            {OP_SQRT, sqrt(a)},
            {OP_FLOOR, floor(a)},
            {OP_CEIL, ceil(a)},
            {OP_FTRUNC, trunc(a)},
            {OP_ROUND, round(a)},
            {OP_RINT, rint(a)},
            {OP_LDEXP, ldexp(a, (int32_t)values[1])},
            {OP_COPYSIGN, copysign(a, b)},
        };
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            expect_double(fold(cases[i].op, TYPE_F64, TYPE_F64, values), cases[i].expected);
        assert_int_equal(fold(OP_FOLT, TYPE_I1, TYPE_F64, values), a < b);
        assert_int_equal(fold(OP_FULE, TYPE_I1, TYPE_F64, values), !(a > b));
        assert_int_equal(fold(OP_FOEQ, TYPE_I1, TYPE_F64, values), a == b);
        expect_single(fold(OP_FPTRUNC, TYPE_F32, TYPE_F64, values), (float)a);
        expect_double(fold(OP_SITOFP, TYPE_F64, TYPE_I64, values), (double)(int64_t)values[0]);
        expect_single(fold(OP_UITOFP, TYPE_F32, TYPE_I64, values), (float)values[0]);
        int32_t saturated = isnan(a) ? 0 : (int32_t)fmax(fmin(a, INT32_MAX), INT32_MIN);
        assert_int_equal(fold(OP_FPTOSI_SAT, TYPE_I32, TYPE_F64, values), (uint32_t)saturated);
    }
}

static void floats_fold_as_the_host_computes(void **state)
{
    (void)state;
    uint64_t seed = 0;
    for (unsigned trial = 0; trial < 10 * TRIALS; trial++) {
        const uint64_t values[] = {random_bits(&seed, 32), random_bits(&seed, 32),
                                   random_bits(&seed, 32)};
        float a = (Single){(uint32_t)values[0]}.value;
        float b = (Single){(uint32_t)values[1]}.value;
        expect_single(fold(OP_FADD, TYPE_F32, TYPE_F32, values), a + b);
        expect_single(fold(OP_FDIV, TYPE_F32, TYPE_F32, values), a / b);
        expect_single(fold(OP_FMA, TYPE_F32, TYPE_F32, values),
                      fmaf(a, b, (Single){(uint32_t)values[2]}.value));
        expect_double(fold(OP_FPEXT, TYPE_F64, TYPE_F32, values), a);
    }
}

static void other_formats_round_at_their_own_precision(void **state)
{
    (void)state;
    assert_int_equal(fold(OP_UITOFP, TYPE_F16, TYPE_I32, (uint64_t[3]){65519}), 0x7bff);
    assert_int_equal(fold(OP_UITOFP, TYPE_F16, TYPE_I32, (uint64_t[3]){65520}), 0x7c00);
    assert_int_equal(fold(OP_FPTRUNC, TYPE_BF16, TYPE_F32, (uint64_t[3]){0x3f818000}), 0x3f82);
    const uint64_t one[] = {0, 0x3fff000000000000};
    const uint64_t three[] = {0, 0x4000800000000000};
    uint64_t third[2];
    assert_true(
        fold_words(&(Operation){.op = OP_FDIV, .type = TYPE_F128, .operand_type = TYPE_F128},
                   (const uint64_t *[]){one, three}, third));
    assert_int_equal(third[1], 0x3ffd555555555555);
    assert_int_equal(third[0], 0x5555555555555555);
}

static void minimum_and_minnum_differ_over_nan(void **state)
{
    (void)state;
    const uint64_t nan_and_one[3] = {0x7e00, 0x3c00};
    const uint64_t zeros[3] = {0, 0x8000};
    assert_int_equal(fold(OP_MINIMUM, TYPE_F16, TYPE_F16, nan_and_one), 0x7e00);
    assert_int_equal(fold(OP_MINNUM, TYPE_F16, TYPE_F16, nan_and_one), 0x3c00);
    assert_int_equal(fold(OP_MINIMUM, TYPE_F16, TYPE_F16, zeros), 0x8000);
    assert_int_equal(fold(OP_MAXIMUM, TYPE_F16, TYPE_F16, zeros), 0);
}

static void inexact_results_are_not_folded(void **state)
{
    (void)state;
    uint64_t big = (Double){.value = 256}.bits;
    uint64_t result = 0;
    const uint64_t *operands[] = {&big};
    assert_false(fold_words(&(Operation){.op = OP_SIN, .type = TYPE_F64, .operand_type = TYPE_F64},
                            operands, &result));
    assert_false(
        fold_words(&(Operation){.op = OP_FPTOUI, .type = TYPE_I8, .operand_type = TYPE_F64},
                   operands, &result));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_integer_folders_agree),
        cmocka_unit_test(integers_fold_as_the_host_computes),
        cmocka_unit_test(wide_division_undoes_multiplication),
        cmocka_unit_test(doubles_fold_as_the_host_computes),
        cmocka_unit_test(floats_fold_as_the_host_computes),
        cmocka_unit_test(other_formats_round_at_their_own_precision),
        cmocka_unit_test(minimum_and_minnum_differ_over_nan),
        cmocka_unit_test(inexact_results_are_not_folded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
