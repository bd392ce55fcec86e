/* The normaliser: rewrites IR into the one form that patterns are written against. It serves both
 * the program being compiled and, in isel-gen, every meaning and pattern. docs/normal-form.md
 * states the form. */
#ifndef ISEL_PASSES_NORMALISE_H
#define ISEL_PASSES_NORMALISE_H

#include "runtime/ir/cfg.h"

typedef struct Subtarget Subtarget;

typedef struct NormaliseOptions {
    /* NULL for a pattern, whose parameters stand for its operands. */
    Subtarget *subtarget;
    /* The function has been legalised: make only operations that the subtarget covers. */
    bool keep_legal;
    /* The result is for others to read, so poison must spread no further than it did. Otherwise it
     * is for the back end, to which every value is some fixed bits. */
    bool confine_poison;
} NormaliseOptions;

/* Simplifies, shares equal values and erases dead ones. It leaves control flow as it is; `cfg`
 * needs its dominators. */
void normalise_function(Function *function, const Cfg *cfg, NormaliseOptions options,
                        Arena *scratch);

#endif
