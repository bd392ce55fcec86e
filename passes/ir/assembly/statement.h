/* One statement of inline assembly, while it is lowered. docs/assembly.md has the rules. */
#ifndef ISEL_PASSES_ASSEMBLY_STATEMENT_H
#define ISEL_PASSES_ASSEMBLY_STATEMENT_H

#include "passes/ir/calls/carriers.h"
#include "runtime/machine/assembly.h"

/* The most registers that one operand takes, and the most operands and clobbers. */
enum { ASSEMBLY_WORD_LIMIT = 2, ASSEMBLY_OPERAND_LIMIT = 1000 };

typedef struct AssemblyOperand {
    /* What the constraint string says. */
    String constraint;
    ARRAY(String) codes; /* "r", "Uv", or a register's name in braces */
    bool is_output;
    bool is_early;
    bool is_label;         /* of an `asm goto`; its `constant` counts the labels from 1 */
    const char *condition; /* of a flag output */
    bool is_indirect;      /* its argument is its address */
    bool is_shared;        /* an output to which an input is tied */
    uint32_t tied_to;      /* 1 + the number of that output */

    /* What the call says. */
    TypeRef type; /* TYPE_VOID if it is indirect, and no scalar */
    ValueRef argument;

    /* What was chosen. */
    ConstraintKind kind;
    const ConstraintInfo *memory;
    int64_t constant;
    SymbolAddress address;
    ClassRef class_ref;
    Register registers[ASSEMBLY_WORD_LIMIT]; /* if they are fixed */
    TypeRef carrier;
    uint32_t word_count;
    uint32_t first; /* of the machine instruction's operands */
} AssemblyOperand;

typedef struct AssemblyStatement {
    Function *function;
    const Subtarget *subtarget;
    const TargetTables *tables;
    Arena *arena;
    const Node *node;
    ARRAY(AssemblyOperand) operands;
    ARRAY(Register) clobbers;
    uint32_t label_count; /* with any, the last operand is the number of the one taken, or 0 */
} AssemblyStatement;

#define ASSEMBLY_FAIL(statement, ...)                                                         \
    diagnostics_fail((statement)->function->module->diagnostics, (statement)->node->location, \
                     __VA_ARGS__)

/* Fills `clobbers`, and the first part of each operand. */
void parse_constraints(AssemblyStatement *statement);

/* Fills the last part of an operand that is not tied, but for `first`. */
void choose_operand(AssemblyStatement *statement, AssemblyOperand *operand);

/* Puts operands of two registers in the target's pairs, once all have been chosen. */
void choose_pairs(AssemblyStatement *statement);

const AssemblyTemplate *parse_template(const AssemblyStatement *statement);

#endif
