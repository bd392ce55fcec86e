#include "passes/ir/legalise/float_format.h"

#include "passes/ir/compute.h"
#include "runtime/ir/soft_float.h"

/* How much wider a float is than a half or a bfloat, and how much wider its fraction than a
 * half's. */
enum { HALF_SHIFT = 16, HALF_FRACTION_SHIFT = 13 };

static unsigned exponent_width(TypeRef type)
{
    return type_width(type) - 1 - float_fraction_width(type);
}

static int64_t exponent_bias(TypeRef type)
{
    return (int64_t)low_mask(exponent_width(type) - 1);
}

static int64_t infinite_exponent(TypeRef type)
{
    return (int64_t)low_mask(exponent_width(type));
}

ValueRef constant_power_of_two(Function *function, TypeRef type, unsigned exponent,
                               bool is_negative)
{
    int64_t field = MINIMUM(exponent_bias(type) + exponent, infinite_exponent(type));
    return constant_shifted(function, type, (int64_t)is_negative << exponent_width(type) | field,
                            float_fraction_width(type));
}

ValueRef constant_quiet_nan(Function *function, TypeRef type)
{
    return constant_shifted(function, type, infinite_exponent(type) << 1 | 1,
                            float_fraction_width(type) - 1);
}

/* Drops the low bits, rounding to nearest with ties to even. The top bit must be clear. */
static ValueRef round_off(Builder *builder, ValueRef value, unsigned dropped)
{
    TypeRef type = value_type(builder->function, value);
    ValueRef odd = compute_with(builder, OP_AND, compute_with(builder, OP_LSHR, value, dropped), 1);
    value =
        compute(builder, OP_ADD, value, constant_low_mask(builder->function, type, dropped - 1));
    return compute_with(builder, OP_LSHR, compute(builder, OP_ADD, value, odd), dropped);
}

ValueRef assemble_float(Builder *builder, ValueRef integer, bool is_signed, TypeRef type)
{
    Function *function = builder->function;
    TypeRef bits_type = type_integer(type_width(type));
    TypeRef wide = MAXIMUM(value_type(function, integer), bits_type);
    unsigned width = type_width(wide);
    unsigned fraction = float_fraction_width(type);
    integer = compute_resize(builder, is_signed ? OP_SEXT : OP_ZEXT, integer, wide);
    ValueRef magnitude = is_signed ? compute_unary(builder, OP_ABS, integer) : integer;

    /* With the leading one at the top, and then one place down, keeping what falls off. */
    ValueRef zeros = compute_unary(builder, OP_CTLZ, compute_with(builder, OP_OR, magnitude, 1));
    ValueRef normal = compute(builder, OP_SHL, magnitude, zeros);
    ValueRef sticky = compute_with(builder, OP_AND, normal, 1);
    normal = compute(builder, OP_OR, compute_with(builder, OP_LSHR, normal, 1), sticky);
    ValueRef significand = compute_resize(
        builder, OP_ZEXT, round_off(builder, normal, width - 2 - fraction), bits_type);

    /* The significand's leading one adds the last 1 to the exponent, and a carry another. */
    ValueRef exponent = compute(
        builder, OP_SUB, constant_signed(function, bits_type, exponent_bias(type) + width - 2),
        compute_resize(builder, OP_ZEXT, zeros, bits_type));
    exponent = compute_with(builder, OP_UMIN, exponent, infinite_exponent(type) - 1);
    ValueRef bits =
        compute(builder, OP_ADD, compute_with(builder, OP_SHL, exponent, fraction), significand);
    bits = compute(builder, OP_UMIN, bits,
                   constant_shifted(function, bits_type, infinite_exponent(type), fraction));
    if (is_signed) {
        ValueRef is_negative = compute_with(builder, OP_SLT, integer, 0);
        ValueRef sign = compute_resize(builder, OP_ZEXT, is_negative, bits_type);
        bits = compute(builder, OP_OR, bits,
                       compute_with(builder, OP_SHL, sign, type_width(type) - 1));
    }
    ValueRef is_zero = compute_with(builder, OP_EQ, integer, 0);
    bits = compute_select(builder, is_zero, constant_zero(function, bits_type), bits);
    return build_conversion(builder, OP_BITCAST, bits, type);
}

