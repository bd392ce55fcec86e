/* libisel compiles LLVM's text IR to assembly, in memory.
 *
 *     isel_context *context = isel_context_create();
 *     isel_set_option(context, "mtriple", triple);
 *     if (isel_compile(context, "input.ll", text, length) == ISEL_OK)
 *         fputs(isel_assembly(context, NULL), stdout);
 *     fputs(isel_diagnostics(context), stderr);
 *     isel_context_destroy(context);
 *
 * The library has no global state: threads may work at once, each with its own context. It never
 * prints, exits or aborts, and takes a NULL context for one that memory ran out for. Link it with
 * `pkg-config --cflags --libs isel`.
 *
 * isel/build.h builds functions by calls, isel/select.h offers the selector alone, and isel/gen.h
 * loads a description at run time. */
#ifndef ISEL_H
#define ISEL_H

#include <stddef.h>

#if defined(__GNUC__)
#define ISEL_PUBLIC __attribute__((visibility("default")))
#else
#define ISEL_PUBLIC
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Holds options, and the results of the latest call that returned an isel_status. */
typedef struct isel_context isel_context;

/* A processor's tables, which are constant: threads and contexts may share them. */
typedef struct isel_target isel_target;

/* Whenever it is not ISEL_OK, isel_diagnostics says why, and the context remains usable. */
typedef enum isel_status {
    ISEL_OK = 0,
    ISEL_BAD_INPUT = 1, /* the IR is malformed, or cannot be compiled for the target */
    ISEL_BAD_USAGE = 2, /* a mistaken call, such as for an option that does not exist */
    ISEL_OUT_OF_MEMORY = 3
} isel_status;

/* The library's version, as "MAJOR.MINOR.PATCH". */
ISEL_PUBLIC const char *isel_version(void);

/* The name of each built-in target, counting from 0, as "march" takes it; NULL past the last. */
ISEL_PUBLIC const char *isel_target_name(size_t index);

/* NULL if there is no memory for one. */
ISEL_PUBLIC isel_context *isel_context_create(void);

/* Does nothing to NULL. */
ISEL_PUBLIC void isel_context_destroy(isel_context *context);

/* Adds a target, which the option "march" then chooses by name. Of several that accept a triple,
 * the last one added is used. It must outlive the context, and any function made from that.
 *
 * The C that `isel-gen` writes defines `const isel_target isel_tables_NAME`. It is refused, with
 * ISEL_BAD_USAGE, if it comes from a release whose tables are laid out differently. */
ISEL_PUBLIC isel_status isel_add_target(isel_context *context, const isel_target *target);

/* Sets an option for every later compilation, to a copy of `value`; NULL or "" restores its
 * default. The names and values are those of isel-llc:
 *
 *     "mtriple", "march", "mcpu", "mattr"   the target; by default, what the module states
 *     "O"                                   "0" to "3"
 *     "relocation-model"                    "static", "pic" or "dynamic-no-pic"
 *     "float-abi"                           "default", "soft" or "hard"
 *     "frame-pointer"                       "none", "non-leaf" or "all"
 *     "vectorize-loops"                     "true" to run the loop vectoriser first
 *     "force-vector-width", "force-vector-interleave"   a power of two, for the vectoriser
 *     "function-sections", "data-sections", "verify-machineinstrs"   "true" or "false" */
ISEL_PUBLIC isel_status isel_set_option(isel_context *context, const char *name, const char *value);

/* Compiles the module in the `length` bytes at `text`, which need no NUL after them. Diagnostics
 * call it `name`, or "<input>" if that is NULL. */
ISEL_PUBLIC isel_status isel_compile(isel_context *context, const char *name, const char *text,
                                     size_t length);

/* The results, each followed by a NUL. They belong to the context, and last until its next call
 * that returns a status. The assembly is empty unless the latest of those was a successful
 * isel_compile; `length` may be NULL. A diagnostic reads "name:line:column: error: message", and is
 * followed by the line and a caret. */
ISEL_PUBLIC const char *isel_assembly(const isel_context *context, size_t *length);
ISEL_PUBLIC const char *isel_diagnostics(const isel_context *context);

#ifdef __cplusplus
}
#endif

#endif
