/* Values whose types are not legal. Each stands for a list of words: one that is wider than it, or
 * several of the widest legal integer. What a word's upper bits hold is read off the node that
 * made it, so it cannot go stale. */
#include "passes/ir/legalise/legaliser.h"

#include "runtime/ir/wide.h"

enum { EXTENSION_SEARCH_DEPTH = 3 };

TypeRef word_type_of(const Legaliser *legaliser, TypeRef type)
{
    unsigned width = type_width(type);
    if (width >= type_width(legaliser->widest_integer))
        return legaliser->widest_integer;
    return width == 1 ? TYPE_I1 : integer_holding(legaliser->subtarget, width);
}

uint32_t word_count_of(const Legaliser *legaliser, TypeRef type)
{
    unsigned word_width = type_width(legaliser->widest_integer);
    return (type_width(type) + word_width - 1) / word_width;
}

Words new_words(Legaliser *legaliser, uint32_t count)
{
    return (Words){ARENA_NEW(legaliser->scratch, ValueRef, count), count};
}

Words words_of(Legaliser *legaliser, ValueRef value)
{
    Function *function = legaliser->function;
    value = value_resolve(function, value);
    ValueRef holder = map_get(&legaliser->words_by_value, value);
    if (holder)
        return (Words){node_at(function, holder)->operands,
                       node_at(function, holder)->operand_count};

    const Node *node = node_at(function, value);
    TypeRef word_type = word_type_of(legaliser, node->type);
    unsigned word_width = type_width(word_type);
    Words words = new_words(legaliser, word_count_of(legaliser, node->type));
    for (uint32_t i = 0; i < words.count; i++) {
        if (node->type == word_type) {
            words.items[i] = value;
        } else if (node->op == OP_CONSTANT) {
            uint64_t bits = 0;
            wide_extract(&bits, word_width, constant_words_of(node), type_width(node->type),
                         i * word_width);
            words.items[i] = constant_bits(function, word_type, bits);
        } else {
            words.items[i] = constant_undef(function, word_type);
        }
    }
    return words;
}

void retire_root(Legaliser *legaliser)
{
    node_unlink(legaliser->function, legaliser->value);
    ARRAY_PUSH(legaliser->scratch, &legaliser->retired, legaliser->value);
}

void define_words(Legaliser *legaliser, Words words)
{
    if (words.count == 1 && type_of(legaliser, words.items[0]) == legaliser->node->type) {
        replace_root(legaliser, words.items[0]);
        return;
    }
    ValueRef holder =
        node_create(legaliser->function, OP_COMPOSE, TYPE_VOID, words.items, words.count);
    ARRAY_PUSH(legaliser->scratch, &legaliser->retired, holder);
    map_set(legaliser->scratch, &legaliser->words_by_value, legaliser->value, holder);
    retire_root(legaliser);
}

static unsigned constant_significance(const Node *constant, bool is_signed)
{
    int64_t value = sign_extend(constant->bits, type_width(constant->type));
    uint64_t bits = is_signed && value < 0 ? ~(uint64_t)value : constant->bits;
    return WORD_BITS - leading_zeros(bits) + is_signed;
}

/* How many low bits the word is known to be the extension of; at most its width. */
static unsigned significance(const Function *function, ValueRef word, bool is_signed,
                             unsigned depth)
{
    const Node *node = node_at(function, value_resolve(function, word));
    unsigned width = type_width(node->type);
    uint64_t amount = 0;
    if (!depth)
        return width;
    switch (node->op) {
    case OP_CONSTANT:
        return constant_significance(node, is_signed);
    case OP_SPLAT:
        return MINIMUM(significance(function, node->operands[0], is_signed, depth), width);
    case OP_LOAD_ZEXT:
    case OP_MASKED_LOAD:
    case OP_GATHER:
    case OP_KNOWN_ZEXT:
        return MINIMUM(type_width(node->detail_type) + is_signed, width);
    case OP_LOAD_SEXT:
    case OP_MASKED_LOAD_SEXT:
    case OP_GATHER_SEXT:
    case OP_KNOWN_SEXT:
    case OP_SEXT_LOW:
        return is_signed ? type_width(node->detail_type) : width;
    case OP_ZEXT:
        return significance(function, node->operands[0], false, depth - 1) + is_signed;
    case OP_SEXT:
        return is_signed ? significance(function, node->operands[0], true, depth - 1) : width;
    case OP_LSHR:
    case OP_ASHR: {
        if (is_signed != (node->op == OP_ASHR))
            return width;
        unsigned before = significance(function, node->operands[0], is_signed, depth - 1);
        value_is_constant(function, node->operands[1], &amount);
        return amount < before ? before - (unsigned)amount : MINIMUM(before, 1);
    }
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_UMIN:
    case OP_UMAX:
    case OP_SMIN:
    case OP_SMAX:
    case OP_SELECT: {
        const ValueRef *last = &node->operands[node->operand_count - 1];
        unsigned left = significance(function, last[-1], is_signed, depth - 1);
        unsigned right = significance(function, last[0], is_signed, depth - 1);
        bool takes_least = !is_signed && (node->op == OP_AND || node->op == OP_UMIN);
        return takes_least ? MINIMUM(left, right) : MAXIMUM(left, right);
    }
    default:
        return width;
    }
}

bool word_is_extended(const Legaliser *legaliser, ValueRef word, unsigned width, Opcode extension)
{
    return extension == OP_ANYEXT || significance(legaliser->function, word, extension == OP_SEXT,
                                                  EXTENSION_SEARCH_DEPTH) <= width;
}

ValueRef extend_word(Legaliser *legaliser, ValueRef word, unsigned width, Opcode extension)
{
    Builder *builder = &legaliser->builder;
    if (word_is_extended(legaliser, word, width, extension))
        return word;
    if (extension == OP_ZEXT)
        return compute_with(builder, OP_AND, word, (int64_t)low_mask(width));
    TypeRef type = type_of(legaliser, word);
    uint64_t bits = 0;
    if (!type_is_vector(type) && !value_is_constant(legaliser->function, word, &bits) &&
        target_covers(legaliser->subtarget,
                      (Operation){OP_SEXT_LOW, type, type, type_integer(width)}))
        return build_detailed(builder, OP_SEXT_LOW, word, type_integer(width));
    unsigned unused = type_width(type) - width;
    return compute_with(builder, OP_ASHR, compute_with(builder, OP_SHL, word, unused), unused);
}

ValueRef extend_value(Legaliser *legaliser, ValueRef value, Opcode extension, TypeRef type)
{
    value = value_resolve(legaliser->function, value);
    if (map_get(&legaliser->words_by_value, value) && type <= legaliser->widest_integer &&
        is_legal_type(legaliser, type))
        value = extend_word(legaliser, words_of(legaliser, value).items[0],
                            type_width(value_type(legaliser->function, value)), extension);
    return compute_resize(&legaliser->builder, extension, value, type);
}

void define_truncated(Legaliser *legaliser, ValueRef wide)
{
    TypeRef type = legaliser->node->type;
    if (!type_is_vector(type) && word_count_of(legaliser, type) == 1 &&
        type_of(legaliser, wide) == word_type_of(legaliser, type))
        define_words(legaliser, words_of(legaliser, wide));
    else
        replace_root(legaliser, compute_resize(&legaliser->builder, OP_ANYEXT, wide, type));
}
