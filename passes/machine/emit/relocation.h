/* Reduces a constant expression to what a linker can compute. */
#ifndef ISEL_PASSES_RELOCATION_H
#define ISEL_PASSES_RELOCATION_H

#include "runtime/ir/module.h"

/* `added - subtracted + words`, where either symbol may be missing. */
typedef struct Relocation {
    SymbolRef added;
    SymbolRef subtracted;
    const uint64_t *words; /* as wide as the expression */
    /* With symbols, the sum gives only this many low bits of the expression. The others are zero,
     * or else cannot be said. */
    unsigned exact_width;
    bool rest_is_zero;
} Relocation;

static inline bool relocation_is_absolute(const Relocation *relocation)
{
    return !relocation->added && !relocation->subtracted;
}

/* The bits in a scalar, be it a pointer. */
unsigned scalar_width(const Module *module, TypeRef type);

/* For a scalar in the module's `constants`. Fails at `location` if it has no such form. */
Relocation relocation_of(Module *module, ValueRef value, Location location);

_Noreturn void fail_not_relocatable(Module *module, Location location, const char *what);

#endif
