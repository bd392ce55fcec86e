/* Two accesses are known to be apart only by their offsets from one base, or by their slots. */
#include "passes/ir/access.h"

#include "runtime/support/bits.h"

#include <limits.h>

Access access_of(const Function *function, ValueRef value)
{
    const Node *node = node_at(function, value);
    TypeRef type = node->memory.type;
    Access access = {.node = value,
                     .base = node_operand(function, node, node->operand_count - 1),
                     .size = (type_width(type) * MAXIMUM(type_lanes(type), 1U) + CHAR_BIT - 1) /
                             CHAR_BIT};
    const Node *address = node_at(function, access.base);
    if (address->op != OP_ADD || operand_node(function, address, 1)->op != OP_CONSTANT)
        return access;
    int64_t offset =
        sign_extend(operand_node(function, address, 1)->bits, type_width(address->type));
    if (offset > INT16_MIN && offset < INT16_MAX) {
        access.base = node_operand(function, address, 0);
        access.offset = offset;
    }
    return access;
}

static bool is_local_slot(const Function *function, const Node *node)
{
    return node->op == OP_SLOT && function->slots.items[node->index].kind == SLOT_LOCAL;
}

bool accesses_may_overlap(const Function *function, const Access *first, const Access *second)
{
    if (first->base == second->base)
        return first->offset < second->offset + second->size &&
               second->offset < first->offset + first->size;
    return !is_local_slot(function, node_at(function, first->base)) ||
           !is_local_slot(function, node_at(function, second->base));
}
