/* Writes IR as text that the reader takes back. */
#ifndef ISEL_IR_PRINTER_H
#define ISEL_IR_PRINTER_H

#include "runtime/ir/module.h"

void module_print(Module *module, Text *text, Arena *scratch);
void function_print(Function *function, Text *text, Arena *scratch);
void type_print(const Module *module, TypeRef type, Text *text);
const char *type_text(const Module *module, TypeRef type, Arena *arena);

#endif
