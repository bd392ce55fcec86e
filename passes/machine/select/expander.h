/* What expand.c and pseudo.c share. */
#ifndef ISEL_SELECT_EXPANDER_H
#define ISEL_SELECT_EXPANDER_H

#include "passes/machine/expand.h"
#include "passes/machine/select/reduce.h"

struct Expander {
    Reducer reducer;
    MachineFunction *machine;
    Function *function;
    InstructionArray spare;
    ValueRef jump;
    Map leaves; /* by register and type */
};

/* `what` is what the target has no way to do. */
_Noreturn void expander_fail(const Expander *expander, const char *what);

/* Selects a node into the destinations; false, with nothing added, if that cannot be done. */
bool expander_try_node(Expander *expander, InstructionArray *out, ValueRef value,
                       const Register *destinations);

#endif
