/* A command's manual page, made from the same table as its options and its help. */
#ifndef ISEL_TOOLS_MANUAL_H
#define ISEL_TOOLS_MANUAL_H

#include "tools/command.h"

/* To standard output, as roff. */
void write_manual(Command *command);

#endif