ValueRef integer_part_of_float(Builder *builder, ValueRef number, TypeRef type)
{
    Function *function = builder->function;
    TypeRef float_type = value_type(function, number);
    unsigned float_width = type_width(float_type);
    TypeRef wide = MAXIMUM(type, type_integer(float_width));
    unsigned top = type_width(wide) - 1;
    ValueRef bits = compute_bits(builder, number);
    ValueRef exponent = compute_with(builder, OP_LSHR, bits, float_fraction_width(float_type));
    exponent = compute_with(builder, OP_AND, exponent, infinite_exponent(float_type));
    exponent = compute_with(builder, OP_SUB, exponent, exponent_bias(float_type));

    /* With the leading one at the top. */
    ValueRef significand =
        compute_with(builder, OP_SHL, compute_resize(builder, OP_ZEXT, bits, wide),
                     top - float_fraction_width(float_type));
    significand = compute(builder, OP_OR, significand, constant_shifted(function, wide, 1, top));
    ValueRef shift = compute(builder, OP_SUB, constant_bits(function, wide, top),
                             compute_resize(builder, OP_ZEXT, exponent, wide));
    ValueRef magnitude =
        compute_resize(builder, OP_ZEXT, compute(builder, OP_LSHR, significand, shift), type);
    ValueRef is_fraction = compute_with(builder, OP_SLT, exponent, 0);
    magnitude = compute_select(builder, is_fraction, constant_zero(function, type), magnitude);
    ValueRef sign = compute_resize(builder, OP_SEXT, compute_sign(builder, bits), type);
    return compute_negation_if(builder, sign, magnitude);
}

static int64_t infinity_bits(TypeRef type)
{
    return infinite_exponent(type) << float_fraction_width(type);
}

ValueRef widen_half(Builder *builder, ValueRef number)
{
    unsigned fraction = float_fraction_width(TYPE_F32);
    ValueRef bits = compute_resize(builder, OP_ZEXT, compute_bits(builder, number), TYPE_I32);
    ValueRef magnitude = compute_with(builder, OP_AND, bits, INT16_MAX);
    ValueRef aligned = compute_with(builder, OP_SHL, magnitude, HALF_FRACTION_SHIFT);

    /* A subnormal moves up until its leading one is where the exponent begins. */
    ValueRef shift = compute_with(builder, OP_SUB, compute_unary(builder, OP_CTLZ, aligned),
                                  exponent_width(TYPE_F32));
    shift = compute_with(builder, OP_SMAX, shift, 0);
    ValueRef exponent = compute_with(builder, OP_ADD, compute_negation(builder, shift),
                                     exponent_bias(TYPE_F32) - exponent_bias(TYPE_F16));
    ValueRef result = compute(builder, OP_SHL, aligned, shift);
    result = compute(builder, OP_ADD, result, compute_with(builder, OP_SHL, exponent, fraction));

    ValueRef is_finite = compute_with(builder, OP_ULT, magnitude, infinity_bits(TYPE_F16));
    result = compute_select(builder, is_finite, result,
                            compute_with(builder, OP_OR, aligned, infinity_bits(TYPE_F32)));
    result = compute_select(builder, compute_with(builder, OP_EQ, magnitude, 0), magnitude, result);
    ValueRef sign =
        compute_with(builder, OP_SHL, compute(builder, OP_XOR, bits, magnitude), HALF_SHIFT);
    return build_conversion(builder, OP_BITCAST, compute(builder, OP_OR, result, sign), TYPE_F32);
}

/* The significand of a float that is a subnormal half, in place, with a sticky last bit. */
static ValueRef denormalise(Builder *builder, ValueRef magnitude, int64_t least_exponent)
{
    unsigned fraction = float_fraction_width(TYPE_F32);
    ValueRef significand = compute_with(builder, OP_AND, magnitude, (int64_t)low_mask(fraction));
    significand = compute_with(builder, OP_OR, significand, INT64_C(1) << fraction);
    ValueRef shift = compute_negation(builder, compute_with(builder, OP_LSHR, magnitude, fraction));
    shift = compute_with(builder, OP_UMIN, compute_with(builder, OP_ADD, shift, least_exponent),
                         fraction);
    ValueRef kept = compute(builder, OP_LSHR, significand, shift);
    ValueRef is_inexact =
        compute(builder, OP_NE, compute(builder, OP_SHL, kept, shift), significand);
    return compute(builder, OP_OR, kept, compute_resize(builder, OP_ZEXT, is_inexact, TYPE_I32));
}

