/* Gives vector constants one form, and indices the width of an address. */
#include "passes/ir/lower/lowering.h"

static bool is_undefined(const Node *node)
{
    return node->op == OP_UNDEF || node->op == OP_POISON;
}

ValueRef lower_vector_constant(Lowering *lowering, const Node *constant, TypeRef type)
{
    Function *function = lowering->function;
    if (constant->op != OP_COMPOSE && constant->op != OP_SPLAT)
        return NO_VALUE;
    ValueRef *lanes = ARENA_NEW(lowering->scratch, ValueRef, constant->operand_count);
    for (uint32_t i = 0; i < constant->operand_count; i++) {
        const Node *lane = operand_node(function, constant, i);
        if (is_undefined(lane))
            lanes[i] = constant_undef(function, type_lane(type));
        else if (lane->op == OP_CONSTANT)
            lanes[i] = constant_words(function, type_lane(type), constant_words_of(lane));
        else
            return NO_VALUE;
    }
    return constant_of_lanes(function, type, lanes, constant->operand_count);
}

void lower_lane_index(Lowering *lowering, ValueRef value)
{
    Function *function = lowering->function;
    Node *node = node_at(function, value);
    Builder builder = builder_before(function, value);
    uint32_t last = node->operand_count - 1;
    ValueRef index = compute_resize(&builder, node->op == OP_SPLICE ? OP_SEXT : OP_ZEXT,
                                    node_operand(function, node, last), lowering->address_type);
    node_set_operand(function, node, last, index);
}
