/* Runs a module, as LLVM's Language Reference defines it, and stops at undefined behaviour. */
#ifndef ISEL_IR_INTERPRETER_H
#define ISEL_IR_INTERPRETER_H

#include "runtime/ir/module.h"

enum {
    /* For the values and the local variables of all active calls. */
    INTERPRETER_STACK_LIMIT_MIB = 128,
    /* For all live objects: global, local and allocated. */
    INTERPRETER_MEMORY_LIMIT_MIB = 512,
    INTERPRETER_VSCALE_LIMIT = 64,
};

typedef struct Environment {
    const char *const *arguments; /* main's argv */
    uint32_t argument_count;
    unsigned vscale; /* from 1 to the limit */
    void (*write)(void *context, String output);
    void *context;
    Location start; /* of the module's source, for errors about it as a whole */
} Environment;

/* Runs the constructors, `main` and the destructors of a verified module whose calls have not been
 * lowered. Yields the program's exit status, 0 to 255, or fails. */
int module_interpret(Module *module, const Environment *environment, Arena *arena);

#endif
