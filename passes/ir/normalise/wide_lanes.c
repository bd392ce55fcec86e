/* Computes a truncation of lanes wider than a word on the two words of each. A scalable vector of
 * them cannot be scalarised, and they are how averages, differences and high products of 64-bit
 * lanes are spelt. */
#include "passes/ir/normalise/normaliser.h"

enum { DEPTH_LIMIT = 5, SIGN_SHIFT = WORD_BITS - 1 };

/* Both are NO_VALUE if the value cannot be split. */
typedef struct Words {
    ValueRef low;
    ValueRef high;
} Words;

static ValueRef sign_of(Normaliser *normaliser, ValueRef word)
{
    return make_with_constant(normaliser, OP_ASHR, word, SIGN_SHIFT);
}

static Words add_words(Normaliser *normaliser, Opcode op, Words left, Words right)
{
    ValueRef low = make_binary(normaliser, op, left.low, right.low);
    ValueRef carry = op == OP_ADD ? make_binary(normaliser, OP_ULT, low, left.low)
                                  : make_binary(normaliser, OP_ULT, left.low, right.low);
    return (Words){low,
                   make_binary(normaliser, op, make_binary(normaliser, op, left.high, right.high),
                               make_resize(normaliser, OP_ZEXT, carry, type_of(normaliser, low)))};
}

static Words multiply_words(Normaliser *normaliser, Words left, Words right)
{
    ValueRef low = make_binary(normaliser, OP_MUL, left.low, right.low);
    if (left.high == sign_of(normaliser, left.low) && right.high == sign_of(normaliser, right.low))
        return (Words){low, make_binary(normaliser, OP_SMUL_HIGH, left.low, right.low)};
    ValueRef high = make_binary(normaliser, OP_UMUL_HIGH, left.low, right.low);
    high = make_binary(normaliser, OP_ADD, high,
                       make_binary(normaliser, OP_MUL, left.low, right.high));
    return (Words){low, make_binary(normaliser, OP_ADD, high,
                                    make_binary(normaliser, OP_MUL, left.high, right.low))};
}

static Words shift_words_right(Normaliser *normaliser, Opcode op, Words words, uint64_t amount)
{
    if (amount >= WORD_BITS)
        return (Words){make_with_constant(normaliser, op, words.high, amount - WORD_BITS),
                       op == OP_ASHR ? sign_of(normaliser, words.high)
                                     : make_integer(normaliser, type_of(normaliser, words.low), 0)};
    ValueRef kept = make_with_constant(normaliser, OP_LSHR, words.low, amount);
    ValueRef entering = make_with_constant(normaliser, OP_SHL, words.high, WORD_BITS - amount);
    return (Words){make_binary(normaliser, OP_OR, kept, entering),
                   make_with_constant(normaliser, op, words.high, amount)};
}

static Words absolute_words(Normaliser *normaliser, Words words)
{
    ValueRef sign = sign_of(normaliser, words.high);
    Words flipped = {make_binary(normaliser, OP_XOR, words.low, sign),
                     make_binary(normaliser, OP_XOR, words.high, sign)};
    return add_words(normaliser, OP_SUB, flipped, (Words){sign, sign});
}

static const uint64_t *splat_words(const Normaliser *normaliser, ValueRef value)
{
    const Node *lane = constant_lane(normaliser->function, node_at(normaliser->function, value));
    return lane ? constant_words_of(lane) : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it
static Words split(Normaliser *normaliser, ValueRef value, unsigned depth)
{
    View view = view_of(normaliser, value);
    TypeRef word = type_resized(view.type, WORD_BITS);
    const uint64_t *bits = splat_words(normaliser, value);
    if (bits)
        return (Words){make_integer(normaliser, word, bits[0]),
                       make_integer(normaliser, word, bits[1])};
    if ((view.op == OP_ZEXT || view.op == OP_SEXT) &&
        type_is_word(type_of(normaliser, view.left))) {
        ValueRef low = make_resize(normaliser, view.op, view.left, word);
        return (Words){low, view.op == OP_SEXT ? sign_of(normaliser, low)
                                               : make_integer(normaliser, word, 0)};
    }
    bool is_shift = view.op == OP_LSHR || view.op == OP_ASHR;
    bool is_binary = view.op == OP_ADD || view.op == OP_SUB || view.op == OP_MUL;
    if (depth == DEPTH_LIMIT || !(is_shift || is_binary || view.op == OP_ABS))
        return (Words){0};
    Words left = split(normaliser, view.left, depth + 1);
    if (!left.low)
        return left;
    if (view.op == OP_ABS)
        return absolute_words(normaliser, left);
    if (is_shift) {
        bits = splat_words(normaliser, view.right);
        bool is_known = bits && !bits[1] && bits[0] && bits[0] < type_width(view.type);
        return is_known ? shift_words_right(normaliser, view.op, left, bits[0]) : (Words){0};
    }
    Words right = split(normaliser, view.right, depth + 1);
    if (!right.low)
        return right;
    return view.op == OP_MUL ? multiply_words(normaliser, left, right)
                             : add_words(normaliser, view.op, left, right);
}

ValueRef truncate_wide_lanes(Normaliser *normaliser, const View *root)
{
    TypeRef wide = type_of(normaliser, root->left);
    if (!type_is_scalable(wide) || type_lane(wide) != TYPE_I128 ||
        !is_before_legalisation(normaliser))
        return NO_VALUE;
    ValueRef low = split(normaliser, root->left, 0).low;
    return low ? make_resize(normaliser, OP_ZEXT, low, root->type) : NO_VALUE;
}
