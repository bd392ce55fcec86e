/* Says which source line each instruction came from, and which function, inlined or not. */
#ifndef ISEL_PASSES_EMIT_LINES_H
#define ISEL_PASSES_EMIT_LINES_H

#include "passes/machine/emit/emitter.h"

/* After the function's label. NULL if it has no debug information. */
LineWriter *lines_start_function(Emitter *emitter, const MachineFunction *machine);

/* Before an instruction that starts a packet. */
void lines_before(LineWriter *writer, const MachineInstruction *instruction);

void lines_end_function(LineWriter *writer);

/* Last of all, for it leaves the emitter in a section that it does not know. */
void lines_end_file(Emitter *emitter);

#endif
