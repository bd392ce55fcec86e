/* Integers and pointers as linear functions of the number of the iteration. Unlike an Affine, one
 * looks through element addresses and extensions, and keeps the pointer that it is based on. */
#ifndef ISEL_PASSES_VECTORISE_LINEAR_H
#define ISEL_PASSES_VECTORISE_LINEAR_H

#include "runtime/ir/builder.h"

typedef struct Candidate Candidate;

/* `factor` times an integer, which is truncated or extended to the width of the sum. It is
 * invariant, or else linear itself: then this is its first value, and the sum holds only while it
 * does not wrap. */
typedef struct LinearTerm {
    ValueRef value;
    Opcode extension;
    uint64_t factor;
} LinearTerm;

enum { LINEAR_TERM_LIMIT = 6 };

/* `base + terms + offset + step * iteration`. It wraps, and equals the value in every iteration in
 * which that is not poison. */
typedef struct Linear {
    ValueRef base;                       /* an invariant pointer, or NO_VALUE */
    LinearTerm terms[LINEAR_TERM_LIMIT]; /* by rising value */
    uint32_t term_count;
    int64_t offset;
    int64_t step;
} Linear;

/* Needs the loop's inductions. */
bool linear_of(const Candidate *loop, ValueRef value, Linear *linear);

/* The same, but with terms that are assumed not to wrap where no flag says so. */
bool linear_of_address(const Candidate *loop, ValueRef value, Linear *linear);

bool linears_differ_by_constant(const Linear *first, const Linear *second);

/* What an element address adds to its base, if at most one index is not a constant: `offset`, and
 * `factor` times `index`, which is NO_VALUE if there is none. */
bool element_offset(const Function *function, const Node *address, int64_t *offset, ValueRef *index,
                    int64_t *factor);

#endif
