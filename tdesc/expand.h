/* Expands a description: its includes, families, definitions and `when` blocks. */
#ifndef ISEL_TDESC_EXPAND_H
#define ISEL_TDESC_EXPAND_H

#include "tdesc/description.h"
#include "tdesc/term.h"

enum { FORMAT_VERSION = 1, INCLUDE_DEPTH_LIMIT = 32 };

/* The declarations, with nothing left to evaluate. Records the files that it reads, and fails after
 * reporting the first error in each statement of each file. */
StatementArray description_expand(Description *description, const char *path, IncludePath includes);

#endif
