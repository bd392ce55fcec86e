/* The part of fold_words that deals with floats. */
#ifndef ISEL_IR_FOLD_FLOAT_H
#define ISEL_IR_FOLD_FLOAT_H

#include "runtime/ir/fold.h"

bool fold_float(const Operation *operation, const uint64_t *const *operands, uint64_t *result);

#endif
