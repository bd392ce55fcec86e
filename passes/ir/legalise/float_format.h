/* Floats as fields of bits: their constants, and conversions that use integer operations alone. */
#ifndef ISEL_PASSES_FLOAT_FORMAT_H
#define ISEL_PASSES_FLOAT_FORMAT_H

#include "runtime/ir/builder.h"

/* An infinity if the power is too great for the type. */
ValueRef constant_power_of_two(Function *function, TypeRef type, unsigned exponent,
                               bool is_negative);
ValueRef constant_quiet_nan(Function *function, TypeRef type);

/* For integers of any width. The first rounds to nearest, and the second towards zero. */
ValueRef assemble_float(Builder *builder, ValueRef integer, bool is_signed, TypeRef type);
ValueRef integer_part_of_float(Builder *builder, ValueRef number, TypeRef type);

/* Of the two floats around an inexact result, these take the odd one, which can then be rounded
 * again (Boldo and Melquiond). "Up" is away from zero. They serve vectors too. */
ValueRef odd_neighbour(Builder *builder, ValueRef nearest, ValueRef went_up, ValueRef went_down);
ValueRef round_to_odd_float(Builder *builder, ValueRef number);

/* Between a float and a half or a bfloat. The last two serve vectors too. */
ValueRef widen_half(Builder *builder, ValueRef number);
ValueRef round_to_half(Builder *builder, ValueRef number);
ValueRef widen_brain_float(Builder *builder, ValueRef number);
ValueRef round_to_brain_float(Builder *builder, ValueRef number);

#endif
