/* Proofs that a description's rules and expansions are right. Only the isel-gen program has them.
 */
#ifndef ISEL_GEN_PROVE_PROVE_H
#define ISEL_GEN_PROVE_PROVE_H

#include "tdesc/description.h"

/* The first wrong rule of a line. */
typedef struct Refutation {
    Location location;
    const struct Member *member;
    const char *message; /* with the counterexample */
} Refutation;

typedef ARRAY(Refutation) RefutationArray;

/* Writes what is left unproved, and the counts. `effort` is a number that multiplies the work
 * allowed for one rule, or "" for 1. */
RefutationArray prove_description(Text *report, Description *description, const char *effort);

#endif
