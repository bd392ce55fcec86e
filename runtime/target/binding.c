/* A pattern is in preorder, so one stack of the values still to be met keeps step with it. */
#include "runtime/target/binding.h"

static bool has_operation(const Function *function, const Node *node, const PatternStep *step)
{
    if (opcode_has_row(step->op))
        return opcode_has_row(node->op) && node->index == step->value &&
               (node->op == OP_PERMUTE) == (step->op == OP_PERMUTE);
    if (node->op != step->op &&
        (step->op != OP_ADD || node->op != OP_OR || !(node->flags & FLAG_DISJOINT)))
        return false;
    return (node->type == step->type || pattern_type(function, node) == step->type) &&
           (!step->detail_type || node->detail_type == step->detail_type);
}

static bool matches_leaf(const Node *node, const PatternStep *step)
{
    if (node->type != step->type)
        return false;
    switch (step->kind) {
    case PATTERN_CONSTANT:
        return step->op == OP_UNDEF ? node->op == OP_UNDEF || node->op == OP_POISON
                                    : node->op == OP_CONSTANT && node->bits == step->value;
    case PATTERN_IMMEDIATE:
        return node->op == OP_CONSTANT;
    case PATTERN_SYMBOL:
        return node->op == OP_SYMBOL;
    default:
        return true;
    }
}

static bool repeats_its_variable(const PatternStep *steps, const ValueRef *values, uint32_t index)
{
    for (uint32_t i = index; i--;) {
        if (step_binds_variable(&steps[i]) && steps[i].variable == steps[index].variable)
            return values[i] == values[index];
    }
    return false;
}

bool bind_pattern(const Function *function, const PatternStep *steps, ValueRef root,
                  ValueRef values[PATTERN_SIZE_LIMIT])
{
    ValueRef pending[PATTERN_SIZE_LIMIT + STEP_OPERAND_LIMIT];
    uint32_t count = 0;
    pending[count++] = root;
    for (uint32_t i = 0; count; i++) {
        const PatternStep *step = &steps[i];
        values[i] = pending[--count];
        const Node *node = node_at(function, values[i]);
        if (step->kind == PATTERN_OPERATION) {
            if (!has_operation(function, node, step))
                return false;
            for (uint32_t operand = step->arity; operand--;)
                pending[count++] = node_operand(function, node, operand);
        } else if (step->kind == PATTERN_REPEAT ? !repeats_its_variable(steps, values, i)
                                                : !matches_leaf(node, step)) {
            return false;
        }
    }
    return true;
}

bool accesses_are_aligned(const Function *function, const PatternStep *steps, uint32_t count,
                          const ValueRef *values)
{
    for (uint32_t i = 0; i < count; i++) {
        const Node *node = node_at(function, values[i]);
        if (steps[i].kind == PATTERN_OPERATION && !opcode_has(node->op, PROPERTY_PURE) &&
            INT64_C(1) << node->memory.alignment_log2 <
                layout_store_size(&function->module->layout, node->memory.type).fixed)
            return false;
    }
    return true;
}
