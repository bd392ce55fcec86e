/* Asks Z3 whether conditions can hold, and remembers the answers. */
#ifndef ISEL_GEN_PROVE_SOLVER_H
#define ISEL_GEN_PROVE_SOLVER_H

#include "gen/prove/formula.h"

typedef struct Solver {
    Z3_context z3;
    Arena *arena;
    Z3_tactic tactic;
    Z3_model model; /* of the last condition that could hold */
    Map answers;    /* by formula, with its unknowns renamed in order: 2 + a Z3_lbool */
    uint64_t spent; /* in Z3's units of resources, which do not depend on the machine or its load */
} Solver;

void solver_open(Solver *solver, Arena *arena);
void solver_close(Solver *solver);

/* Whether both can; Z3_L_UNDEF if `spent` reaches `deadline` first. Conditions that differ only in
 * the names of their unknowns, as the lanes of a lane-wise rule do, are solved once. */
Z3_lbool solver_can_hold(Solver *solver, Formula premise, Formula condition, uint64_t deadline,
                         Arena *scratch);

/* The same, for a condition that must hold whatever some of its unknowns are. */
Z3_lbool solver_can_hold_for_all(Solver *solver, Formula condition, const FormulaArray *unknowns,
                                 uint64_t deadline, Arena *scratch);

/* A number or a truth value, in the last model. */
Formula solver_value(const Solver *solver, Formula formula);

#endif
