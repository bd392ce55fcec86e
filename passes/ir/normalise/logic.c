/* AND, OR and XOR. */
#include "passes/ir/normalise/normaliser.h"

/* A larger constant is no address offset, and is likelier to fit an OR than an ADD. */
enum { OR_AS_ADD_LIMIT = 4096 };

/* A mask of the low bits of a load or an extension is a zero extension. */
static ValueRef mask_as_extension(Normaliser *normaliser, const View *root, const View *left)
{
    unsigned width = population_count(root->constant);
    if (root->constant != low_mask(width))
        return NO_VALUE;
    if (opcode_is_single_load(left->op))
        return reshape_load(normaliser, left->value, OP_LOAD_ZEXT, root->type,
                            type_resized(root->type, width));
    if ((left->op == OP_ANYEXT || left->op == OP_SEXT) &&
        type_of(normaliser, left->left) == type_resized(root->type, width))
        return become_unary(normaliser, root, OP_ZEXT, left->left);
    return NO_VALUE;
}

ValueRef simplify_and(Normaliser *normaliser, const View *root)
{
    if (root->left == root->right)
        return root->left;
    if (!root->has_constant)
        return NO_VALUE;
    if (!(possible_bits(normaliser, root->left) & ~root->constant))
        return root->left;
    View left = view_of(normaliser, root->left);
    if (has_form(&left, OP_AND))
        return become_with_constant(normaliser, root, OP_AND, left.left,
                                    left.constant & root->constant);
    ValueRef result = mask_as_extension(normaliser, root, &left);
    return result ? result : narrow_left(normaliser, root, root->constant);
}

static ValueRef or_constant(Normaliser *normaliser, const View *root)
{
    if (!(root->constant & ~facts_of(normaliser, root->left).ones))
        return root->left;
    View left = view_of(normaliser, root->left);
    if (has_form(&left, OP_OR))
        return become_with_constant(normaliser, root, OP_OR, left.left,
                                    left.constant | root->constant);
    if (!(root->node->flags & FLAG_DISJOINT) || root->constant >= OR_AS_ADD_LIMIT ||
        root->type == TYPE_I1 || type_is_vector(root->type))
        return NO_VALUE;
    ValueRef result = become_binary(normaliser, root, OP_ADD, root->left, root->right);
    if (result)
        root->node->flags = FLAG_NUW | FLAG_NSW;
    return result;
}

/* `high << (width - C) | low >> C` is a rotation or a funnel shift. */
static ValueRef join_shifts(Normaliser *normaliser, const View *root)
{
    View left = view_of(normaliser, root->left);
    if (left.op != OP_SHL && left.op != OP_LSHR)
        return NO_VALUE;
    View right = view_of(normaliser, root->right);
    const View *high = left.op == OP_SHL ? &left : &right;
    const View *low = left.op == OP_SHL ? &right : &left;
    if (!is_shift_by_constant(high, OP_SHL) || !is_shift_by_constant(low, OP_LSHR) ||
        high->constant + low->constant != type_width(root->type))
        return NO_VALUE;
    /* Before legalisation it is not known whether the joined form would only be split again. */
    if (is_before_legalisation(normaliser))
        return NO_VALUE;
    if (high->left == low->left)
        return become_binary(normaliser, root, OP_ROTR, low->left, low->right);
    return become(normaliser, root,
                  (Recipe){.op = OP_FSHR, .operands = {high->left, low->left, low->right}});
}

ValueRef simplify_or(Normaliser *normaliser, const View *root)
{
    if (root->left == root->right)
        return root->left;
    if (!(possible_bits(normaliser, root->left) & possible_bits(normaliser, root->right)))
        root->node->flags |= FLAG_DISJOINT;
    return root->has_constant ? or_constant(normaliser, root) : join_shifts(normaliser, root);
}

ValueRef simplify_xor(Normaliser *normaliser, const View *root)
{
    if (root->left == root->right)
        return make_integer(normaliser, root->type, 0);
    if (root->has_constant && !root->constant)
        return root->left;
    View left = view_of(normaliser, root->left);
    if (left.op == OP_XOR && (left.left == root->right || left.right == root->right))
        return left.left == root->right ? left.right : left.left;
    if (!root->has_constant)
        return NO_VALUE;
    if (has_form(&left, OP_XOR))
        return become_with_constant(normaliser, root, OP_XOR, left.left,
                                    left.constant ^ root->constant);
    if (type_is_truth(root->type) && left.node->use_count <= 1 &&
        opcode_negated(left.op) != OP_NONE)
        return become_binary(normaliser, root, opcode_negated(left.op), left.left, left.right);
    if (root->constant == 1 && left.op == OP_ZEXT && left.is_spare) {
        View test = view_of(normaliser, left.left);
        if (test.is_spare && type_is_truth(test.type) && opcode_negated(test.op) != OP_NONE)
            return become_unary(normaliser, root, OP_ZEXT, make_complement(normaliser, test.value));
    }
    return NO_VALUE;
}