ValueRef round_to_half(Builder *builder, ValueRef number)
{
    unsigned fraction = float_fraction_width(TYPE_F32);
    int64_t rebias = exponent_bias(TYPE_F32) - exponent_bias(TYPE_F16);
    ValueRef bits = compute_bits(builder, number);
    ValueRef magnitude = compute_with(builder, OP_AND, bits, INT32_MAX);
    ValueRef normal = compute_with(builder, OP_SUB, magnitude, rebias << fraction);
    ValueRef is_normal = compute_with(builder, OP_SGE, normal, INT64_C(1) << fraction);
    ValueRef result =
        compute_select(builder, is_normal, normal, denormalise(builder, magnitude, rebias + 1));
    result = compute_with(builder, OP_UMIN, round_off(builder, result, HALF_FRACTION_SHIFT),
                          infinity_bits(TYPE_F16));

    ValueRef is_nan = compute_with(builder, OP_UGT, magnitude, infinity_bits(TYPE_F32));
    ValueRef quiet = compute_bits(builder, constant_quiet_nan(builder->function, TYPE_F16));
    result =
        compute_select(builder, is_nan, compute_resize(builder, OP_ZEXT, quiet, TYPE_I32), result);
    ValueRef sign =
        compute_with(builder, OP_LSHR, compute_with(builder, OP_AND, bits, INT32_MIN), HALF_SHIFT);
    result = compute_resize(builder, OP_ZEXT, compute(builder, OP_OR, result, sign), TYPE_I16);
    return build_conversion(builder, OP_BITCAST, result, TYPE_F16);
}

static TypeRef shaped_like(const Builder *builder, ValueRef value, TypeRef lane)
{
    return type_with_lane(value_type(builder->function, value), lane);
}

ValueRef odd_neighbour(Builder *builder, ValueRef nearest, ValueRef went_up, ValueRef went_down)
{
    ValueRef bits = compute_bits(builder, nearest);
    TypeRef type = value_type(builder->function, bits);
    ValueRef is_inexact = compute(builder, OP_OR, went_up, went_down);
    bits = compute(builder, OP_SUB, bits, compute_resize(builder, OP_ZEXT, went_up, type));
    bits = compute(builder, OP_OR, bits, compute_resize(builder, OP_ZEXT, is_inexact, type));
    return build_conversion(builder, OP_BITCAST, bits, value_type(builder->function, nearest));
}

ValueRef round_to_odd_float(Builder *builder, ValueRef number)
{
    TypeRef from = value_type(builder->function, number);
    ValueRef nearest =
        build_conversion(builder, OP_FPTRUNC, number, type_with_lane(from, TYPE_F32));
    ValueRef rounded =
        build_unary(builder, OP_FABS, build_conversion(builder, OP_FPEXT, nearest, from));
    ValueRef exact = build_unary(builder, OP_FABS, number);
    ValueRef went_up = build_binary(builder, OP_FOGT, rounded, exact);
    return odd_neighbour(builder, nearest, went_up, build_binary(builder, OP_FOLT, rounded, exact));
}

ValueRef widen_brain_float(Builder *builder, ValueRef number)
{
    ValueRef bits = compute_resize(builder, OP_ZEXT, compute_bits(builder, number),
                                   shaped_like(builder, number, TYPE_I32));
    return build_conversion(builder, OP_BITCAST, compute_with(builder, OP_SHL, bits, HALF_SHIFT),
                            shaped_like(builder, number, TYPE_F32));
}

ValueRef round_to_brain_float(Builder *builder, ValueRef number)
{
    unsigned fraction = float_fraction_width(TYPE_F32);
    ValueRef bits = compute_bits(builder, number);
    ValueRef magnitude = compute_with(builder, OP_AND, bits, INT32_MAX);
    ValueRef is_nan = compute_with(builder, OP_UGT, magnitude, infinity_bits(TYPE_F32));
    ValueRef quiet = compute_with(builder, OP_OR, bits, INT64_C(1) << (fraction - 1));
    quiet = compute_with(builder, OP_LSHR, quiet, HALF_SHIFT);
    /* Only a NaN could carry into the sign. */
    bits = compute_select(builder, is_nan, quiet, round_off(builder, bits, HALF_SHIFT));
    bits = compute_resize(builder, OP_ZEXT, bits, shaped_like(builder, number, TYPE_I16));
    return build_conversion(builder, OP_BITCAST, bits, shaped_like(builder, number, TYPE_BF16));
}
