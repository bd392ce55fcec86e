/* Lets the interpreter run a target's intrinsics. */
#ifndef ISEL_GEN_INTRINSIC_MEANINGS_H
#define ISEL_GEN_INTRINSIC_MEANINGS_H

#include "tdesc/description.h"

/* Replaces each call of an intrinsic that the description declares by the meanings of the
 * instructions that it selects. Fails at one whose meaning is not known. */
void replace_intrinsics_by_meanings(Function *function, const Description *description,
                                    Subtarget *subtarget);

#endif
