/* What isel-gen can tell an author about a description. Both functions generate its tables. */
#ifndef ISEL_GEN_CHECK_H
#define ISEL_GEN_CHECK_H

#include "tdesc/description.h"

/* Writes a report on what each processor can compile, and warns of useless rules and expansions
 * through the description's diagnostics. Returns whether there is no gap. */
bool check_description(Text *report, Description *description);

/* One page that needs no other file. */
void write_html(Text *text, Description *description);

#endif
