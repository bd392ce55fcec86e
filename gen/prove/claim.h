/* What a description asserts, and the ways in which that could be false. */
#ifndef ISEL_GEN_PROVE_CLAIM_H
#define ISEL_GEN_PROVE_CLAIM_H

#include "gen/prove/execution.h"
#include "gen/prove/solver.h"

typedef enum ClaimKind { CLAIM_RULE, CLAIM_EXPANSION, CLAIM_OPPOSITE } ClaimKind;

typedef struct Claim {
    ClaimKind kind;
    const Rule *rule; /* of an opposite, only its place and its variables */
    uint32_t row;     /* of the expansion, or of the instruction that has the opposite */
} Claim;

typedef enum FaultKind {
    FAULT_VALUE,
    FAULT_POISON,
    FAULT_READ,
    FAULT_WRITE,
    FAULT_STORED_BYTE,
    FAULT_TRANSFER,
    FAULT_UNDEFINED,
} FaultKind;

typedef struct Fault {
    FaultKind kind;
    Formula condition;
    uint32_t lane;
    Formula address;
    Formula expected;
    Formula found;
    Formula excuse; /* when the pattern is poison there */
} Fault;

/* Both sides of a claim, executed on the same unknowns. It holds if no fault can occur. */
typedef struct Comparison {
    Symbolic variables[OPERAND_LIMIT];
    Symbolic expected;
    Formula premise;
    FormulaArray choices; /* garbage in the pattern, which the right side may choose as it likes */
    ByteArray reads;      /* the pattern's */
    ARRAY(Fault) faults;
} Comparison;

/* With `heeds_forms`, a nonterminal has only the values that its forms give, and otherwise any. */
void claim_compare(Execution *execution, const Claim *claim, bool heeds_forms,
                   Comparison *comparison);

/* counterexample.c: puts the solver's model into words. */
const char *counterexample_text(Execution *execution, const Solver *solver, const Claim *claim,
                                const Comparison *comparison);

#endif
