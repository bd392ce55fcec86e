/* Writes a command's result. */
#ifndef ISEL_TOOLS_OUTPUT_H
#define ISEL_TOOLS_OUTPUT_H

#include "runtime/support/text.h"

/* "-" is standard output. A regular file is replaced whole, or left as it was. Fails through the
 * arena's diagnostics; it also fails, writing nothing, if they already hold an error. */
void output_write(Arena *arena, const char *path, String contents);

#endif
