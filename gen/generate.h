/* From a checked description to tables. */
#ifndef ISEL_GEN_GENERATE_H
#define ISEL_GEN_GENERATE_H

#include "tdesc/description.h"

/* Compiles the patterns, or fails after reporting the rules that cannot be. The tables live as long
 * as the description. Call it once. */
const TargetTables *generate_tables(Description *description);

/* A C file that defines them as `isel_tables_NAME`, and includes only standard headers. */
void write_tables(Text *text, const TargetTables *tables);

/* A header that declares those, and names the numbers that isel/select.h yields. */
void write_header(Text *text, Description *description);

#endif
