/* Puts rows of the tables into words, for reports. */
#ifndef ISEL_TARGET_WORDING_H
#define ISEL_TARGET_WORDING_H

#include "runtime/target/subtarget.h"

/* As the description writes it, on one line: "add {d}, {a}, #{n}". */
void put_instruction_syntax(Text *text, const TargetTables *tables, const InstructionInfo *info);

/* The instructions or the form that a rule yields, each in quotes. */
void put_rule_result(Text *text, const TargetTables *tables, const RuleInfo *rule);

/* The value of the last step, cut short if it is long. The variables are `operands` or, if that is
 * NULL, features. */
void put_steps(Text *text, const TargetTables *tables, const ExpressionStep *steps, uint32_t count,
               const OperandInfo *operands);
void put_expression(Text *text, const TargetTables *tables, uint32_t expression,
                    const OperandInfo *operands);

/* "sdiv on i32", "sext on i8 to i32". */
void put_operation(Text *text, Operation operation);

/* The parts of a predicate that do not hold: "hwdiv && !soft-float". */
void put_unmet_features(Text *text, const Subtarget *subtarget, uint32_t predicate);

#endif
