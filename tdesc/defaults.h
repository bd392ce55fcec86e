/* Makes checked declarations independent of where they stand: a statement that sets a default for
 * the instructions after it gives way to a line in each of them. */
#ifndef ISEL_TDESC_DEFAULTS_H
#define ISEL_TDESC_DEFAULTS_H

#include "tdesc/term.h"

/* For `issue_as`, which lasts to the end of its file. */
StatementArray state_default_units(Arena *arena, StatementArray declarations);

/* For `predicable`, which lasts to the end of the description. */
StatementArray state_default_predicable(Arena *arena, StatementArray declarations);

#endif
