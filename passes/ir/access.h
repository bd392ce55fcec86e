/* Where a load or store of one value reaches, once addresses are integers. */
#ifndef ISEL_PASSES_ACCESS_H
#define ISEL_PASSES_ACCESS_H

#include "runtime/ir/function.h"
#include "runtime/support/bits.h"

#include <limits.h>

typedef struct Access {
    ValueRef node;
    ValueRef base;
    int32_t offset;
    int32_t size;
} Access;

static inline bool opcode_is_single_load(Opcode op)
{
    return op == OP_LOAD || op == OP_LOAD_ZEXT || op == OP_LOAD_SEXT;
}

/* Whether it is a load or a store of one value. Its address is its last operand. */
static inline bool opcode_is_single_access(Opcode op)
{
    return opcode_is_single_load(op) || op == OP_STORE || op == OP_STORE_TRUNC;
}

/* Neither volatile nor atomic. */
static inline bool access_is_plain(const Node *access)
{
    return !(access->flags & FLAG_VOLATILE) && access->memory.ordering == ORDERING_NONE;
}

/* Its size must be fixed. */
static inline Access access_of(const Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    TypeRef type = node->memory.type;
    Access access = {.node = value,
                     .base = node_operand(function, node, node->operand_count - 1),
                     .size = (type_width(type) * MAXIMUM(type_lanes(type), 1U) + CHAR_BIT - 1) /
                             CHAR_BIT};
    const Node *address = node_at(function, access.base);
    const Node *addend = address->op == OP_ADD ? operand_node(function, address, 1) : NULL;
    if (!addend || addend->op != OP_CONSTANT)
        return access;
    int64_t offset = sign_extend(addend->bits, type_width(address->type));
    if (offset > INT16_MIN && offset < INT16_MAX) {
        access.base = node_operand(function, address, 0);
        access.offset = (int32_t)offset;
    }
    return access;
}

static inline bool is_local_slot(const Function *function, const Node *node)
{
    return node->op == OP_SLOT && function->slots.items[node->index].kind == SLOT_LOCAL;
}

/* Two accesses are known to be apart only by their offsets from one base, or by their slots. */
static inline bool accesses_may_overlap(const Function *function, const Access *first,
                                        const Access *second)
{
    if (first->base == second->base)
        return first->offset < second->offset + second->size &&
               second->offset < first->offset + first->size;
    return !is_local_slot(function, node_at(function, first->base)) ||
           !is_local_slot(function, node_at(function, second->base));
}

#endif
