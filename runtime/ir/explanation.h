/* What -explain collects about one function. Passes say here why they left something alone. */
#ifndef ISEL_IR_EXPLANATION_H
#define ISEL_IR_EXPLANATION_H

#include "runtime/ir/function.h"
#include "runtime/support/diagnostic.h"

/* Adds "file:line:column: pass: declined: reason", if the function is being explained. Returns
 * false, for the caller to return in turn. */
bool explain_refusal(const Function *function, const char *pass, Location location,
                     const char *format, ...) PRINTF_LIKE(4);

/* The same, without "declined: ", for what a pass did. */
void explain_change(const Function *function, const char *pass, Location location,
                    const char *format, ...) PRINTF_LIKE(4);

#endif
