/* Gives physical registers to the few instructions that one rule has made after allocation. */
#ifndef ISEL_SELECT_SNIPPET_H
#define ISEL_SELECT_SNIPPET_H

#include "passes/machine/select/reduce.h"

typedef struct Snippet {
    MachineFunction *machine;
    InstructionArray instructions; /* on virtual registers numbered from the first */
    Home results[RESULT_LIMIT];
    Register destinations[RESULT_LIMIT];
    uint32_t result_count;
} Snippet;

/* The results go to their destinations, and other values there too or to the frame's scratch
 * registers. Returns false if those are too few. */
bool snippet_assign(Snippet *snippet);

#endif
