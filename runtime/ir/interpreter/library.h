/* The few functions of the C library that a program may call without defining them. */
#ifndef ISEL_IR_INTERPRETER_LIBRARY_H
#define ISEL_IR_INTERPRETER_LIBRARY_H

#include "runtime/ir/interpreter/state.h"

typedef struct LibraryCall {
    SymbolRef symbol;
    const Argument *arguments;
    uint32_t count;
    TypeRef result_type;
    Cell *result;
} LibraryCall;

/* Refuses any other function by name. */
void library_call(Interpreter *interpreter, const LibraryCall *call);

/* An argument that must be there, and be a defined integer or pointer. */
uint64_t library_integer(Interpreter *interpreter, const LibraryCall *call, uint32_t index);
double library_float(Interpreter *interpreter, const LibraryCall *call, uint32_t index);

/* Appends the bytes before the first NUL, or `limit` bytes if that is fewer. */
void library_read_string(Interpreter *interpreter, uint64_t address, uint64_t limit, Text *text);

/* Appends what printf prints for the format that is argument `index`, and those after it. */
void library_format(Interpreter *interpreter, const LibraryCall *call, uint32_t index, Text *text);

#endif
