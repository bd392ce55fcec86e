/* Z3's terms, and the operations of the IR on one lane. Every value is a bit-vector, floats and
 * truth values too; only conditions are Z3's booleans. Equal formulas are equal pointers. */
#ifndef ISEL_GEN_PROVE_FORMULA_H
#define ISEL_GEN_PROVE_FORMULA_H

#include "runtime/ir/fold.h"

#include <z3.h>

typedef Z3_ast Formula;
typedef ARRAY(Formula) FormulaArray;

static inline unsigned formula_width(Z3_context z3, Formula bits)
{
    return Z3_get_bv_sort_size(z3, Z3_get_sort(z3, bits));
}

static inline Formula formula_number(Z3_context z3, uint64_t number, unsigned width)
{
    return Z3_mk_unsigned_int64(z3, number, Z3_mk_bv_sort(z3, width));
}

/* As wide as `like`. */
static inline Formula formula_number_like(Z3_context z3, int64_t number, Formula like)
{
    return Z3_mk_int64(z3, number, Z3_get_sort(z3, like));
}

static inline Formula formula_equals(Z3_context z3, Formula bits, int64_t number)
{
    return Z3_mk_eq(z3, bits, formula_number_like(z3, number, bits));
}

/* In these three, NULL is a condition that never holds. */
Formula formula_either(Z3_context z3, Formula first, Formula second);
Formula formula_both(Z3_context z3, Formula first, Formula second);
Formula formula_differs(Z3_context z3, Formula first, Formula second);

Formula formula_choice(Z3_context z3, Formula condition, Formula chosen, Formula otherwise);

/* All ones if the condition holds, and else zeros. */
Formula formula_mask(Z3_context z3, Formula condition, unsigned width);
Formula formula_bit(Z3_context z3, Formula bits, unsigned index);
Formula formula_is_negative(Z3_context z3, Formula bits);

/* It sees through concatenations, so that a lane mentions only what it depends on. */
Formula formula_field(Z3_context z3, Formula bits, unsigned first, unsigned width);
Formula formula_resized(Z3_context z3, Formula bits, unsigned width, bool is_signed);

/* The first piece is lowest. */
Formula formula_joined(Z3_context z3, const Formula *pieces, uint32_t count);

/* integers.c and floats.c: as fold_words, or NULL for an operation that they do not know. Each also
 * gives the condition under which a program's operation yields poison. */
Formula integer_formula(Z3_context z3, const Operation *operation, const Formula *operands);
Formula integer_poison(Z3_context z3, Opcode op, const Formula *operands);
Formula float_formula(Z3_context z3, const Operation *operation, const Formula *operands);
Formula float_poison(Z3_context z3, const Operation *operation, Formula operand);

Formula float_is_nan(Z3_context z3, Formula bits, TypeRef type);

#endif
