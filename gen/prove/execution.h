/* Symbolic execution of patterns, meanings and the right sides of rules. */
#ifndef ISEL_GEN_PROVE_EXECUTION_H
#define ISEL_GEN_PROVE_EXECUTION_H

#include "gen/prove/formula.h"
#include "tdesc/description.h"

typedef struct Lane {
    Formula bits;
    Formula poison; /* when it is; NULL for never */
} Lane;

/* A scalar has one lane. Several results lie one after another, and `type` is that of each. */
typedef struct Symbolic {
    TypeRef type;
    uint32_t count;
    Lane *lanes;
} Symbolic;

typedef struct AccessedByte {
    Formula guard; /* when it is accessed */
    Formula address;
    Lane value; /* if it is written */
} AccessedByte;

typedef ARRAY(AccessedByte) ByteArray;

/* What one side of a rule does besides yielding a value. */
typedef struct Effects {
    ByteArray reads;
    ByteArray writes;
    uint32_t visible_writes; /* those of earlier instructions */
    Opcode transfer;         /* a branch, a call or the like, */
    Formula transferred;     /* and its operand */
    Formula is_undefined;    /* when poison decides an address, a mask or a transfer */
} Effects;

typedef struct Literal {
    Formula address;
    Formula bits;
} Literal;

/* Zero but for the first six fields is ready. It lasts for one rule, at one `vscale`. */
typedef struct Execution {
    Z3_context z3;
    const Description *description;
    const TargetTables *tables;
    const Rule *const *definitions; /* by row of `intrinsics`, or NULL */
    Arena *arena;
    uint32_t vscale;

    bool is_total; /* as meanings and conditions are; otherwise operations may yield poison */
    Effects effects;
    FormulaArray assumptions;
    FormulaArray garbage; /* the unknowns that operations have introduced */
    ARRAY(Literal) literals;
    uint32_t unknown_count;
    uint32_t intrinsic_depth;
    const char *obstacle; /* what makes the rule opaque; values are then arbitrary */
    const char *latitude; /* an operation with other right results than the one computed here */
    bool depends_on_vscale;
    bool reads_features;
    bool computes_floats; /* so that the bits of a NaN are unspecified */
} Execution;

/* values.c */

Formula execution_unknown(Execution *execution, unsigned width);
Formula execution_garbage(Execution *execution, unsigned width);
uint32_t execution_lane_count(Execution *execution, TypeRef type);

/* Its lanes are still to be set. */
Symbolic symbolic_create(Execution *execution, TypeRef type, uint32_t result_count);
Symbolic symbolic_unknown(Execution *execution, TypeRef type, uint32_t result_count);
Symbolic symbolic_scalar(Execution *execution, TypeRef type, Formula bits);
Symbolic symbolic_result(Execution *execution, Symbolic results, uint32_t index);

/* Notes the obstacle, and returns some value of the step's type. */
Symbolic symbolic_opaque(Execution *execution, const ExpressionStep *step, const char *obstacle);

/* Poison where the condition holds; in a meaning, garbage. */
Lane lane_undefined_if(Execution *execution, Lane lane, Formula condition);

/* Cut down, or extended with garbage. */
Lane lane_resized(Execution *execution, Lane lane, unsigned width);
Lane lane_choice(Z3_context z3, Formula condition, Lane chosen, Lane otherwise);
Symbolic symbolic_bitcast(Execution *execution, Symbolic value, TypeRef type);

/* What a register that was given the value in class `source` holds as another class and type. */
Symbolic register_viewed(Execution *execution, Symbolic value, ClassRef source, ClassRef class_ref,
                         TypeRef type);
Symbolic register_part_of(Execution *execution, Symbolic whole, ClassRef class_ref, PartRef part,
                          ClassRef part_class);
Symbolic register_with_part(Execution *execution, Symbolic whole, ClassRef class_ref, PartRef part,
                            Symbolic value, ClassRef part_class);
Symbolic register_garbage(Execution *execution, ClassRef class_ref);

/* steps.c */

Lane execute_on_lane(Execution *execution, Operation operation, const Lane *operands);
Symbolic execute_steps(Execution *execution, const ExpressionStep *steps, uint32_t count,
                       const Symbolic *variables);
Symbolic execute_expression(Execution *execution, uint32_t expression, const Symbolic *variables);

/* Whether a row of `expressions` holds. Row 0 always does. */
Formula execute_condition(Execution *execution, uint32_t expression, const Symbolic *variables);

/* vectors.c and memory.c */

Symbolic execute_vector_step(Execution *execution, const ExpressionStep *step,
                             const Symbolic *operands);
Symbolic execute_access(Execution *execution, const ExpressionStep *step, const Symbolic *operands);

/* What `address` holds after the first `count` of the writes. */
Lane memory_byte(Execution *execution, const ByteArray *writes, uint32_t count, Formula address);

/* instructions.c */

/* Fills in the results among `operands`, and returns the first, or a form's value. */
Symbolic execute_instruction(Execution *execution, uint32_t row, Symbolic *operands);
Symbolic execute_right_side(Execution *execution, const Rule *rule, const Symbolic *variables);
Symbolic execute_intrinsic(Execution *execution, const ExpressionStep *step,
                           const Symbolic *operands);

#endif
