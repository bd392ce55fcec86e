/* Floating point: exact rewrites, and the contractions that the program allows. */
#include "passes/ir/normalise/normaliser.h"

enum { SINGLE_FRACTION_BITS = 23, DOUBLE_FRACTION_BITS = 52 };

/* Whether the value is a positive or negative power of two whose reciprocal is normal too. */
static bool is_invertible_power(const Node *node, uint64_t *reciprocal, int *exponent)
{
    if (!node || (node->type != TYPE_F32 && node->type != TYPE_F64))
        return false;
    unsigned fraction_bits = node->type == TYPE_F32 ? SINGLE_FRACTION_BITS : DOUBLE_FRACTION_BITS;
    uint64_t sign = node->bits & type_sign_bit(node->type);
    uint64_t biased = (node->bits ^ sign) >> fraction_bits;
    uint64_t bias = type_mask(node->type) >> (fraction_bits + 2);
    *reciprocal = sign | (2 * bias - biased) << fraction_bits;
    *exponent = (int)biased - (int)bias;
    return !(node->bits & low_mask(fraction_bits)) && biased && biased < 2 * bias;
}

static ValueRef make_float_negation(Normaliser *normaliser, ValueRef value)
{
    return make_unary(normaliser, OP_FNEG, type_of(normaliser, value), value);
}

static bool may_fuse(const Normaliser *normaliser, const View *root)
{
    return normaliser->options.subtarget && is_covered(normaliser, OP_FMA, root->type);
}

static bool is_fusible_product(const View *view)
{
    return view->op == OP_FMUL && view->is_spare && (view->node->flags & FLAG_CONTRACT);
}

static ValueRef contract(Normaliser *normaliser, const View *root, const View *left,
                         const View *right)
{
    const View *product = is_fusible_product(left) ? left : right;
    if (!(root->node->flags & FLAG_CONTRACT) || !is_fusible_product(product) ||
        !may_fuse(normaliser, root))
        return NO_VALUE;
    Recipe fused = {
        .op = OP_FMA,
        .operands = {product->left, product->right, product == left ? right->value : left->value}};
    if (root->op == OP_FSUB) {
        ValueRef *negated = &fused.operands[product == left ? 2 : 0];
        *negated = make_float_negation(normaliser, *negated);
    }
    return become(normaliser, root, fused);
}

static ValueRef simplify_sum(Normaliser *normaliser, const View *root)
{
    View left = view_of(normaliser, root->left);
    View right = view_of(normaliser, root->right);
    bool is_sum = root->op == OP_FADD;
    uint64_t bits = 0;
    if (!is_sum && has_bits(normaliser, root->left, &bits) && bits == type_sign_bit(root->type))
        return become_unary(normaliser, root, OP_FNEG, root->right);
    if (right.op == OP_FNEG)
        return become_binary(normaliser, root, is_sum ? OP_FSUB : OP_FADD, root->left, right.left);
    if (left.op == OP_FNEG && is_sum)
        return become_binary(normaliser, root, OP_FSUB, root->right, left.left);
    return contract(normaliser, root, &left, &right);
}

static ValueRef simplify_scaling(Normaliser *normaliser, const View *root)
{
    const Node *factor =
        constant_lane(normaliser->function, node_at(normaliser->function, root->right));
    uint64_t reciprocal = 0;
    int exponent = 0;
    if (!is_invertible_power(factor, &reciprocal, &exponent))
        return NO_VALUE;
    if (root->op == OP_FDIV)
        return become_binary(normaliser, root, OP_FMUL, root->left,
                             make_integer(normaliser, root->type, reciprocal));
    if (exponent == 1 && !(factor->bits & type_sign_bit(root->type)))
        return become_binary(normaliser, root, OP_FADD, root->left, root->left);
    return NO_VALUE;
}

ValueRef simplify_float(Normaliser *normaliser, const View *root)
{
    View left = view_of(normaliser, root->left);
    switch (root->op) {
    case OP_FNEG:
        return left.op == OP_FNEG ? left.left : NO_VALUE;
    case OP_FABS:
        if (left.op == OP_FNEG || left.op == OP_FABS)
            return become_unary(normaliser, root, OP_FABS, left.left);
        return NO_VALUE;
    case OP_FMULADD:
        if (!may_fuse(normaliser, root))
            return NO_VALUE;
        return become(normaliser, root,
                      (Recipe){.op = OP_FMA,
                               .operands = {root->left, root->right,
                                            node_operand(normaliser->function, root->node, 2)}});
    case OP_FMUL:
    case OP_FDIV:
        return simplify_scaling(normaliser, root);
    default:
        return simplify_sum(normaliser, root);
    }
}
