/* One atomic access on its way to instructions (atomics.c) or to libatomic (atomic_routines.c). */
#ifndef ISEL_PASSES_LOWER_ATOMIC_H
#define ISEL_PASSES_LOWER_ATOMIC_H

#include "passes/ir/lower/lowering.h"

#include <limits.h>

enum { MOST_WORDS = 2 };

/* An operation on `type`, an integer. */
typedef struct Atomic {
    Lowering *lowering;
    Builder builder;
    ValueRef address;
    TypeRef type;
    uint64_t alignment;
    Ordering ordering;
    Ordering failure; /* of a compare-and-swap */
    bool is_native;   /* the target has a compare-and-swap that covers it */
} Atomic;

static inline uint32_t atomic_size(const Atomic *atomic)
{
    return type_width(atomic->type) / CHAR_BIT;
}

/* Whether there are routines for just this size, which take values and not their addresses. */
bool atomic_has_sized_routines(const Atomic *atomic);

/* Either value may be absent. Yields what memory held, or the call if it only stores. */
ValueRef atomic_call_routine(Atomic *atomic, const char *operation, ValueRef expected,
                             ValueRef operand);

#endif
