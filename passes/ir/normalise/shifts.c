/* Shifts, rotations and funnel shifts. */
#include "passes/ir/normalise/normaliser.h"

/* Shifts left by `distance`, or right with `right_shift` if that is negative. */
static ValueRef make_net_shift(Normaliser *normaliser, ValueRef value, int distance,
                               Opcode right_shift)
{
    return distance >= 0 ? make_with_constant(normaliser, OP_SHL, value, (uint64_t)distance)
                         : make_with_constant(normaliser, right_shift, value, (uint64_t)-distance);
}

static ValueRef shift_left(Normaliser *normaliser, const View *root, const View *inner)
{
    /* A larger factor could keep a vector from a widening multiply. */
    if (has_form(inner, OP_MUL) && inner->is_spare && !type_is_vector(root->type))
        return become_with_constant(normaliser, root, OP_MUL, inner->left,
                                    inner->constant << root->constant);
    if (!is_shift_by_constant(inner, OP_LSHR) && !is_shift_by_constant(inner, OP_ASHR))
        return NO_VALUE;
    int distance = (int)root->constant - (int)inner->constant;
    bool is_exact = (inner->node->flags & FLAG_EXACT) && !normaliser->options.keep_legal;
    if ((is_exact || !(possible_bits(normaliser, inner->left) & low_mask(inner->constant))) &&
        (inner->is_spare || !distance))
        return make_net_shift(normaliser, inner->left, distance, inner->op);
    if (!distance && inner->is_spare)
        return become_with_constant(normaliser, root, OP_AND, inner->left,
                                    UINT64_MAX << root->constant);
    return NO_VALUE;
}

static ValueRef shift_right_logical(Normaliser *normaliser, const View *root, const View *inner)
{
    if (root->constant == type_width(root->type) - 1 && is_shift_by_constant(inner, OP_ASHR))
        return become_binary(normaliser, root, OP_LSHR, inner->left, root->right);
    if (!inner->is_spare)
        return NO_VALUE;
    uint64_t mask = type_mask(root->type);
    if (is_shift_by_constant(inner, OP_SHL)) {
        int distance = (int)inner->constant - (int)root->constant;
        return become_with_constant(normaliser, root, OP_AND,
                                    make_net_shift(normaliser, inner->left, distance, OP_LSHR),
                                    (mask << inner->constant & mask) >> root->constant);
    }
    if (has_form(inner, OP_AND))
        return become_with_constant(normaliser, root, OP_AND,
                                    make_binary(normaliser, OP_LSHR, inner->left, root->right),
                                    inner->constant >> root->constant);
    return NO_VALUE;
}

static ValueRef shift_right_arithmetic(Normaliser *normaliser, const View *root, const View *inner)
{
    unsigned width = type_width(root->type);
    if (is_non_negative(normaliser, root->left))
        return become_binary(normaliser, root, OP_LSHR, root->left, root->right);
    if (facts_of(normaliser, root->left).sign_bits == width)
        return root->left;
    if (!is_shift_by_constant(inner, OP_SHL))
        return NO_VALUE;
    int distance = (int)inner->constant - (int)root->constant;
    if (facts_of(normaliser, inner->left).sign_bits > inner->constant)
        return make_net_shift(normaliser, inner->left, distance, OP_ASHR);
    unsigned kept = width - (unsigned)inner->constant;
    if (!may_extend_in_place(normaliser, root->type, kept) || distance < 0 ||
        (distance && !inner->is_spare))
        return NO_VALUE;
    Recipe extension = {.op = OP_SEXT_LOW,
                        .type = root->type,
                        .operands = {inner->left},
                        .detail_type = type_resized(root->type, kept)};
    if (!distance)
        return become(normaliser, root, extension);
    return make_net_shift(normaliser, make(normaliser, extension), distance, OP_ASHR);
}

ValueRef simplify_shift(Normaliser *normaliser, const View *root)
{
    unsigned width = type_width(root->type);
    if (!root->has_constant)
        return NO_VALUE;
    if (!root->constant)
        return root->left;
    if (root->constant >= width)
        return root->op == OP_ASHR
                   ? become_with_constant(normaliser, root, OP_ASHR, root->left, width - 1)
                   : make_integer(normaliser, root->type, 0);
    View inner = view_of(normaliser, root->left);
    if (is_shift_by_constant(&inner, root->op))
        return make_with_constant(normaliser, root->op, inner.left,
                                  inner.constant + root->constant);
    uint64_t mask = type_mask(root->type);
    ValueRef result = root->op == OP_SHL    ? shift_left(normaliser, root, &inner)
                      : root->op == OP_LSHR ? shift_right_logical(normaliser, root, &inner)
                                            : shift_right_arithmetic(normaliser, root, &inner);
    if (result)
        return result;
    return narrow_left(normaliser, root,
                       root->op == OP_SHL ? mask >> root->constant : mask << root->constant);
}

ValueRef simplify_rotation(Normaliser *normaliser, const View *root)
{
    unsigned width = type_width(root->type);
    if (root->has_constant && root->constant % width == 0)
        return root->left;
    if (root->has_constant && root->constant >= width)
        return become_with_constant(normaliser, root, OP_ROTR, root->left, root->constant % width);
    return NO_VALUE;
}

ValueRef simplify_funnel_shift(Normaliser *normaliser, const View *root)
{
    unsigned width = type_width(root->type);
    bool is_left = root->op == OP_FSHL;
    ValueRef amount = node_operand(normaliser->function, root->node, 2);
    uint64_t bits = 0;
    if (has_bits(normaliser, amount, &bits)) {
        if (bits % width == 0)
            return is_left ? root->left : root->right;
        ValueRef rightwards =
            make_integer(normaliser, root->type, is_left ? width - bits % width : bits % width);
        if (root->left == root->right)
            return become_binary(normaliser, root, OP_ROTR, root->left, rightwards);
        if (!is_left && rightwards == amount)
            return NO_VALUE;
        return become(normaliser, root,
                      (Recipe){.op = OP_FSHR, .operands = {root->left, root->right, rightwards}});
    }
    /* Negating the amount is right only modulo a power of two. */
    if (root->left != root->right || (is_left && !is_power_of_two(width)))
        return NO_VALUE;
    return become_binary(normaliser, root, OP_ROTR, root->left,
                         is_left ? make_negation(normaliser, amount) : amount);
}
