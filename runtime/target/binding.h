/* Lays a rule's pattern over a node, to find the value that each step stands for. */
#ifndef ISEL_TARGET_BINDING_H
#define ISEL_TARGET_BINDING_H

#include "runtime/ir/module.h"
#include "runtime/target/tables.h"

/* The type by which patterns know a node. */
static inline TypeRef pattern_type(const Function *function, const Node *node)
{
    if (opcode_info[node->op].shape == SHAPE_TRANSFER)
        return TYPE_VOID;
    return type_is_aggregate(node->type) ? type_member(&function->module->types, node->type, 0)
                                         : node->type;
}

static inline bool step_binds_variable(const PatternStep *step)
{
    return step->kind >= PATTERN_REGISTER && step->kind != PATTERN_REPEAT;
}

/* Fills in `values`, by step. False if the node has another shape. */
bool bind_pattern(const Function *function, const PatternStep *steps, ValueRef root,
                  ValueRef values[PATTERN_SIZE_LIMIT]);

/* Whether each access to memory that a bound pattern covers is aligned to its size. */
bool accesses_are_aligned(const Function *function, const PatternStep *steps, uint32_t count,
                          const ValueRef *values);

#endif
