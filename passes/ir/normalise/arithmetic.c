/* Addition, subtraction and multiplication. Constants move to the outside of a sum, where an
 * address can take them as its offset. */
#include "passes/ir/normalise/normaliser.h"

/* Past these, an offset is unlikely to fit in an instruction or a relocation. */
enum { ADDRESS_OFFSET_LIMIT = 4096, SYMBOL_OFFSET_LIMIT = 1 << 15 };

static ValueRef offset_symbol(Normaliser *normaliser, const View *root, const Node *symbol_node)
{
    Module *module = normaliser->function->module;
    SymbolAddress address = symbol_node->address;
    const Symbol *symbol = symbol_at(module, address.symbol);
    int64_t step = sign_extend(root->constant, type_width(root->type));
    if (symbol->kind != SYMBOL_VARIABLE || symbol->thread_model ||
        !symbol_is_local(module, symbol) || step <= -SYMBOL_OFFSET_LIMIT ||
        step >= SYMBOL_OFFSET_LIMIT)
        return NO_VALUE;
    int64_t offset = address.offset + step;
    if (offset < 0 || offset >= SYMBOL_OFFSET_LIMIT ||
        offset >= layout_size(&module->layout, symbol->type).fixed)
        return NO_VALUE;
    address.offset = (int32_t)offset;
    ValueRef result = constant_symbol(normaliser->function, root->type, address);
    return is_allowed(normaliser, result) ? result : NO_VALUE;
}

static ValueRef add_constant(Normaliser *normaliser, const View *root)
{
    if (!root->constant)
        return root->left;
    View left = view_of(normaliser, root->left);
    uint64_t minuend = 0;
    if (has_form(&left, OP_ADD))
        return become_with_constant(normaliser, root, OP_ADD, left.left,
                                    left.constant + root->constant);
    if (left.op == OP_SYMBOL)
        return offset_symbol(normaliser, root, left.node);
    if (is_complement(&left) && root->constant == 1)
        return make_negation(normaliser, left.left);
    if (left.op == OP_SUB && left.is_spare && has_bits(normaliser, left.left, &minuend))
        return become_binary(normaliser, root, OP_SUB,
                             make_integer(normaliser, root->type, minuend + root->constant),
                             left.right);
    return NO_VALUE;
}

/* The extension that distributes over the sum, because the sum cannot wrap; or OP_NONE. */
static Opcode distributing_extension(const Normaliser *normaliser, const View *extension,
                                     const View *sum)
{
    if (normaliser->options.keep_legal)
        return OP_NONE;
    if (extension->op == OP_ZEXT && (sum->node->flags & FLAG_NUW))
        return OP_ZEXT;
    bool is_signed = extension->op == OP_SEXT || (extension->node->flags & FLAG_NNEG);
    return is_signed && (sum->node->flags & FLAG_NSW) ? OP_SEXT : OP_NONE;
}

/* Takes the constant out of a spare `scale(extend(x + C))`, in which the scaling and the extension
 * are optional. Returns what remains, or NO_VALUE. */
static ValueRef extract_offset(Normaliser *normaliser, const View *term, uint64_t *offset)
{
    if (!term->is_spare)
        return NO_VALUE;
    bool is_scaled = is_shift_by_constant(term, OP_SHL) || has_form(term, OP_MUL);
    View index = is_scaled ? view_of(normaliser, term->left) : *term;
    bool is_extended = index.op == OP_ZEXT || index.op == OP_SEXT;
    View sum = is_extended ? view_of(normaliser, index.left) : index;
    if (!has_form(&sum, OP_ADD) || !sum.is_spare || !index.is_spare ||
        (type_is_vector(term->type) && (is_scaled || is_extended)))
        return NO_VALUE;
    Opcode extension = is_extended ? distributing_extension(normaliser, &index, &sum) : OP_SEXT;
    if (extension == OP_NONE)
        return NO_VALUE;

    *offset = extension == OP_SEXT ? (uint64_t)sign_extend(sum.constant, type_width(sum.type))
                                   : sum.constant;
    if (is_scaled)
        *offset = term->op == OP_SHL ? *offset << term->constant : *offset * term->constant;
    int64_t distance = sign_extend(*offset, type_width(term->type));
    if ((is_scaled || is_extended) &&
        (distance >= ADDRESS_OFFSET_LIMIT || distance <= -ADDRESS_OFFSET_LIMIT))
        return NO_VALUE;
    ValueRef rest = make_resize(normaliser, extension, sum.left, term->type);
    return is_scaled ? make_binary(normaliser, term->op, rest, term->right) : rest;
}

