/* What the checks of instructions and of rules share. */
#ifndef ISEL_TDESC_RULE_H
#define ISEL_TDESC_RULE_H

#include "tdesc/computation.h"

/* Adds the rows of an instruction's syntax. */
Range check_syntax(Scope *scope, const Term *syntax);

/* check_units.c. The second returns false if the line is not about how the instruction issues. */
uint16_t default_unit(const Checker *checker, const Statement *instruction);
bool check_issue_line(Scope *scope, const Statement *line, InstructionInfo *info);

/* A rule with that pattern, and nothing else so far. */
Rule rule_with_pattern(const Computation *pattern, StepRef root, const Statement *statement);

/* The class of the register that an operand is, if it is one that can be copied. */
ClassRef operand_class(const Checker *checker, const OperandInfo *operand);

/* What a rule's right side has to yield. */
typedef struct Goal {
    TypeRef type;          /* TYPE_VOID for an effect */
    uint32_t nonterminal;  /* if the rule names one */
    uint32_t result_count; /* if there are several */
    Range result_types;    /* if they differ in type */
} Goal;

/* Completes `rule` and adds it: several times over, if instructions of one name fit equally well
 * under different conditions. */
void add_rule_with_right_side(Scope *scope, const Statement *statement, Rule rule, Goal goal);

/* check_twins.c. `line` is a `replaces` of the instruction in `row`, whose operands are `scope`. */
void check_twin(Scope *scope, uint32_t row, const Statement *line);
bool check_guard_line(Scope *scope, const Statement *line, InstructionInfo *info);

#endif
