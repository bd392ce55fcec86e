/* Turns terms into typed, straight-line steps: meanings, patterns, conditions and predicates. */
#ifndef ISEL_TDESC_COMPUTATION_H
#define ISEL_TDESC_COMPUTATION_H

#include "tdesc/scope.h"

typedef uint16_t StepRef;
typedef ARRAY(ExpressionStep) StepArray;

/* What the names in a computation may stand for. */
typedef enum Inputs { INPUTS_OPERANDS, INPUTS_CONSTANTS, INPUTS_FEATURES } Inputs;

/* Zero but for the first two fields is an empty one. Equal steps are shared, and constants fold. */
typedef struct Computation {
    Scope *scope;
    Inputs inputs;
    Location location;
    StepArray steps;
    Map compiled;          /* by term and type: 1 + its step */
    uint32_t requirements; /* 1 + the step that is the conjunction of all so far */
} Computation;

/* typing.c. The term must have the type `wanted`, unless that is TYPE_VOID. The second function
 * also accepts an effect or a pair. */
StepRef compile_value(Computation *computation, const Term *term, TypeRef wanted);
StepRef compile_root(Computation *computation, const Term *term, TypeRef wanted);

/* vector_typing.c */
StepRef compile_vector_operation(Computation *computation, const Term *call,
                                 const Application *application, TypeRef type);

/* intrinsics.c. With a `result_count` of 0, it has as many results as it was first given. */
StepRef compile_intrinsic(Computation *computation, const Term *call, TypeRef type,
                          uint32_t result_count);
/* The same, where the results may differ in type; `result_types` is empty if they do not. */
StepRef compile_mixed_intrinsic(Computation *computation, const Term *call, TypeRef type,
                                uint32_t result_count, Range result_types);
void note_intrinsic_effects(Checker *checker, const Rule *rule);

/* Whether the type can hold the number, as signed or as unsigned. */
bool number_fits(int64_t number, TypeRef type);

StepRef computation_add(Computation *computation, ExpressionStep step);
StepRef computation_constant(Computation *computation, TypeRef type, uint64_t bits);

static inline const ExpressionStep *computation_step(const Computation *computation, StepRef step)
{
    return &computation->steps.items[step];
}

/* Repeats a row of `expressions`, on `arguments` or, if that is NULL, on the same variables. */
StepRef computation_inline(Computation *computation, uint32_t expression, const StepRef *arguments);

/* Adds an i1 to the conjunction; returns whether that asks for anything new. */
bool computation_require(Computation *computation, StepRef condition);
bool computation_is_impossible(const Computation *computation);

/* The steps that `root` needs, ending with it, in the description's arena. */
StepArray computation_extract(const Computation *computation, StepRef root);

/* As a row of `expressions`; the conjunction is 0 if it always holds. */
uint32_t computation_finish(Computation *computation, StepRef root);
uint32_t computation_finish_requirements(Computation *computation);

/* When an instruction or rule applies. */
typedef struct Conditions {
    Computation predicate;
    Computation condition;
} Conditions;

/* Those of the statement's `when`s, and of the scope's ranges and classes. */
Conditions check_conditions(Scope *scope, const Statement *statement);

#endif
