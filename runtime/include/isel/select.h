/* The selector alone, for a compiler with its own register allocator, frame and emitter.
 *
 *     if (isel_function_select(function) == ISEL_OK)
 *         for (const isel_instruction *each = isel_first_instruction(function); each;
 *              each = isel_next_instruction(each))
 *             switch (isel_instruction_code(each)) { case TOY_ADD: ... case ISEL_COPY: ... }
 *
 * The description needs no convention or frame. `isel-gen --emit=header` names the numbers of its
 * instructions, forms, classes, registers and parts.
 *
 * The result is not in SSA form: phis have become copies, and so have ties and fixed registers. No
 * block falls through. All that the walk yields lasts as long as the function, and may be read by
 * several threads. Given NULL, or an operand of a kind that it does not apply to, a call yields 0
 * or NULL. */
#ifndef ISEL_SELECT_H
#define ISEL_SELECT_H

#include "build.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isel_instruction isel_instruction;
typedef struct isel_operand isel_operand;

/* What is left for you to spell, with its operands. The description's own codes are above 0. */
enum {
    ISEL_LABEL = -1,     /* (block): starts it; selection may add blocks of its own */
    ISEL_JUMP = -2,      /* (block) */
    ISEL_COPY = -3,      /* (to, from), whose classes may differ */
    ISEL_UNDEFINED = -4, /* (to): any value will do */
    ISEL_ADDRESS = -5,   /* (to, local, immediate): their sum */
    ISEL_PARAMETER = -6, /* (to, immediate index): these come first, and only for those in use */
    ISEL_CALL = -7,      /* (result unless it is void, symbol or register, arguments...) */
    ISEL_RETURN = -8     /* (value unless it is void) */
};

/* Each says what the operand's value is. */
typedef enum isel_kind {
    ISEL_KIND_NONE = 0,
    ISEL_KIND_VIRTUAL = 1,   /* a register to allocate, below isel_virtual_count */
    ISEL_KIND_REGISTER = 2,  /* one of the description's */
    ISEL_KIND_IMMEDIATE = 3, /* sign-extended */
    ISEL_KIND_SYMBOL = 4,    /* the offset from it */
    ISEL_KIND_BLOCK = 5,     /* an isel_block */
    ISEL_KIND_LOCAL = 6,     /* from 0, in the order of isel_local; selection may add more */
    ISEL_KIND_LITERAL = 7,   /* the bits to put in a pool */
    ISEL_KIND_FORM = 8       /* its code: it is an addressing mode or the like, with operands */
} isel_kind;

/* A write to a part that keeps the rest of its register counts as a read too. */
enum {
    ISEL_READ = 1,
    ISEL_WRITTEN = 2,
    ISEL_EARLY = 4 /* written before the other operands have been read */
};

/* Ends the building, in place of isel_function_compile and with the same statuses. It simplifies,
 * legalises and selects, but runs no pass over loops or control flow. Parameters, arguments and
 * results must have types that a register class holds. */
ISEL_PUBLIC isel_status isel_function_select(isel_function *function);

ISEL_PUBLIC size_t isel_virtual_count(const isel_function *function);

/* The entry block's label, unless selection has not succeeded; then the rest, up to NULL. */
ISEL_PUBLIC const isel_instruction *isel_first_instruction(const isel_function *function);
ISEL_PUBLIC const isel_instruction *isel_next_instruction(const isel_instruction *instruction);

/* Instructions that share a name share a code. The name is NULL if the description gives none. */
ISEL_PUBLIC int isel_instruction_code(const isel_instruction *instruction);
ISEL_PUBLIC const char *isel_instruction_name(const isel_instruction *instruction);

/* The id of the node at the root of the pattern that it was chosen for; for a constant's
 * instructions, of the first user's. */
ISEL_PUBLIC uint32_t isel_instruction_id(const isel_instruction *instruction);

/* Counting from 0, up to NULL: the results, the others as they were declared, and then any
 * registers that it clobbers. A local stands where a base register would: add its offset in your
 * frame to the immediate that the description adds to that register. */
ISEL_PUBLIC const isel_operand *isel_instruction_operand(const isel_instruction *instruction,
                                                         size_t index);
ISEL_PUBLIC const isel_operand *isel_form_operand(const isel_operand *form, size_t index);

ISEL_PUBLIC isel_kind isel_operand_kind(const isel_operand *operand);
ISEL_PUBLIC int64_t isel_operand_value(const isel_operand *operand);

/* Of a symbol, a form, or one of the description's registers. */
ISEL_PUBLIC const char *isel_operand_name(const isel_operand *operand);

/* Of either kind of register: a set of ISEL_READ, ISEL_WRITTEN and ISEL_EARLY. */
ISEL_PUBLIC unsigned isel_operand_access(const isel_operand *operand);

/* Of a virtual register: its class, and which part of it is meant, or 0 for the whole. */
ISEL_PUBLIC int isel_operand_class(const isel_operand *operand);
ISEL_PUBLIC int isel_operand_part(const isel_operand *operand);

/* Of a local or a literal, in bytes. */
ISEL_PUBLIC size_t isel_operand_size(const isel_operand *operand);
ISEL_PUBLIC size_t isel_operand_alignment(const isel_operand *operand);

#ifdef __cplusplus
}
#endif

#endif
