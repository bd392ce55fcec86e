/* The variables of one instruction, rule or expansion, and the types that its terms have. */
#ifndef ISEL_TDESC_SCOPE_H
#define ISEL_TDESC_SCOPE_H

#include "tdesc/checker.h"

/* Zero but for `checker` is an empty scope. */
typedef struct Scope {
    Checker *checker;
    bool kinds_are_types; /* `a: i32`, as in an expansion */
    Variable variables[OPERAND_LIMIT];
    uint32_t count;
    Map searched; /* the terms whose declarations have been taken */
    Map term_numbers;
    Map natural_types; /* by term: 1 + its type */
} Scope;

/* Declares each `name: KIND` within the term, from left to right. */
void scope_declare_all(Scope *scope, const Term *term);

/* The variable that a name or a declaration stands for; NULL, or a failure, if there is none. */
Variable *scope_find(Scope *scope, const Term *term);
Variable *scope_expect(Scope *scope, const Term *term);

static inline uint32_t scope_number(const Scope *scope, const Variable *variable)
{
    return (uint32_t)(variable - scope->variables);
}

/* A key that stands for a term together with something else. */
uint64_t scope_key(Scope *scope, const Term *term, uint32_t detail);

/* Gives its type to a constant that had none. */
void scope_set_type(Scope *scope, Variable *variable, TypeRef type, const Term *place);

/* A call of an operation: its operands, then the types that it states. */
typedef struct Application {
    Opcode op;
    const Term *const *operands;
    uint32_t operand_count;
    TypeRef stated_type; /* of the result */
    TypeRef detail_type;
    const Term *lanes; /* of a shuffle */
} Application;

Application expect_application(Scope *scope, const Term *call);

uint32_t term_result_count(Scope *scope, const Term *term);

/* Whether it calls a name that starts "llvm.". */
bool term_is_intrinsic(const Term *term);

/* vector_typing.c: what its operands say of its result's type, or TYPE_VOID. */
TypeRef vector_result_type(Scope *scope, const Application *application);

/* The type that a term has whatever its place, or TYPE_VOID; of a pair, that of each result. */
TypeRef natural_type(Scope *scope, const Term *term);
TypeRef common_type(Scope *scope, const Term *const *terms, uint32_t count);

#endif
