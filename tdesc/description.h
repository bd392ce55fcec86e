/* A checked description. Its simple declarations are already rows of the tables; gen/
 * normalises and compiles its patterns. */
#ifndef ISEL_TDESC_DESCRIPTION_H
#define ISEL_TDESC_DESCRIPTION_H

#include "runtime/target/subtarget.h"
#include "tdesc/term.h"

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

/* One statement of a meaning: an assignment or an effect. */
typedef struct Outcome {
    const ExpressionStep *steps; /* over the operands, ending with its value; NULL if opaque */
    uint32_t step_count;
    uint8_t first_result; /* the operand that it assigns, and those after it if it has several; */
    uint8_t result_count; /* 0 for an effect, and 1 for a form's value, which is no operand */
} Outcome;

/* What an instruction or form does. Its outcomes all read the operands as they were before it. */
typedef struct Meaning {
    Location location;
    const struct Member *member;
    const Variable *operands;
    ARRAY(Outcome) outcomes;
    bool is_aligned;
} Meaning;

/* Must not move once read. */
typedef struct Description {
    Arena arena;
    Arena scratch; /* lasts for one declaration or rule */
    NameTable names;
    const char *name;
    uint32_t unit_count;
    TableRows rows;
    ARRAY(Rule) rules;
    ARRAY(Rule) expansions;    /* the left sides of those rows, from row 1 on */
    ARRAY(Meaning) meanings;   /* parallel to the rows of `instructions` */
    ARRAY(const char *) files; /* every one that was read */
    StatementArray declarations;
    Map stated_origins; /* by the location of an XML element: a Name */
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

/* Where a statement was first written, as "file:line" with no folder. */
const char *description_origin(Description *description, Location location);

/* Adds a list to `indices`. */
Range description_add_list(Description *description, const uint32_t *values, uint32_t count);

#endif
