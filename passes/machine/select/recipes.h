/* Remembers what the expander's requests became, so that the matcher sees each kind of request
 * once for a subtarget. */
#ifndef ISEL_SELECT_RECIPES_H
#define ISEL_SELECT_RECIPES_H

#include "runtime/machine/machine.h"

enum { REQUEST_REGISTER_LIMIT = 2 };

/* All on which an expansion may depend. A copy has no `op`. */
typedef struct Request {
    Opcode op;
    uint32_t type; /* of a constant; the class of an access */
    Register registers[REQUEST_REGISTER_LIMIT];
    Register base;
    Size number;          /* a constant, an offset, or the facts of a symbol */
    MachineOperand named; /* the symbol or block, on which nothing depends */
} Request;

typedef struct Recipes Recipes;

/* The subtarget's, which starts empty. */
Recipes *recipes_of(Subtarget *subtarget);

/* Appends what a like request became. False if there has been none. */
bool recipes_follow(Recipes *recipes, MachineFunction *machine, const Request *request,
                    Location location, InstructionArray *out);

/* The request has become the instructions of `out` from `first` on. */
void recipes_record(Recipes *recipes, const MachineFunction *machine, const Request *request,
                    const InstructionArray *out, uint32_t first);

#endif
