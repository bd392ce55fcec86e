/* What the printer's files share.
 *
 * Values and unnamed blocks are numbered in order. The local names that the printer makes up begin
 * with a dot, so a block whose own name does is numbered too. */
#ifndef ISEL_IR_PRINTER_STATE_H
#define ISEL_IR_PRINTER_STATE_H

#include "runtime/ir/printer.h"

typedef struct Printer {
    Module *module;
    Arena *scratch;
    Text *out;
    Text *line; /* an instruction gathers here, while those that it needs first go to `out` */
    Text declarations;
    NameTable declared;
    uint32_t hinted_loop_count;

    const Function *function;
    uint32_t *value_numbers;
    uint32_t *block_numbers; /* each plus one; 0 if the block keeps its name */
    bool *is_addressed;      /* by block: its name has to be known outside the body */
    Map edge_counts;
    uint32_t temporary_count;
} Printer;

static inline void print_text(Printer *printer, const char *text)
{
    text_put(printer->line, text);
}

static inline void print_type(Printer *printer, TypeRef type)
{
    type_print(printer->module, type, printer->line);
}

static inline uint64_t edge_key(BlockRef from, BlockRef to)
{
    return (uint64_t)from << 32 | to;
}

/* values.c */
void print_quoted(Text *text, String string);
void print_name(Text *text, const char *sigil, String name);
void print_symbol(Printer *printer, SymbolRef symbol);
/* Without the `%`. */
void print_block_name(Printer *printer, BlockRef block);
void print_value(Printer *printer, ValueRef value);
void print_typed(Printer *printer, ValueRef value);
/* Typed, and made a pointer if lowering has made it an integer. */
void print_address(Printer *printer, ValueRef value);
void print_flags(Printer *printer, const Node *node);
/* The part of an instruction or constant expression that follows its name and flags. */
void print_operands(Printer *printer, const Node *node, bool is_constant);
TypeRef declared_type(const Printer *printer, uint32_t member);

/* calls.c; each attribute follows a space. */
void print_attributes(Printer *printer, const Attributes *attributes);
void print_convention_and_result(Printer *printer, const Signature *signature, TypeRef result);
void print_call(Printer *printer, const Node *node);
/* As its type and value, with attributes between. */
void print_argument(Printer *printer, ValueRef value, bool is_address,
                    const Attributes *attributes);

/* intrinsics.c */
/* Whether LLVM has no way to say it, at these types. */
bool needs_own_spelling(const Function *function, const Node *node);
/* For an operation that has no instruction of its own. */
void print_intrinsic(Printer *printer, const Node *node);
/* The call that joins what a `store_fields` stores, or else deals out the value named `loaded`. */
void print_interleaving(Printer *printer, const Node *access, TypeRef whole, const char *loaded);
/* The name of the intrinsic that a COMPOSE and its two operands are all of, or NULL. */
const char *overflow_intrinsic_of(const Function *function, const Node *node);

/* body.c */
void print_body(Printer *printer, const Function *function);
/* Defines them as variables. */
void print_jump_tables(Printer *printer, const Function *function);
void number_body(Printer *printer, const Function *function);

#endif
