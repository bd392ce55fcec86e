/* Builds integer operations as the builder does, but folds constants and identities, so that a
 * general sequence shrinks to what one case needs. A result may therefore be an operand.
 * They serve vectors too, whose constants are splats. */
#ifndef ISEL_PASSES_COMPUTE_H
#define ISEL_PASSES_COMPUTE_H

#include "runtime/ir/builder.h"

ValueRef compute(Builder *builder, Opcode op, ValueRef left, ValueRef right);
ValueRef compute_with(Builder *builder, Opcode op, ValueRef left, int64_t right);
ValueRef compute_unary(Builder *builder, Opcode op, ValueRef operand);
ValueRef compute_negation(Builder *builder, ValueRef operand);
ValueRef compute_resize(Builder *builder, Opcode extension, ValueRef operand, TypeRef type);
ValueRef compute_select(Builder *builder, ValueRef condition, ValueRef if_true, ValueRef if_false);

/* All ones if the integer is negative, else zero. */
ValueRef compute_sign(Builder *builder, ValueRef operand);

/* Negates the operand where `sign` is all ones, and leaves it where that is zero. */
ValueRef compute_negation_if(Builder *builder, ValueRef sign, ValueRef operand);

/* The integer with the same bits as a float. */
ValueRef compute_bits(Builder *builder, ValueRef operand);

/* Constants of any width: the lowest `count` bits set, and `value << shift`. */
ValueRef constant_low_mask(Function *function, TypeRef type, unsigned count);
ValueRef constant_shifted(Function *function, TypeRef type, int64_t value, unsigned shift);

/* A vector of CONSTANT or UNDEF lanes, in no block: a splat if they agree, and else a COMPOSE. */
ValueRef constant_of_lanes(Function *function, TypeRef type, const ValueRef *lanes, uint32_t count);

/* `lane` in every lane of `type`, or itself if that is a scalar. */
ValueRef compute_splat(Builder *builder, ValueRef lane, TypeRef type);

/* vscale times `factor`. */
ValueRef compute_scaled(Builder *builder, TypeRef type, int64_t factor);

/* Whether it is that integer constant, sign-extended or cut to its type. */
bool value_equals(Function *function, ValueRef value, int64_t constant);

#endif
