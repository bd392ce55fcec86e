/* Makes IR from the steps of a pattern or an expansion. */
#ifndef ISEL_TARGET_EXPRESSION_H
#define ISEL_TARGET_EXPRESSION_H

#include "runtime/ir/builder.h"
#include "runtime/ir/fold.h"
#include "runtime/target/tables.h"

static inline Operation step_operation(const ExpressionStep *steps, const ExpressionStep *step)
{
    TypeRef operand_type = step_arity(step) ? steps[step->operands[0]].type : TYPE_VOID;
    return (Operation){step->op, step->type, operand_type, step->detail_type};
}

/* The type of the node that does the operation. */
TypeRef operation_node_type(Function *function, Opcode op, TypeRef type);

/* Builds the first `count` steps into `values`. Accesses to memory are as aligned and as volatile
 * as `original`, if there is one. */
void expression_build(Builder *builder, const ExpressionStep *steps, uint32_t count,
                      const ValueRef *variables, const Node *original, ValueRef *values);

/* What a variable that matches the symbol holds. */
uint64_t symbol_variable(Module *module, SymbolAddress address);

#endif
