/* Terms and statements. The parser's tree and the expanded description have the same shape: the
 * expander evaluates one into the other, leaving only the kinds up to TERM_MEMBER. */
#ifndef ISEL_TDESC_TERM_H
#define ISEL_TDESC_TERM_H

#include "runtime/ir/type.h"

enum { NESTING_LIMIT = 200 };

typedef enum TermKind {
    TERM_NUMBER,
    TERM_TRUTH, /* `number` is 0 or 1 */
    TERM_STRING,
    TERM_TEMPLATE, /* a string with holes: its items are strings, and what is in the holes */
    TERM_NAME,
    TERM_LIST,
    TERM_RANGE,  /* three numbers: the first, the last and the step */
    TERM_CALL,   /* of `text`, on the items; operators become calls of operations */
    TERM_BIND,   /* first: second */
    TERM_INDEX,  /* first[second] */
    TERM_MEMBER, /* first.text */
    TERM_APPLY,  /* first(the rest) */
    TERM_OPERATOR,
    TERM_MAPPING, /* [first for second in third] */
    TERM_DEFINITION,
} TermKind;

typedef struct Term Term;
typedef ARRAY(const Term *) TermArray;

struct Term {
    TermKind kind;
    Location location;
    uint32_t depth;
    uint32_t count;
    const Term *const *items;
    union {
        int64_t number;
        const char *text;
        const struct Definition *definition;
    };
};

/* The values that a family's variables had, innermost first. With no variable, the value is a call
 * that inserted statements. */
typedef struct Member {
    const struct Member *outer;
    const Term *variable;
    const Term *value;
} Member;

typedef struct Statement Statement;
typedef ARRAY(Statement *) StatementArray;

/* `a = b` has the keyword "=", an effect has "do", and `a => b` is two arguments. A block under
 * `when` has been dissolved: each of its statements has the condition among its `conditions`. */
struct Statement {
    const char *keyword;
    Location location;
    TermArray arguments;
    StatementArray body;
    StatementArray alternative; /* after `else` */
    bool has_body;
    TermArray conditions;
    uint32_t inherited_conditions; /* how many of those are the enclosing statement's */
    const Member *member;
};

Term *term_create(Arena *arena, TermKind kind, Location location, const Term *const *items,
                  uint32_t count);
const Term *term_number(Arena *arena, Location location, int64_t number);
const Term *term_truth(Arena *arena, Location location, bool truth);
const Term *term_text(Arena *arena, TermKind kind, Location location, const char *text);

/* The term that tests whether `value` is in a TERM_RANGE. */
const Term *term_is_within(Arena *arena, const Term *value, const Term *range);

bool term_is_text(const Term *term); /* a name or a string */
bool term_is_name(const Term *term, const char *name);
bool term_is_call(const Term *term, const char *name);
bool term_equals(const Term *first, const Term *second);

/* As it would be written, cut short if long. Names and strings are their text alone. */
const char *term_spelling(Arena *arena, const Term *term);

/* The same for a report: strings have their quotes and holes, and it is cut much later. */
void term_put_source(Text *text, const Term *term);

/* Adds notes that say which member of a family an error is in, if it is in one. */
void member_note(Diagnostics *diagnostics, Arena *arena, const Member *member);

/* The type that a term names, or TYPE_VOID. */
TypeRef term_type(const Term *term);

bool statement_is(const Statement *statement, const char *keyword);
bool statement_has_sides(const Statement *statement); /* `KEYWORD left => right` */

#endif
