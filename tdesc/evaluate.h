/* Evaluates expressions while a description expands. What cannot be computed stays as a term. */
#ifndef ISEL_TDESC_EVALUATE_H
#define ISEL_TDESC_EVALUATE_H

#include "tdesc/term.h"

enum { EXPANSION_STEP_LIMIT = 20000000, LIST_LIMIT = 65536, STRING_LIMIT = 65536 };

typedef struct Binding {
    const struct Binding *previous;
    const char *name;
    const Term *value;
    uint32_t order; /* among the global ones */
} Binding;

/* What an expression can see. */
typedef struct Environment {
    const Binding *locals;
    uint32_t global_count;
    bool is_global;
    uint32_t file;
    Location call_site; /* stands for every place in a definition that another file calls */
} Environment;

typedef struct Definition {
    const Statement *statement; /* its arguments: name, parameters, and the value if it has one */
    Environment environment;
} Definition;

typedef struct Evaluator {
    Arena *arena;
    ARRAY(const Binding *) globals;
    Map globals_by_name;
    uint32_t steps;
    uint32_t depth;
} Evaluator;

#define EVALUATE_FAIL(evaluator, location, ...) \
    diagnostics_fail((evaluator)->arena->diagnostics, location, __VA_ARGS__)

const Term *evaluate(Evaluator *evaluator, const Environment *environment, const Term *term);

/* The value of a name, or NULL. */
const Term *environment_find(const Evaluator *evaluator, const Environment *environment,
                             const Term *name);

/* Binds a name, or each name in a list. */
void environment_bind(Evaluator *evaluator, Environment *environment, const Term *binder,
                      const Term *value);

/* The environment of a definition's body, for a call whose arguments have been evaluated. */
Environment environment_of_call(Evaluator *evaluator, const Definition *definition,
                                const Term *call);

/* Count work against the limits. Each entry is matched by `depth--`. */
void evaluator_spend(Evaluator *evaluator, uint32_t steps, Location location);
void evaluator_enter(Evaluator *evaluator, Location location);

/* The items of a list or range, as a list. */
const Term *evaluate_items(Evaluator *evaluator, const Term *value, Location location);

/* builtin.c. Both take a TERM_CALL, and yield it if there is nothing to compute. */
const Term *apply_operator(Evaluator *evaluator, const Term *call);
const Term *apply_builtin(Evaluator *evaluator, const Term *call);

#endif
