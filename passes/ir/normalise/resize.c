/* Truncations and extensions, and the high half of a product that they spell. */
#include "passes/ir/normalise/normaliser.h"

static bool is_extension(Opcode op)
{
    return op == OP_ZEXT || op == OP_SEXT || op == OP_ANYEXT;
}

/* Whether the value is a constant, or an extension, that survives narrowing to `type`. */
static bool is_widened(const Normaliser *normaliser, ValueRef value, Opcode extension, TypeRef type)
{
    View view = view_of(normaliser, value);
    unsigned width = type_width(type);
    if (view.op == extension)
        return type_width(type_of(normaliser, view.left)) <= width;
    if (!type_is_word(view.type)) {
        if (view.op != OP_CONSTANT || view.type != TYPE_I128 || type != TYPE_I64)
            return false;
        const uint64_t *words = constant_words_of(view.node);
        return words[1] == (extension == OP_SEXT && (int64_t)words[0] < 0 ? UINT64_MAX : 0);
    }
    return fits_in(normaliser, value, extension, width);
}

static bool prefers_high_multiply(const Normaliser *normaliser, Opcode op, TypeRef type,
                                  TypeRef wide)
{
    return is_covered(normaliser, op, type) || !target_holds(normaliser->options.subtarget, wide);
}

/* `trunc(a * b >> n)`, where `a` and `b` fit the result and `n` is at least its width. */
static ValueRef match_high_multiply(Normaliser *normaliser, const View *root, const View *shift)
{
    unsigned width = type_width(root->type);
    const Node *amount = node_at(normaliser->function, shift->right);
    View product = view_of(normaliser, shift->left);
    if (product.op != OP_MUL || !product.is_spare || !shift->is_spare ||
        type_width(shift->type) != 2 * width || width < type_width(TYPE_I32) ||
        !is_power_of_two(width) || amount->op != OP_CONSTANT)
        return NO_VALUE;
    const uint64_t *words = constant_words_of(amount);
    if (words[0] < width || words[0] >= 2 * (uint64_t)width ||
        (!type_is_word(shift->type) && words[1]))
        return NO_VALUE;
    static const Opcode extensions[] = {OP_ZEXT, OP_SEXT};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        Opcode op = extensions[i] == OP_ZEXT ? OP_UMUL_HIGH : OP_SMUL_HIGH;
        if (!is_widened(normaliser, product.left, extensions[i], root->type) ||
            !is_widened(normaliser, product.right, extensions[i], root->type) ||
            !prefers_high_multiply(normaliser, op, root->type, shift->type))
            continue;
        ValueRef left = make_resize(normaliser, OP_ZEXT, product.left, root->type);
        ValueRef right = make_resize(normaliser, OP_ZEXT, product.right, root->type);
        return make_with_constant(normaliser, shift->op, make_binary(normaliser, op, left, right),
                                  words[0] - width);
    }
    return NO_VALUE;
}

ValueRef simplify_trunc(Normaliser *normaliser, const View *root)
{
    if (!type_is_word(root->type))
        return NO_VALUE;
    View inner = view_of(normaliser, root->left);
    if (is_undefined(inner.node))
        return constant_undef(normaliser->function, root->type);
    if (inner.op == OP_TRUNC || is_extension(inner.op))
        return make_resize(normaliser, inner.op, inner.left, root->type);
    if (inner.op == OP_CONCAT && type_width(root->type) * 2 <= type_width(inner.type))
        return make_resize(normaliser, OP_ZEXT, inner.left, root->type);
    ValueRef result = NO_VALUE;
    if (type_is_vector(root->type))
        result = truncate_wide_lanes(normaliser, root);
    else if (inner.op == OP_LSHR || inner.op == OP_ASHR)
        result = match_high_multiply(normaliser, root, &inner);
    if (result || !type_is_word(inner.type))
        return result;
    if (type_is_truth(root->type) && normaliser->options.subtarget)
        return become_with_constant(normaliser, root, OP_NE,
                                    make_with_constant(normaliser, OP_AND, root->left, 1), 0);
    if (opcode_is_single_load(inner.op) && !type_is_vector(root->type)) {
        bool still_extends = type_width(inner.node->memory.type) < type_width(root->type);
        return reshape_load(normaliser, inner.value, still_extends ? inner.op : OP_LOAD, root->type,
                            still_extends ? inner.node->memory.type : root->type);
    }
    return narrow_left(normaliser, root, type_mask(root->type));
}

bool may_extend_in_place(const Normaliser *normaliser, TypeRef type, unsigned width)
{
    Operation operation = {OP_SEXT_LOW, type, type, type_resized(type, width)};
    return is_subword_width(width) &&
           (!type_is_vector(type) ||
            (normaliser->options.subtarget && is_operation_covered(normaliser, operation)));
}

