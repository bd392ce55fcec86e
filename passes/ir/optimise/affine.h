/* Values that change by the same amount on every iteration of a loop. */
#ifndef ISEL_PASSES_OPTIMISE_AFFINE_H
#define ISEL_PASSES_OPTIMISE_AFFINE_H

#include "runtime/ir/builder.h"
#include "runtime/ir/cfg.h"

/* `factor * value`, or `factor` alone for NO_VALUE. The loop does not change the value. */
typedef struct Term {
    ValueRef value;
    uint64_t factor;
} Term;

enum { TERM_LIMIT = 3 };

/* `scale * variable + terms + offset`. It wraps as an address does, so it rests on no flag. */
typedef struct Affine {
    ValueRef variable; /* a phi of the header, or NO_VALUE */
    Term scale;
    Term terms[TERM_LIMIT]; /* by rising value */
    uint32_t term_count;
    uint64_t offset;
} Affine;

/* Must be given the nodes of one loop after another, operands before users. */
typedef struct AffineAnalysis {
    Function *function;
    const Cfg *cfg;
    Arena *scratch;
    TypeRef type; /* of an address */
    LoopRef loop;
    BlockRef latch;
    ARRAY(Affine) found;
    Map rows; /* by value: 1 + its row of `found` */
} AffineAnalysis;

void affine_visit(AffineAnalysis *analysis, ValueRef value);

/* Whether a value that has been visited, or is from outside the loop, is affine. */
bool affine_of(const AffineAnalysis *analysis, ValueRef value, Affine *affine);

bool affine_have_same_scale(const Affine *first, const Affine *second);
bool affine_differ_by_constant(const Affine *first, const Affine *second);

/* Builds the value that it has when its variable is `variable`; NO_VALUE stands for 0. */
ValueRef affine_build(Builder *builder, TypeRef type, const Affine *affine, ValueRef variable);

#endif
