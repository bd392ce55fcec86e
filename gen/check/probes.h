/* Small functions that between them use every operation on every kind of type. */
#ifndef ISEL_GEN_CHECK_PROBES_H
#define ISEL_GEN_CHECK_PROBES_H

#include "runtime/target/subtarget.h"

typedef enum Domain {
    ON_INTEGERS = 1 << 0, /* and vectors of them, but not of i1 */
    ON_FLOATS = 1 << 1,
    ON_MASKS = 1 << 2,
    ON_NUMBERS = ON_INTEGERS | ON_FLOATS,
    ON_ALL = ON_NUMBERS | ON_MASKS,
    ONLY_SCALARS = 1 << 3,
    ONLY_VECTORS = 1 << 4,
    ONLY_FIXED = 1 << 5,
    ONLY_SCALABLE = 1 << 6,
    ONLY_WIDENING = 1 << 7, /* to `other` */
    ONLY_NARROWING = 1 << 8,
    ONLY_WHOLE_BYTES = 1 << 9,
    ONLY_WHOLE_HALFWORDS = 1 << 10,
    /* A target need not have it at all; or not on scalable vectors, which have no lanes to call a
     * routine on. */
    OPTIONAL = 1 << 11,
    OPTIONAL_IF_SCALABLE = 1 << 12,
    OPTIONAL_IF_SCALABLE_BFLOATS = 1 << 13,
} Domain;

/* In `text`, $T is the type, $L its lane and $U the `other` type. $M, $I, $X and $P have its shape,
 * with lanes of i1, of integers as wide, of i32 and of pointers. $O is `spelling`, $R is a
 * shuffle's mask, $C a constant, and $( and $) enclose the operation that is being probed. */
typedef struct Probe {
    const char *name;
    const char *text;
    const char *advice; /* for an essential one */
    const char *spelling;
    unsigned domain;
    TypeRef other; /* a scalar */
} Probe;

typedef ARRAY(Probe) ProbeArray;
typedef ARRAY(TypeRef) TypeArray;

/* What every program needs, in an order in which to write it. Their type is the address's. */
ProbeArray essential_probes(Arena *arena);
ProbeArray operation_probes(Arena *arena);

/* The usual scalars, the vectors that registers hold, and a few that they do not. */
TypeArray probed_types(const Subtarget *subtarget, Arena *arena);

bool probe_applies(const Probe *probe, TypeRef type);
bool probe_is_optional(const Probe *probe, TypeRef type);

/* Writes the module, and returns the bytes of it that are the operation. */
Range probe_write(Text *text, const Probe *probe, TypeRef type);

#endif
