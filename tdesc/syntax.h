/* Parses one file of a description. */
#ifndef ISEL_TDESC_SYNTAX_H
#define ISEL_TDESC_SYNTAX_H

#include "tdesc/term.h"

/* What the lexer and the parser share. */
typedef struct Syntax {
    Arena *arena;
    NameTable *names;
    Source source;
    size_t offset;                /* of the next byte to scan */
    char brackets[NESTING_LIMIT]; /* the open ones; '"' for a hole in a string */
    uint32_t depth;
    int previous_token;
    StatementArray statements;
} Syntax;

/* Fails at the first syntax error. Equal names in the result are the same pointer. */
StatementArray syntax_parse(NameTable *names, Source source);

#endif