/* The rules for `term + other`, which the caller tries both ways round. */
static ValueRef add_term(Normaliser *normaliser, const View *root, ValueRef value, ValueRef other)
{
    View term = view_of(normaliser, value);
    if (is_negation(normaliser, &term))
        return become_binary(normaliser, root, OP_SUB, other, term.right);
    if (term.op == OP_SUB && term.right == other)
        return term.left;
    if (type_is_vector(term.type) && has_form(&term, OP_AND) && term.constant == 1 &&
        fits_in(normaliser, term.left, OP_SEXT, 1))
        return become_binary(normaliser, root, OP_SUB, other, term.left);
    uint64_t offset = 0;
    ValueRef rest = extract_offset(normaliser, &term, &offset);
    if (!rest)
        return NO_VALUE;
    ValueRef sum = value == root->left ? make_binary(normaliser, OP_ADD, rest, other)
                                       : make_binary(normaliser, OP_ADD, other, rest);
    return become_with_constant(normaliser, root, OP_ADD, sum, offset);
}

ValueRef simplify_add(Normaliser *normaliser, const View *root)
{
    if (type_is_truth(root->type))
        return become_binary(normaliser, root, OP_XOR, root->left, root->right);
    if (root->has_constant)
        return add_constant(normaliser, root);
    if (root->left == root->right)
        return become_with_constant(normaliser, root, OP_SHL, root->left, 1);
    ValueRef result = add_term(normaliser, root, root->left, root->right);
    return result ? result : add_term(normaliser, root, root->right, root->left);
}

static ValueRef subtract_from_constant(Normaliser *normaliser, const View *root, uint64_t minuend,
                                       const View *right)
{
    if (minuend == type_mask(root->type))
        return become_with_constant(normaliser, root, OP_XOR, root->right, minuend);
    if (has_form(right, OP_ADD) && right->is_spare)
        return become_binary(normaliser, root, OP_SUB,
                             make_integer(normaliser, root->type, minuend - right->constant),
                             right->left);
    if (minuend)
        return NO_VALUE;
    if (right->op == OP_SUB && right->is_spare)
        return become_binary(normaliser, root, OP_SUB, right->right, right->left);
    if (right->op == OP_ZEXT && right->is_spare && type_is_truth(type_of(normaliser, right->left)))
        return become_unary(normaliser, root, OP_SEXT, right->left);
    return NO_VALUE;
}

static ValueRef subtract_constant(Normaliser *normaliser, const View *root)
{
    bool keeps_nsw = (root->node->flags & FLAG_NSW) && root->constant != type_sign_bit(root->type);
    ValueRef result = become_with_constant(normaliser, root, OP_ADD, root->left, -root->constant);
    if (result && keeps_nsw)
        root->node->flags |= FLAG_NSW;
    return result;
}

ValueRef simplify_sub(Normaliser *normaliser, const View *root)
{
    if (type_is_truth(root->type))
        return become_binary(normaliser, root, OP_XOR, root->left, root->right);
    if (root->has_constant)
        return subtract_constant(normaliser, root);
    if (root->left == root->right)
        return make_integer(normaliser, root->type, 0);
    View left = view_of(normaliser, root->left);
    View right = view_of(normaliser, root->right);
    if (is_negation(normaliser, &right))
        return become_binary(normaliser, root, OP_ADD, root->left, right.right);
    uint64_t minuend = 0;
    if (has_bits(normaliser, root->left, &minuend))
        return subtract_from_constant(normaliser, root, minuend, &right);
    if (left.op == OP_ADD && (left.left == root->right || left.right == root->right))
        return left.left == root->right ? left.right : left.left;
    if (right.op == OP_SUB && right.left == root->left)
        return right.right;
    if (has_form(&left, OP_ADD) && left.is_spare)
        return become_binary(normaliser, root, OP_ADD,
                             make_binary(normaliser, OP_SUB, left.left, root->right), left.right);
    if (has_form(&right, OP_ADD) && right.is_spare)
        return become_with_constant(normaliser, root, OP_ADD,
                                    make_binary(normaliser, OP_SUB, root->left, right.left),
                                    -right.constant);
    return NO_VALUE;
}

ValueRef simplify_mul(Normaliser *normaliser, const View *root)
{
    if (type_is_truth(root->type))
        return become_binary(normaliser, root, OP_AND, root->left, root->right);
    if (!root->has_constant)
        return NO_VALUE;
    uint64_t negated = -root->constant & type_mask(root->type);
    if (is_power_of_two(root->constant))
        return become_with_constant(normaliser, root, OP_SHL, root->left,
                                    trailing_zeros(root->constant));
    if (is_power_of_two(negated))
        return make_negation(normaliser, make_with_constant(normaliser, OP_SHL, root->left,
                                                            trailing_zeros(negated)));
    View left = view_of(normaliser, root->left);
    if (has_form(&left, OP_MUL) && left.is_spare)
        return become_with_constant(normaliser, root, OP_MUL, left.left,
                                    left.constant * root->constant);
    if (is_shift_by_constant(&left, OP_SHL) && left.is_spare)
        return become_with_constant(normaliser, root, OP_MUL, left.left,
                                    root->constant << left.constant);
    return NO_VALUE;
}
