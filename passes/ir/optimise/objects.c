/* Notes which parameter each load and store is derived from, while addresses are still pointers and
 * so show what they are based on. One sweep is enough: a phi takes the object of its way into the
 * loop, and the result is kept only if every phi then agrees with its other operands. */
#include "passes/ir/optimise/optimise.h"
#include "runtime/ir/module.h"

enum { UNVISITED = UINT8_MAX };

static uint8_t object_of_phi(const Function *function, const Node *phi, const uint8_t *objects)
{
    uint8_t object = UNVISITED;
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        ValueRef operand = node_operand(function, phi, i);
        uint8_t own = node_at(function, operand)->block || objects[operand] != UNVISITED
                          ? objects[operand]
                          : 0;
        if (own != UNVISITED)
            object = object == UNVISITED || object == own ? own : 0;
    }
    return object == UNVISITED ? 0 : object;
}

static bool name_parameters(const Function *function, uint8_t *objects)
{
    const Signature *signature = &symbol_at(function->module, function->symbol)->signature;
    bool has_exclusive = false;
    for (uint32_t i = 0; i < function->parameters.count && i + 2 < OBJECT_IS_EXCLUSIVE; i++) {
        bool is_exclusive = signature_parameter(signature, i)->flags & ATTRIBUTE_NOALIAS;
        has_exclusive |= is_exclusive;
        if (objects)
            objects[function->parameters.items[i]] =
                (uint8_t)((i + 1) | (is_exclusive ? OBJECT_IS_EXCLUSIVE : 0));
    }
    return has_exclusive;
}

void mark_objects(Function *function, Arena *scratch)
{
    if (!name_parameters(function, NULL))
        return;
    const Cfg *cfg = function_cfg(function, ANALYSIS_ORDER);
    uint8_t *objects =
        memset(arena_allocate(scratch, function->node_count), UNVISITED, function->node_count);
    name_parameters(function, objects);
    IndexArray phis = {0};
    IndexArray accesses = {0};
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        EACH_NODE(value, function, *block) {
            const Node *node = node_at(function, value);
            uint8_t base =
                node->op == OP_ELEMENT_ADDRESS ? objects[node_operand(function, node, 0)] : 0;
            objects[value] = base == UNVISITED ? 0 : base;
            if (node->op == OP_PHI && type_is_pointer(node->type)) {
                objects[value] = object_of_phi(function, node, objects);
                ARRAY_PUSH(scratch, &phis, value);
            } else if (node->op == OP_LOAD || node->op == OP_STORE) {
                ARRAY_PUSH(scratch, &accesses, value);
            }
        }
    }
    ARRAY_EACH(ValueRef, phi, &phis) {
        if (objects[*phi] &&
            objects[*phi] != object_of_phi(function, node_at(function, *phi), objects))
            return;
    }
    ARRAY_EACH(ValueRef, access, &accesses) {
        Node *node = node_at(function, *access);
        uint8_t object = objects[node_operand(function, node, node->operand_count - 1)];
        node->memory.object = object == UNVISITED ? 0 : object;
    }
}
