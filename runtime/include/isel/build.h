/* Builds functions by calls instead of text, and compiles them one at a time.
 *
 *     isel_function *twice = isel_function_create(context, "twice", "i32(i32)");
 *     isel_value x = isel_parameter(twice, 0);
 *     isel_build_return(twice, isel_build(twice, "add", "i32", (isel_value[]){x, x}, 2));
 *     if (isel_function_compile(twice) == ISEL_OK)
 *         fputs(isel_function_assembly(twice, NULL), stdout);
 *     fputs(isel_function_diagnostics(twice), stderr);
 *     isel_function_destroy(twice);
 *
 * A function is in SSA form, and its operations mean what LLVM's do. The first mistake is kept:
 * that call and all later ones do nothing and yield 0, and compiling returns its status. So only
 * the last call needs a check. Every call takes a NULL function for one that memory ran out for.
 *
 * A type is written as in a description: "i1", "i32", "f64", "v4i16", "nxv2f64"; or it is "ptr" or
 * "void". A signature is "RESULT(PARAMETER, ...)", as in "void()" and "i32(ptr, ...)"; "signext" or
 * "zeroext" may follow an integer in it. Strings and arrays are needed only during the call. */
#ifndef ISEL_BUILD_H
#define ISEL_BUILD_H

#include "../isel.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isel_function isel_function;

/* Both belong to one function, and 0 is none. */
typedef uint32_t isel_value;
typedef uint32_t isel_block;

enum { ISEL_ENTRY_BLOCK = 1 };

/* Starts an external function with the C calling convention, for the context's present options and
 * targets. It keeps no tie to the context. NULL if there is no memory for one. */
ISEL_PUBLIC isel_function *isel_function_create(const isel_context *context, const char *name,
                                                const char *signature);
ISEL_PUBLIC void isel_function_destroy(isel_function *function);

/* Ends the building. ISEL_BAD_USAGE is for a mistaken call, and ISEL_BAD_INPUT for a function that
 * is malformed or that the target cannot compile. */
ISEL_PUBLIC isel_status isel_function_compile(isel_function *function);

/* A whole assembly file, or "" unless it has been compiled; `length` may be NULL. Those of
 * functions with different names may be joined into one file. It lasts as long as the function. */
ISEL_PUBLIC const char *isel_function_assembly(const isel_function *function, size_t *length);

/* "", or a line such as "NAME: node ID: error: message". It lasts as long as the function. */
ISEL_PUBLIC const char *isel_function_diagnostics(const isel_function *function);

/* Gives your own id to what is built from now on; 0, as at first, is none. Diagnostics and selected
 * instructions carry it. */
ISEL_PUBLIC void isel_set_id(isel_function *function, uint32_t id);

/* Operations go at the end of the current block, which at first is the entry block. Each block must
 * end with one jump, branch or return, and none may lead to the entry block. */
ISEL_PUBLIC isel_block isel_block_create(isel_function *function);
ISEL_PUBLIC void isel_set_block(isel_function *function, isel_block block);

/* These values may be used in any block. Parameters count from 0. A constant is cut or
 * sign-extended to its type; a float is given by its bits, and a vector has it in every lane. */
ISEL_PUBLIC isel_value isel_parameter(isel_function *function, size_t index);
ISEL_PUBLIC isel_value isel_constant(isel_function *function, const char *type, int64_t bits);

/* So may these, which are pointers: to an external function or variable, and to new stack space.
 * An alignment is in bytes, and a power of two. */
ISEL_PUBLIC isel_value isel_symbol(isel_function *function, const char *name);
ISEL_PUBLIC isel_value isel_local(isel_function *function, size_t size, size_t alignment);

/* An operation with a result of that type. It is named as in a description: "add", "ashr", "slt",
 * "fmul", "sext", "select" and so on. "offset" adds an integer, in bytes, to a pointer. The
 * manual's library.md lists them all. */
ISEL_PUBLIC isel_value isel_build(isel_function *function, const char *operation, const char *type,
                                  const isel_value *operands, size_t count);

/* An address is a pointer, or an integer as wide as one. `flags` is 0 or ISEL_VOLATILE. */
enum { ISEL_VOLATILE = 1 };
ISEL_PUBLIC isel_value isel_build_load(isel_function *function, const char *type,
                                       isel_value address, size_t alignment, unsigned flags);
ISEL_PUBLIC void isel_build_store(isel_function *function, isel_value value, isel_value address,
                                  size_t alignment, unsigned flags);

/* Yields 0 if the result is void. */
ISEL_PUBLIC isel_value isel_build_call(isel_function *function, const char *signature,
                                       isel_value callee, const isel_value *arguments,
                                       size_t count);

/* A phi goes at the start of the current block. Give it one value for each predecessor, at any time
 * before the building ends. */
ISEL_PUBLIC isel_value isel_build_phi(isel_function *function, const char *type);
ISEL_PUBLIC void isel_add_incoming(isel_function *function, isel_value phi, isel_value value,
                                   isel_block predecessor);

/* A condition is an i1. A void function returns 0. */
ISEL_PUBLIC void isel_build_jump(isel_function *function, isel_block target);
ISEL_PUBLIC void isel_build_branch(isel_function *function, isel_value condition,
                                   isel_block if_true, isel_block if_false);
ISEL_PUBLIC void isel_build_return(isel_function *function, isel_value value);

#ifdef __cplusplus
}
#endif

#endif
