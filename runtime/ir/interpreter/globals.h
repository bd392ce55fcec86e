/* Gives the module's symbols their addresses, and its variables their first values. */
#ifndef ISEL_IR_INTERPRETER_GLOBALS_H
#define ISEL_IR_INTERPRETER_GLOBALS_H

#include "runtime/ir/interpreter/state.h"

/* A block's address is its function's, plus this for each BlockRef. */
enum { BLOCK_SPACING = 4 };

void globals_create(Interpreter *interpreter);
uint64_t symbol_address(Interpreter *interpreter, SymbolRef reference);

#endif
