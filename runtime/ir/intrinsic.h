/* The functions whose calls the reader turns into something else: LLVM's intrinsics that have an
 * opcode or are only hints, and the @isel.* that stand for operations which LLVM cannot spell. */
#ifndef ISEL_IR_INTRINSIC_H
#define ISEL_IR_INTRINSIC_H

#include "runtime/ir/opcode.h"
#include "runtime/support/text.h"

typedef enum IntrinsicKind {
    INTRINSIC_NONE,          /* its calls stay calls */
    INTRINSIC_OPERATION,     /* `op` */
    INTRINSIC_OWN_OPERATION, /* `op`, spelt @isel.NAME */
    INTRINSIC_WITH_OVERFLOW, /* a COMPOSE of `op` and `flag` */
    INTRINSIC_HINT,          /* nothing, or an undefined value */
    INTRINSIC_IDENTITY,      /* its first argument */
    INTRINSIC_FALSE,
    INTRINSIC_TRUE,
    INTRINSIC_OBJECT_SIZE,
    INTRINSIC_POINTER_MASK,
} IntrinsicKind;

typedef struct Intrinsic {
    IntrinsicKind kind;
    Opcode op;
    Opcode flag;
} Intrinsic;

/* By base name: the types that follow it are ignored. */
Intrinsic intrinsic_find(String name);

/* Whether the base name is "llvm." or "llvm.experimental.", then `base`. */
bool intrinsic_is_named(String name, const char *base);

/* The base name of the intrinsic that yields both results, or NULL. */
const char *intrinsic_with_overflow(Opcode op, Opcode flag);

/* Whether a call to @isel.NAME may stand for the operation. Its arguments are the operands; then,
 * if it has a detail type, a poison of that; then, if it touches memory, an i64 alignment and an i1
 * that says whether it is volatile. */
bool intrinsic_can_be_own(Opcode op);

/* Writes "isel.NAME". */
void intrinsic_put_own_name(Text *text, Opcode op);

/* Whether the name is LLVM's or isel's to give, so that it needs no declaration. */
bool intrinsic_name_is_reserved(String name);

#endif
