/* A checked description. Its simple declarations are already rows of the tables; gen/
 * normalises and compiles its patterns. */
#ifndef ISEL_TDESC_DESCRIPTION_H
#define ISEL_TDESC_DESCRIPTION_H

#include "runtime/target/subtarget.h"

/* The tables while they grow. */
typedef struct TableRows {
#define RECORD(Type, table) ARRAY(Type) table;
#define FIELD(kind, name)
#define END_RECORD(Type)
#include "runtime/target/tables.def"
} TableRows;

/* What a pattern binds, or an operand of an instruction. */
typedef struct Variable {
    const char *name;
    OperandInfo info;
    Location location;
    const struct Term *range; /* of a constant, if it has one */
} Variable;

/* A pattern and its right side. */
typedef struct Rule {
    Location location;
    const struct Member *member;
    bool is_meaning;               /* an instruction's own, which need not be usable as a pattern */
    const ExpressionStep *pattern; /* over the variables, and not yet normalised */
    uint32_t pattern_size;
    const Variable *variables;
    uint32_t used_variables; /* a bit for each that the pattern must bind */
    uint32_t slot_variables; /* a bit for each register that a stack slot may stand for */
    ClassRef result_class;
    RuleInfo info; /* all but `origin` and `pattern` */
} Rule;

/* Must not move once read. */
typedef struct Description {
    Arena arena;
    Arena scratch; /* lasts for one declaration or rule */
    NameTable names;
    const char *name;
    uint32_t unit_count;
    TableRows rows;
    ARRAY(Rule) rules;
    ARRAY(const char *) files; /* every one that was read */
} Description;

typedef struct IncludePath {
    const char *const *folders;
    uint32_t count;
} IncludePath;

/* Reads, expands and checks a description, or fails after reporting its errors. Either way,
 * description_free releases it. */
void description_read(Description *description, Diagnostics *diagnostics, const char *path,
                      IncludePath includes);
void description_free(Description *description);

/* Adds a list to `indices`. */
Range description_add_list(Description *description, const uint32_t *values, uint32_t count);

#endif
