/* Control flow and calls. The program's stack is an array of frames, not the host's stack. */
#ifndef ISEL_IR_INTERPRETER_EXECUTE_H
#define ISEL_IR_INTERPRETER_EXECUTE_H

#include "runtime/ir/interpreter/state.h"

/* Runs a defined function until it returns or the program exits. If `gives_status`, what it
 * returns is the exit status. */
void execute_function(Interpreter *interpreter, SymbolRef symbol, const Argument *arguments,
                      uint32_t count, bool gives_status);

/* The function whose address this is, or else stops the program. */
SymbolRef function_at(Interpreter *interpreter, uint64_t address);

#endif
