/* Sorting that is quicker than qsort, for what can be packed into a word. */
#ifndef ISEL_SUPPORT_SORT_H
#define ISEL_SUPPORT_SORT_H

#include "runtime/support/arena.h"

#include <stdint.h>

/* Into ascending order. */
void sort_keys(uint64_t *keys, size_t count, Arena *scratch);

#endif