static ValueRef extend_truncation(Normaliser *normaliser, const View *root, const View *inner)
{
    TypeRef source = type_of(normaliser, inner->left);
    /* The extension of a legal vector may be part of a widening operation. */
    bool is_kept = normaliser->options.subtarget && fills_registers(normaliser, inner->type) &&
                   !type_is_truth(inner->type);
    if (!type_is_word(source) || is_kept)
        return NO_VALUE;
    if (root->op == OP_ANYEXT || is_widened(normaliser, inner->left, root->op, inner->type))
        return make_resize(normaliser, root->op, inner->left, root->type);
    if (source != root->type)
        return NO_VALUE;
    if (root->op == OP_ZEXT)
        return become_with_constant(normaliser, root, OP_AND, inner->left, type_mask(inner->type));
    if (!may_extend_in_place(normaliser, root->type, type_width(inner->type)))
        return NO_VALUE;
    return become(
        normaliser, root,
        (Recipe){.op = OP_SEXT_LOW, .operands = {inner->left}, .detail_type = inner->type});
}

static ValueRef extend_load(Normaliser *normaliser, const View *root, const View *load)
{
    Opcode op = root->op == OP_SEXT ? OP_LOAD_SEXT : OP_LOAD_ZEXT;
    if (load->op == OP_LOAD_SEXT && root->op == OP_ZEXT)
        return NO_VALUE;
    return reshape_load(normaliser, load->value, load->op == OP_LOAD ? op : load->op, root->type,
                        load->node->memory.type);
}

/* A test of a value that is already 0 or 1 need not be made. */
static ValueRef extend_test(Normaliser *normaliser, const View *root, const View *test)
{
    if (!test->has_constant || test->constant)
        return NO_VALUE;
    TypeRef tested = type_of(normaliser, test->left);
    if (test->op == OP_SLT && tested == root->type && test->is_spare)
        return become_with_constant(normaliser, root, root->op == OP_SEXT ? OP_ASHR : OP_LSHR,
                                    test->left, type_width(tested) - 1);
    if (root->op == OP_SEXT || possible_bits(normaliser, test->left) != 1)
        return NO_VALUE;
    if (test->op == OP_NE)
        return make_resize(normaliser, OP_ZEXT, test->left, root->type);
    if (test->op == OP_EQ && tested == root->type)
        return become_with_constant(normaliser, root, OP_XOR, test->left, 1);
    return NO_VALUE;
}

/* Either extension serves for a value that is not negative. */
static bool prefers_sign_extension(const Normaliser *normaliser, const View *root)
{
    TypeRef source = type_of(normaliser, root->left);
    if (root->op != OP_ZEXT || !normaliser->options.keep_legal || type_is_vector(source) ||
        !(root->node->flags & FLAG_NNEG ||
          facts_of(normaliser, root->left).zeros & type_sign_bit(source)))
        return false;
    return operation_cost(normaliser, (Operation){OP_SEXT, root->type, source, TYPE_VOID}) <
           operation_cost(normaliser, (Operation){OP_ZEXT, root->type, source, TYPE_VOID});
}

static ValueRef fuse_extension(Normaliser *normaliser, const View *root)
{
    if (!type_is_word(root->type))
        return NO_VALUE;
    View inner = view_of(normaliser, root->left);
    if (is_undefined(inner.node))
        return root->op == OP_ANYEXT ? constant_undef(normaliser->function, root->type)
                                     : make_integer(normaliser, root->type, 0);
    if (inner.op == root->op || inner.op == OP_ZEXT ||
        (root->op == OP_ANYEXT && inner.op == OP_SEXT))
        return become_unary(normaliser, root, inner.op, inner.left);
    if (inner.op == OP_TRUNC)
        return extend_truncation(normaliser, root, &inner);
    if (type_is_vector(root->type) && opcode_has(inner.op, PROPERTY_READS))
        return extend_vector_load(normaliser, inner.value, root->op, root->type);
    if (opcode_is_single_load(inner.op))
        return extend_load(normaliser, root, &inner);
    if (opcode_is_integer_comparison(inner.op) && type_is_truth(inner.type))
        return extend_test(normaliser, root, &inner);
    return NO_VALUE;
}

ValueRef simplify_extension(Normaliser *normaliser, const View *root)
{
    ValueRef result = fuse_extension(normaliser, root);
    if (!result && type_is_word(root->type) && prefers_sign_extension(normaliser, root))
        return become_unary(normaliser, root, OP_SEXT, root->left);
    return result;
}

ValueRef simplify_sext_low(Normaliser *normaliser, const View *root)
{
    TypeRef low = root->node->detail_type;
    unsigned dropped = type_width(root->type) - type_width(low);
    if (facts_of(normaliser, root->left).sign_bits > dropped)
        return root->left;
    View inner = view_of(normaliser, root->left);
    if (type_is_vector(low) && opcode_has(inner.op, PROPERTY_READS) &&
        inner.node->memory.type == low)
        return extend_vector_load(normaliser, inner.value, OP_SEXT, root->type);
    if (opcode_is_single_load(inner.op))
        return reshape_load(normaliser, inner.value, OP_LOAD_SEXT, root->type, low);
    if (is_extension(inner.op) && type_of(normaliser, inner.left) == low)
        return become_unary(normaliser, root, OP_SEXT, inner.left);
    if (has_form(&inner, OP_LSHR) && inner.constant == dropped)
        return become_binary(normaliser, root, OP_ASHR, inner.left, inner.right);
    return narrow_left(normaliser, root, type_mask(low));
}
