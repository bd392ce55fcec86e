/* The strings by which isel/build.h names things. Each of these fails on one that names nothing. */
#ifndef ISEL_API_SPELLING_H
#define ISEL_API_SPELLING_H

#include "api/function.h"

/* Not void. */
TypeRef type_spelt(isel_function *function, const char *text);

/* With attributes for at least `argument_count` arguments. */
Signature signature_spelt(isel_function *function, const char *text, uint32_t argument_count);

Opcode operation_spelt(isel_function *function, const char *text);

#endif
