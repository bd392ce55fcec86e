/* Reads LLVM's text IR. */
#ifndef ISEL_IR_READER_H
#define ISEL_IR_READER_H

#include "runtime/ir/module.h"

/* Fills an empty module, or fails. Alignments that the text leaves out depend on the data layout,
 * so once the triple is known, `default_layout` (if not NULL) is asked for the layout of a module
 * that states none; it may return NULL for LLVM's default. */
void module_read(Module *module, Source source, const char *(*default_layout)(void *, Module *),
                 void *argument);

/* The same in steps. Whoever creates a reader must free it, before its module, whatever fails. */
typedef struct Reader Reader;
Reader *reader_create(Module *module, Source source);
void reader_free(Reader *reader);

/* If it `may_postpone`, a function's `body` may have no nodes until reader_read_body replaces it
 * with one that lives in `arena`. */
void reader_read_module(Reader *reader, bool may_postpone,
                        const char *(*default_layout)(void *, Module *), void *argument);
void reader_read_body(Reader *reader, SymbolRef symbol, Arena *arena);

#endif
