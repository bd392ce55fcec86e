/* What the pure scalar operations compute. The normaliser, the interpreter and the conditions of
 * rules all take their arithmetic from here. */
#ifndef ISEL_IR_FOLD_H
#define ISEL_IR_FOLD_H

#include "runtime/ir/opcode.h"
#include "runtime/ir/type.h"

/* An operation at particular types: what is legal or not, and what an expansion stands for. */
typedef struct Operation {
    Opcode op;
    TypeRef type;         /* of the result; of each result, if there are several */
    TypeRef operand_type; /* of the first operand, or TYPE_VOID */
    TypeRef detail_type;  /* or TYPE_VOID */
} Operation;

/* Whether fold_integer computes the operation, given integers of at most 64 bits. */
bool fold_integer_handles(Opcode op);

/* For SHAPE_INTEGER and SHAPE_TEST operations, SELECT, SCMP, UCMP, CONCAT, BITCAST and the integer
 * resizes. Values are zero-extended. It is total: division by zero gives 0 (the remainder is the
 * dividend), and a shift by the width or more shifts every bit out. */
uint64_t fold_integer(const Operation *operation, const uint64_t *operands);

/* The same for any integer and float types, with each value as its words (wide.h). Returns false
 * where the result is not exactly defined, as for `sin` or a conversion to an integer that cannot
 * hold it. FMULADD is fused. The two results of a pair are the low and the high half of `result`,
 * an integer of twice the width. */
bool fold_words(const Operation *operation, const uint64_t *const *operands, uint64_t *result);

#endif
