/* Compares two descriptions by what they declare, wherever and however they say it. */
#ifndef ISEL_GEN_DIFFERENCE_H
#define ISEL_GEN_DIFFERENCE_H

#include "tdesc/description.h"

/* Names each declaration that was removed, changed or added, and returns whether any was. Both
 * descriptions must have been read with the same diagnostics. */
bool write_difference(Text *text, Description *earlier, Description *later);

#endif
