/* Computes on constants, lane by lane if they are vectors. */
#include "passes/ir/compute.h"
#include "passes/ir/normalise/normaliser.h"

enum { FOLD_OPERAND_LIMIT = 4, FOLD_WORD_LIMIT = 2 };

static bool is_foldable_type(TypeRef type)
{
    return (type_is_integer(type) || type_is_float(type)) &&
           type_width(type) <= FOLD_WORD_LIMIT * WORD_BITS;
}

static ValueRef fold_lane(Normaliser *normaliser, const View *root, uint32_t lane)
{
    Function *function = normaliser->function;
    const Node *node = root->node;
    const uint64_t *operands[FOLD_OPERAND_LIMIT] = {0};
    for (uint32_t i = 0; i < node->operand_count; i++) {
        const Node *operand = operand_node(function, node, i);
        if (type_lanes(operand->type) != type_lanes(root->type) || !is_foldable_type(operand->type))
            return NO_VALUE;
        operand = constant_lane(
            function, operand->op == OP_COMPOSE ? operand_node(function, operand, lane) : operand);
        if (!operand)
            return NO_VALUE;
        operands[i] = constant_words_of(operand);
    }
    Operation operation = {.op = root->op,
                           .type = type_lane(root->type),
                           .operand_type = type_lane(type_of(normaliser, root->left))};
    if (opcode_has(root->op, PROPERTY_DETAILED))
        operation.detail_type = type_lane(node->detail_type);
    uint64_t result[FOLD_WORD_LIMIT] = {0};
    if (opcode_is_comparison(root->op))
        operation.type = TYPE_I1;
    if (!fold_words(&operation, operands, result))
        return NO_VALUE;
    return opcode_is_comparison(root->op)
               ? constant_signed(function, type_lane(root->type), -(int64_t)result[0])
               : constant_words(function, operation.type, result);
}

static ValueRef fold_each_lane(Normaliser *normaliser, const View *root)
{
    Function *function = normaliser->function;
    uint32_t count = type_lanes(root->type);
    ValueRef *lanes = ARENA_NEW(normaliser->scratch, ValueRef, count);
    for (uint32_t i = 0; i < count; i++) {
        lanes[i] = fold_lane(normaliser, root, i);
        if (!lanes[i])
            return NO_VALUE;
    }
    return constant_of_lanes(function, root->type, lanes, count);
}

ValueRef fold_constants(Normaliser *normaliser, const View *root)
{
    const Node *node = root->node;
    if (node->operand_count > FOLD_OPERAND_LIMIT || !is_foldable_type(root->type) ||
        !opcode_has(root->op, PROPERTY_PURE) || opcode_info[root->op].shape >= SHAPE_VECTOR)
        return NO_VALUE;
    ValueRef folded = fold_lane(normaliser, root, 0);
    if (!folded)
        return NO_VALUE;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        if (operand_node(normaliser->function, node, i)->op == OP_COMPOSE)
            return is_before_legalisation(normaliser) ? fold_each_lane(normaliser, root) : NO_VALUE;
    }
    if (type_is_vector(root->type))
        folded = constant_splat(normaliser->function, root->type, folded);
    return is_allowed(normaliser, folded) ? folded : NO_VALUE;
}

/* A splat is one still in wider lanes, and in narrower ones if its bits repeat. */
static ValueRef cast_splat(Normaliser *normaliser, const View *root, uint64_t bits)
{
    unsigned from = type_width(type_of(normaliser, root->left));
    unsigned to = type_width(root->type);
    if (type_is_pointer(root->type) || !is_power_of_two(from) || !is_power_of_two(to) ||
        to > WORD_BITS)
        return NO_VALUE;
    for (; from < to; from *= 2)
        bits |= bits << from;
    for (; from > to; from /= 2) {
        if (bits >> from / 2 != (bits & low_mask(from / 2)))
            return NO_VALUE;
        bits >>= from / 2;
    }
    return make_integer(normaliser, root->type, bits);
}

ValueRef simplify_vector_cast(Normaliser *normaliser, const View *root)
{
    View inner = view_of(normaliser, root->left);
    uint64_t bits = 0;
    if (is_undefined(inner.node))
        return constant_undef(normaliser->function, root->type);
    if (inner.op == OP_BITCAST)
        return become_unary(normaliser, root, OP_BITCAST, inner.left);
    return has_bits(normaliser, inner.value, &bits) ? cast_splat(normaliser, root, bits) : NO_VALUE;
}
