/* Operations on one scalar or lane, with their poison, undefined bits and undefined behaviour. */
#ifndef ISEL_IR_INTERPRETER_SCALAR_H
#define ISEL_IR_INTERPRETER_SCALAR_H

#include "runtime/ir/fold.h"
#include "runtime/ir/interpreter/value.h"

enum { SCALAR_OPERAND_LIMIT = 4 };

/* Its types are integers or floats. */
typedef struct ScalarStep {
    Operation operation;
    unsigned flags;
    const Cell *operands[SCALAR_OPERAND_LIMIT];
    unsigned widths[SCALAR_OPERAND_LIMIT];
} ScalarStep;

/* For what fold_words computes, but SELECT, and for the functions that it leaves inexact. The
 * result of a pair is one scalar of twice the width. It must not be one of the operands. */
void scalar_compute(Interpreter *interpreter, const ScalarStep *step, Cell *result);

/* For an operation whose operands all have one type. */
void scalar_apply(Interpreter *interpreter, Opcode op, TypeRef type, TypeRef operand_type,
                  const Cell *const *operands, Cell *result);

/* Copies, narrows or widens a number; `extension` is for an integer that gets wider. */
void scalar_resize(Interpreter *interpreter, Opcode extension, TypeRef from, const Cell *value,
                   TypeRef to, Cell *result);

/* Whether `nnan` or `ninf` among the flags makes this value poison. */
bool float_is_excluded(unsigned flags, TypeRef type, const uint64_t *bits);

/* Which bits of the result depend on undefined bits of the operands; if in doubt, a bit does. */
void scalar_spread_undefined(const ScalarStep *step, unsigned width, uint64_t *undefined);

/* For what fold_words leaves inexact: the host's libm answers, in double precision. */
bool scalar_approximate(const Operation *operation, const uint64_t *const *operands,
                        uint64_t *result);
double float_to_double(TypeRef type, const uint64_t *bits);

#endif
