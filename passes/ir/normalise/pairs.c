/* Values that are put together only to be taken apart: aggregates, the halves of wide arithmetic,
 * and bits that pass through another type. */
#include "passes/ir/normalise/normaliser.h"

enum { LEFT_LOW, LEFT_HIGH, RIGHT_LOW, RIGHT_HIGH };

static ValueRef half(const Normaliser *normaliser, const View *wide, uint32_t index)
{
    return node_operand(normaliser->function, wide->node, index);
}

/* Whether the low halves can neither carry nor borrow. */
static bool keeps_halves_apart(const Normaliser *normaliser, const View *wide)
{
    ValueRef right = half(normaliser, wide, RIGHT_LOW);
    if (wide->op == OP_SUB_WIDE)
        return is_integer(normaliser, right, 0);
    return possible_bits(normaliser, right) <=
           type_mask(type_of(normaliser, right)) - possible_bits(normaliser, wide->left);
}

static ValueRef extract_from_sum(Normaliser *normaliser, const View *root, const View *wide)
{
    uint32_t index = root->node->index;
    if (!keeps_halves_apart(normaliser, wide) && (index || !wide->is_spare))
        return NO_VALUE;
    return make_binary(normaliser, wide->op == OP_ADD_WIDE ? OP_ADD : OP_SUB,
                       half(normaliser, wide, LEFT_LOW + index),
                       half(normaliser, wide, RIGHT_LOW + index));
}

static ValueRef extract_from_product(Normaliser *normaliser, const View *root, const View *wide)
{
    bool is_high = root->node->index;
    if (wide->has_constant && !wide->constant)
        return wide->right;
    if (wide->op == OP_UMUL_WIDE && is_power_of_two(wide->constant)) {
        unsigned shift = trailing_zeros(wide->constant);
        return make_with_constant(normaliser, is_high ? OP_LSHR : OP_SHL, wide->left,
                                  is_high ? type_width(root->type) - shift : shift);
    }
    Opcode high = wide->op == OP_UMUL_WIDE ? OP_UMUL_HIGH : OP_SMUL_HIGH;
    Opcode op = is_high ? high : OP_MUL;
    if (!wide->is_spare || !is_covered(normaliser, op, root->type))
        return NO_VALUE;
    return make_binary(normaliser, op, wide->left, wide->right);
}

static ValueRef extract_word(Normaliser *normaliser, const View *root, const View *words)
{
    View number = view_of(normaliser, words->left);
    uint32_t index = root->node->index;
    if (number.op == OP_FLOAT_OF_WORDS && type_of(normaliser, number.left) == root->type)
        return index ? number.right : number.left;
    if (number.op == OP_CONSTANT && type_width(number.type) <= WORD_BITS)
        return make_integer(normaliser, root->type,
                            number.node->bits >> (index * type_width(root->type)));
    return NO_VALUE;
}

ValueRef simplify_extract_value(Normaliser *normaliser, const View *root)
{
    View whole = view_of(normaliser, root->left);
    if (whole.op == OP_COMPOSE)
        return node_operand(normaliser->function, whole.node, root->node->index);
    if (whole.op == OP_INSERT_VALUE && whole.node->index == root->node->index)
        return whole.right;
    /* A pattern's halves are its results, and must stay as they are written. */
    if (!type_is_word(root->type) || !normaliser->options.subtarget)
        return NO_VALUE;
    switch (whole.op) {
    case OP_ADD_WIDE:
    case OP_SUB_WIDE:
        return extract_from_sum(normaliser, root, &whole);
    case OP_SMUL_WIDE:
    case OP_UMUL_WIDE:
        return extract_from_product(normaliser, root, &whole);
    case OP_WORDS_OF_FLOAT:
        return extract_word(normaliser, root, &whole);
    default:
        return NO_VALUE;
    }
}

ValueRef simplify_wide_comparison(Normaliser *normaliser, const View *root)
{
    ValueRef left_high = half(normaliser, root, LEFT_HIGH);
    ValueRef right_low = half(normaliser, root, RIGHT_LOW);
    ValueRef right_high = half(normaliser, root, RIGHT_HIGH);
    if (left_high == right_high)
        return make_binary(normaliser, OP_ULT, root->left, right_low);
    if (is_integer(normaliser, right_low, 0) || is_integer(normaliser, root->left, UINT64_MAX))
        return make_binary(normaliser, root->op == OP_SLT_WIDE ? OP_SLT : OP_ULT, left_high,
                           right_high);
    return NO_VALUE;
}

static ValueRef rejoin_words(Normaliser *normaliser, const View *root)
{
    View low = view_of(normaliser, root->left);
    View high = view_of(normaliser, root->right);
    if (low.op != OP_EXTRACT_VALUE || high.op != OP_EXTRACT_VALUE || low.left != high.left ||
        low.node->index != 0 || high.node->index != 1)
        return NO_VALUE;
    View words = view_of(normaliser, low.left);
    bool is_round_trip =
        words.op == OP_WORDS_OF_FLOAT && type_of(normaliser, words.left) == root->type;
    return is_round_trip ? words.left : NO_VALUE;
}

ValueRef simplify_bitcast(Normaliser *normaliser, const View *root)
{
    if (root->op == OP_FLOAT_OF_WORDS)
        return rejoin_words(normaliser, root);
    View inner = view_of(normaliser, root->left);
    if (inner.type == root->type)
        return root->left;
    if (inner.op == OP_BITCAST && type_of(normaliser, inner.left) == root->type)
        return inner.left;
    if (type_is_vector(inner.type) || type_is_vector(root->type))
        return simplify_vector_cast(normaliser, root);
    if (inner.op == OP_LOAD && !type_is_pointer(root->type))
        return reshape_load(normaliser, inner.value, OP_LOAD, root->type, root->type);
    return NO_VALUE;
}
