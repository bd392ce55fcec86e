/* Reads and writes the constant that is a SHUFFLE's third operand. */
#include "passes/ir/shuffle.h"

int32_t shuffle_mask_lane(const Function *function, const Node *shuffle, uint32_t position)
{
    const Node *lane = operand_node(function, shuffle, 2);
    if (lane->op == OP_ZERO)
        return 0;
    if (lane->op == OP_COMPOSE || lane->op == OP_SPLAT)
        lane = operand_node(function, lane, lane->op == OP_COMPOSE ? position : 0);
    return lane->op == OP_CONSTANT ? (int32_t)lane->bits : ANY_LANE;
}

ValueRef shuffle_mask_create(Function *function, const int32_t *lanes, uint32_t count)
{
    ValueRef mask =
        node_create(function, OP_COMPOSE, type_vector(TYPE_I32, count, false), NULL, count);
    for (uint32_t i = 0; i < count; i++)
        node_set_operand(function, node_at(function, mask), i,
                         lanes[i] == ANY_LANE ? constant_poison(function, TYPE_I32)
                                              : constant_signed(function, TYPE_I32, lanes[i]));
    return mask;
}
