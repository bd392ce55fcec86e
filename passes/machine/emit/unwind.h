/* Writes a function's frame notes as unwind directives. */
#ifndef ISEL_PASSES_EMIT_UNWIND_H
#define ISEL_PASSES_EMIT_UNWIND_H

#include "passes/machine/emit/emitter.h"

typedef struct UnwindWriter {
    Text *out;
    const MachineFunction *machine;
    const uint32_t *numbers; /* by register: 1 + its DWARF number; NULL for no `.cfi` directives */
    bool is_in_epilogue;
} UnwindWriter;

/* Once, before any function. */
void unwind_start_file(Emitter *emitter);

/* After the function's label. */
UnwindWriter unwind_start_function(Emitter *emitter, const MachineFunction *machine);

/* After the instructions from `first` to just before `end`, which no open packet holds.
 * `is_last` says that no code follows their block. */
void unwind_after(UnwindWriter *writer, const MachineInstruction *first,
                  const MachineInstruction *end, bool is_last);

void unwind_end_function(const UnwindWriter *writer);

#endif
