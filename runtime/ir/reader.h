/* Reads LLVM's text IR. */
#ifndef ISEL_IR_READER_H
#define ISEL_IR_READER_H

#include "runtime/ir/module.h"

/* Fills an empty module, or fails. Alignments that the text leaves out depend on the data layout,
 * so once the triple is known, `default_layout` (if not NULL) is asked for the layout of a module
 * that states none; it may return NULL for LLVM's default. */
void module_read(Module *module, Source source, const char *(*default_layout)(void *, Module *),
                 void *argument);

#endif
