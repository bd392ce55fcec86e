/* Writes a module as ELF assembly. Nothing that the module names can become a directive. */
#ifndef ISEL_PASSES_EMIT_H
#define ISEL_PASSES_EMIT_H

#include "runtime/machine/machine.h"

typedef struct EmitOptions {
    bool function_sections;
    bool data_sections;
    const char *label_tag; /* sets its labels apart from those of other files, or NULL */
} EmitOptions;

typedef struct Emitter Emitter;

/* Starts the file, which declares `subtarget`. The emitter lives in the module's arena. */
Emitter *emit_file_start(Module *module, const Subtarget *subtarget, EmitOptions options,
                         Text *out);

/* Its ranges are settled. Nothing of the machine function or its source is used afterwards. */
void emit_function(Emitter *emitter, const MachineFunction *machine);

/* The module's variables, aliases and declarations, with those that compiling it added. */
void emit_file_end(Emitter *emitter);

#endif
