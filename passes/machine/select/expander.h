/* What expand.c and pseudo.c share. */
#ifndef ISEL_SELECT_EXPANDER_H
#define ISEL_SELECT_EXPANDER_H

#include "passes/machine/expand.h"
#include "passes/machine/select/recipes.h"
#include "passes/machine/select/reduce.h"

struct Expander {
    Reducer reducer; /* has no matcher until a request needs one */
    Recipes *recipes;
    MachineFunction *machine;
    Function *function;
    InstructionArray spare;

    Map leaves; /* by register and type */
};

/* `what` is what the target has no way to do. */
_Noreturn void expander_fail(const Expander *expander, const char *what);

/* `value` is a constant or a symbol. */
void expand_constant(Expander *expander, InstructionArray *out, Register to, ValueRef value);

#endif
