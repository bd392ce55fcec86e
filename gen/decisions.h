/* Factors the rules' patterns into decision trees. */
#ifndef ISEL_GEN_DECISIONS_H
#define ISEL_GEN_DECISIONS_H

#include "tdesc/description.h"

/* Fills `roots`, `decisions` and `edges` from the given rows of `rules`. */
void build_decisions(Description *description, const IndexArray *rules);

#endif
