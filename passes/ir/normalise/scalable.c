/* Multiples of vscale, and the last lane of a scalable vector. */
#include "passes/ir/normalise/normaliser.h"

static bool is_vscale(const Normaliser *normaliser, ValueRef value, int64_t *multiple)
{
    View view = view_of(normaliser, value);
    uint64_t bits = 0;
    if (view.op != OP_VSCALE || !type_is_word(view.type) || !has_bits(normaliser, view.left, &bits))
        return false;
    *multiple = sign_extend(bits, type_width(view.type));
    return true;
}

/* Whether the product is never negative and never wraps. */
static bool is_small(int64_t multiple, TypeRef type)
{
    return multiple >= 0 && (uint64_t)multiple <= (type_mask(type) >> 1) / VSCALE_LIMIT;
}

static ValueRef make_vscale(Normaliser *normaliser, TypeRef type, uint64_t multiple)
{
    ValueRef factor = make_integer(normaliser, type, multiple);
    return is_integer(normaliser, factor, 0) ? factor
                                             : make_unary(normaliser, OP_VSCALE, type, factor);
}

static ValueRef subtract_vscale(Normaliser *normaliser, const View *root)
{
    int64_t multiple = 0;
    if (!is_vscale(normaliser, root->right, &multiple))
        return NO_VALUE;
    if (is_integer(normaliser, root->left, 0))
        return make_vscale(normaliser, root->type, -(uint64_t)multiple);
    int64_t minuend = 0;
    if (is_vscale(normaliser, root->left, &minuend))
        return make_vscale(normaliser, root->type, (uint64_t)minuend - (uint64_t)multiple);
    return NO_VALUE;
}

ValueRef absorb_into_vscale(Normaliser *normaliser, const View *root)
{
    int64_t multiple = 0;
    int64_t other = 0;
    if (root->op == OP_SUB)
        return subtract_vscale(normaliser, root);
    if (!type_is_word(root->type) || !is_vscale(normaliser, root->left, &multiple))
        return NO_VALUE;
    uint64_t bits = (uint64_t)multiple;
    bool is_exact = is_small(multiple, type_of(normaliser, root->left));
    if (has_form(root, OP_MUL))
        return make_vscale(normaliser, root->type, bits * root->constant);
    if (is_shift_by_constant(root, OP_SHL))
        return make_vscale(normaliser, root->type, bits << root->constant);
    if (is_shift_by_constant(root, OP_LSHR) && is_exact && trailing_zeros(bits) >= root->constant)
        return make_vscale(normaliser, root->type, bits >> root->constant);
    if (root->op == OP_ADD && is_vscale(normaliser, root->right, &other))
        return make_vscale(normaliser, root->type, bits + (uint64_t)other);
    if ((root->op == OP_ZEXT || root->op == OP_SEXT) && is_exact &&
        is_before_legalisation(normaliser))
        return make_vscale(normaliser, root->type, bits);
    return NO_VALUE;
}

/* `vscale * multiple + offset`, modulo 2 to the `width`. */
typedef struct Index {
    uint64_t multiple;
    uint64_t offset;
    unsigned width;
} Index;

enum { INDEX_DEPTH_LIMIT = 6 };

// NOLINTNEXTLINE(misc-no-recursion): INDEX_DEPTH_LIMIT bounds it
static bool read_index(const Normaliser *normaliser, ValueRef value, unsigned depth, Index *index)
{
    View view = view_of(normaliser, value);
    int64_t multiple = 0;
    *index = (Index){.width = type_width(view.type)};
    if (!type_is_word(view.type) || depth == INDEX_DEPTH_LIMIT)
        return false;
    if (is_vscale(normaliser, value, &multiple) || has_bits(normaliser, value, &index->offset)) {
        index->multiple = (uint64_t)multiple;
        return true;
    }
    Index left;
    Index right = {.width = WORD_BITS};
    if (!view.left || !read_index(normaliser, view.left, depth + 1, &left) ||
        (view.right && !read_index(normaliser, view.right, depth + 1, &right)))
        return false;
    index->width = MINIMUM(index->width, MINIMUM(left.width, right.width));
    uint64_t factor = 1;
    if (view.op == OP_SUB)
        right = (Index){-right.multiple, -right.offset, right.width};
    else if (is_complement(&view))
        factor = UINT64_MAX;
    else if (has_form(&view, OP_MUL) || is_shift_by_constant(&view, OP_SHL))
        factor = view.op == OP_MUL ? view.constant : UINT64_C(1) << view.constant;
    else if (has_form(&view, OP_AND) && is_power_of_two(view.constant + 1))
        index->width = MINIMUM(index->width, population_count(view.constant));
    else if (view.op != OP_ADD && view.op != OP_TRUNC && view.op != OP_ZEXT && view.op != OP_SEXT)
        return false;
    bool adds = view.op == OP_ADD || view.op == OP_SUB || view.op == OP_XOR;
    index->multiple = left.multiple * factor + (adds ? right.multiple : 0);
    index->offset = left.offset * factor + (adds ? right.offset : 0);
    return true;
}

/* An index that agrees with the last in enough low bits is the last, or else is out of range. */
ValueRef extract_last_lane(Normaliser *normaliser, const View *root)
{
    TypeRef type = type_of(normaliser, root->left);
    Index index;
    if (!type_is_scalable(type) || !read_index(normaliser, root->right, 0, &index))
        return NO_VALUE;
    uint64_t mask = low_mask(index.width);
    if ((uint64_t)type_lanes(type) * VSCALE_LIMIT - 1 > mask ||
        ((index.multiple ^ type_lanes(type)) | ~index.offset) & mask)
        return NO_VALUE;
    return become_binary(normaliser, root, OP_LAST_ACTIVE, root->left,
                         make_integer(normaliser, type_resized(type, 1), 1));
}
