/* Where a load or store of one value reaches, once addresses are integers. */
#ifndef ISEL_PASSES_ACCESS_H
#define ISEL_PASSES_ACCESS_H

#include "runtime/ir/function.h"

typedef struct Access {
    ValueRef node;
    ValueRef base;
    int64_t offset;
    int64_t size;
} Access;

/* Neither volatile nor atomic. */
static inline bool access_is_plain(const Node *access)
{
    return !(access->flags & FLAG_VOLATILE) && access->memory.ordering == ORDERING_NONE;
}

/* Its size must be fixed. */
Access access_of(const Function *function, ValueRef value);

bool accesses_may_overlap(const Function *function, const Access *first, const Access *second);

#endif
