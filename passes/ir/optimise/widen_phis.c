/* A phi that is narrower than a register would carry garbage in its upper bits, to be cleared again
 * by each user. If its inputs can be extended for nothing, it carries the extension instead. */
#include "passes/ir/optimise/optimise.h"

typedef struct Widener {
    Function *function;
    ValueRef *extensions; /* by phi: a user that extends it */
    IndexArray phis;
} Widener;

static bool is_narrow_phi(const Subtarget *subtarget, const Node *node)
{
    return node->op == OP_PHI && (node->type == TYPE_I8 || node->type == TYPE_I16) &&
           !target_holds(subtarget, node->type);
}

static bool has_narrow_phi(const Function *function, const Subtarget *subtarget)
{
    EACH_BLOCK(block, function) {
        const Node *node = node_at(function, block_at(function, block)->first);
        for (; node->op == OP_PHI; node = node_at(function, node->next)) {
            if (is_narrow_phi(subtarget, node))
                return true;
        }
    }
    return false;
}

/* A truncation is usually of a value that has been clamped or masked to fit. */
static bool extends_for_nothing(const Function *function, const Node *phi)
{
    for (uint32_t i = 0; i < phi->operand_count; i++) {
        Opcode op = operand_node(function, phi, i)->op;
        if (op != OP_CONSTANT && op != OP_LOAD && op != OP_TRUNC && op != OP_PHI)
            return false;
    }
    return true;
}

static void find_extensions(Widener *widener, const Subtarget *subtarget, Arena *scratch)
{
    const Function *function = widener->function;
    EACH_BLOCK(block, function) {
        EACH_NODE(value, function, block) {
            const Node *node = node_at(function, value);
            if ((node->op != OP_SEXT && node->op != OP_ZEXT) || node->type != TYPE_I32)
                continue;
            ValueRef phi = node_operand(function, node, 0);
            if (widener->extensions[phi] || !is_narrow_phi(subtarget, node_at(function, phi)))
                continue;
            widener->extensions[phi] = value;
            if (extends_for_nothing(function, node_at(function, phi)))
                ARRAY_PUSH(scratch, &widener->phis, phi);
        }
    }
}

static Builder builder_after(Function *function, ValueRef value)
{
    ValueRef next = node_at(function, value)->next;
    while (node_at(function, next)->op == OP_PHI)
        next = node_at(function, next)->next;
    return builder_before(function, next);
}

/* Beside a load, so that the two become one. */
static ValueRef extend_input(Function *function, const Node *phi, uint32_t index, Opcode extension)
{
    ValueRef input = node_operand(function, phi, index);
    Builder builder =
        node_at(function, input)->op == OP_LOAD
            ? builder_after(function, input)
            : builder_before(function, block_at(function, phi->blocks->items[index])->last);
    return build_conversion(&builder, extension, input, TYPE_I32);
}

/* The normaliser then finds that extending the truncation changes nothing. */
static void widen(Function *function, ValueRef value, Opcode extension)
{
    const Node *phi = node_at(function, value);
    Builder builder = builder_before(function, value);
    ValueRef wide = build_phi(&builder, TYPE_I32, NULL, phi->blocks->items, phi->operand_count);
    for (uint32_t i = 0; i < phi->operand_count; i++)
        node_set_operand(function, node_at(function, wide), i,
                         extend_input(function, phi, i, extension));
    builder = builder_after(function, value);
    ValueRef known = build_detailed(&builder, extension == OP_SEXT ? OP_KNOWN_SEXT : OP_KNOWN_ZEXT,
                                    wide, phi->type);
    node_replace(function, value, build_conversion(&builder, OP_TRUNC, known, phi->type));
}

void widen_phis(Function *function, const Subtarget *subtarget, Arena *scratch)
{
    if (!target_holds(subtarget, TYPE_I32) || !has_narrow_phi(function, subtarget))
        return;
    Widener widener = {.function = function,
                       .extensions = ARENA_NEW(scratch, ValueRef, function->node_count)};
    find_extensions(&widener, subtarget, scratch);
    ARRAY_EACH(ValueRef, phi, &widener.phis)
        widen(function, *phi, node_at(function, widener.extensions[*phi])->op);
}
