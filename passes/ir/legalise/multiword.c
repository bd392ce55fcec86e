/* Arithmetic on integers that are several whole words. The basic operations work on the words,
 * and the others are written with those. */
#include "passes/ir/legalise/legaliser.h"

typedef struct WordPair {
    ValueRef low;
    ValueRef high;
} WordPair;

static Words operand_words(Legaliser *legaliser, uint32_t index)
{
    return words_of(legaliser, root_operand(legaliser, index));
}

static bool covers_on_words(const Legaliser *legaliser, Opcode op)
{
    TypeRef word = legaliser->widest_integer;
    return covers(legaliser, op, opcode_info[op].shape == SHAPE_TEST ? TYPE_I1 : word, word);
}

static ValueRef word_constant(const Legaliser *legaliser, int64_t value)
{
    return constant_signed(legaliser->function, legaliser->widest_integer, value);
}

static bool is_zero(const Legaliser *legaliser, ValueRef word)
{
    return value_equals(legaliser->function, word, 0);
}

static WordPair build_pair(Legaliser *legaliser, Opcode op, const ValueRef *operands)
{
    Builder *builder = &legaliser->builder;
    TypeRef word = legaliser->widest_integer;
    TypeRef type = type_pair(&legaliser->function->module->types, word, word);
    ValueRef pair = build_node(builder, op, type, operands, opcode_info[op].arity);
    ValueRef low = build_extract_value(builder, pair, 0);
    return (WordPair){low, build_extract_value(builder, pair, 1)};
}

/* `op` is ADD or SUB, and `result` is `left op right`. */
static ValueRef carry_out(Legaliser *legaliser, Opcode op, ValueRef left, ValueRef right,
                          ValueRef result)
{
    if (is_zero(legaliser, right) || (op == OP_ADD && is_zero(legaliser, left)))
        return constant_zero(legaliser->function, TYPE_I1);
    return op == OP_ADD ? compute(&legaliser->builder, OP_ULT, result, left)
                        : compute(&legaliser->builder, OP_ULT, left, right);
}

/* `op` is ADD or SUB. */
static Words add_words(Legaliser *legaliser, Opcode op, Words left, Words right)
{
    Builder *builder = &legaliser->builder;
    Words result = new_words(legaliser, left.count);
    Opcode wide = op == OP_ADD ? OP_ADD_WIDE : OP_SUB_WIDE;
    if (left.count == 2 && !is_zero(legaliser, right.items[0]) &&
        covers_on_words(legaliser, wide)) {
        WordPair sum =
            build_pair(legaliser, wide,
                       (ValueRef[]){left.items[0], left.items[1], right.items[0], right.items[1]});
        result.items[0] = sum.low;
        result.items[1] = sum.high;
        return result;
    }
    ValueRef carry = constant_zero(legaliser->function, TYPE_I1);
    for (uint32_t i = 0; i < result.count; i++) {
        ValueRef sum = compute(builder, op, left.items[i], right.items[i]);
        ValueRef carried = compute_resize(builder, OP_ZEXT, carry, legaliser->widest_integer);
        result.items[i] = compute(builder, op, sum, carried);
        if (i + 1 == result.count)
            break;
        carry = carry_out(legaliser, op, left.items[i], right.items[i], sum);
        carry =
            compute(builder, OP_OR, carry, carry_out(legaliser, op, sum, carried, result.items[i]));
    }
    return result;
}

static WordPair add_word(Legaliser *legaliser, WordPair pair, ValueRef word)
{
    Words sum = add_words(legaliser, OP_ADD, (Words){(ValueRef[]){pair.low, pair.high}, 2},
                          (Words){(ValueRef[]){word, word_constant(legaliser, 0)}, 2});
    return (WordPair){sum.items[0], sum.items[1]};
}

static WordPair multiply_wide(Legaliser *legaliser, bool is_signed, ValueRef left, ValueRef right)
{
    Builder *builder = &legaliser->builder;
    Opcode wide = is_signed ? OP_SMUL_WIDE : OP_UMUL_WIDE;
    if (!is_zero(legaliser, left) && !is_zero(legaliser, right) && covers_on_words(legaliser, wide))
        return build_pair(legaliser, wide, (ValueRef[]){left, right});
    ValueRef low = compute(builder, OP_MUL, left, right);
    return (WordPair){low, compute(builder, is_signed ? OP_SMUL_HIGH : OP_UMUL_HIGH, left, right)};
}

/* Whether the second of two words is known to be the sign of the first. */
static bool fits_signed_word(const Legaliser *legaliser, Words words)
{
    Function *function = legaliser->function;
    unsigned top = type_width(legaliser->widest_integer) - 1;
    ValueRef low = value_resolve(function, words.items[0]);
    const Node *high = node_at(function, value_resolve(function, words.items[1]));
    if (high->op == OP_ASHR)
        return node_operand(function, high, 0) == low &&
               value_equals(function, high->operands[1], top);
    uint64_t bits = 0;
    if (value_equals(function, words.items[1], -1))
        return value_is_constant(function, low, &bits) && bits >> top;
    return is_zero(legaliser, words.items[1]) && word_is_extended(legaliser, low, top, OP_ZEXT);
}

/* The lowest `count` words of the unsigned product, by long multiplication. */
static Words multiply_words(Legaliser *legaliser, Words left, Words right, uint32_t count)
{
    Builder *builder = &legaliser->builder;
    Words result = new_words(legaliser, count);
    for (uint32_t i = 0; i < count; i++)
        result.items[i] = word_constant(legaliser, 0);
    for (uint32_t i = 0; i < left.count; i++) {
        if (is_zero(legaliser, left.items[i]))
            continue;
        ValueRef carry = word_constant(legaliser, 0);
        for (uint32_t j = 0; j < right.count && i + j < count; j++) {
            ValueRef *column = &result.items[i + j];
            if (i + j + 1 == count) {
                ValueRef product = compute(builder, OP_MUL, left.items[i], right.items[j]);
                ValueRef rest = compute(builder, OP_ADD, *column, carry);
                *column = compute(builder, OP_ADD, product, rest);
                continue;
            }
            WordPair product = multiply_wide(legaliser, false, left.items[i], right.items[j]);
            product = add_word(legaliser, add_word(legaliser, product, *column), carry);
            *column = product.low;
            carry = product.high;
        }
        if (i + right.count < count)
            result.items[i + right.count] = carry;
    }
    return result;
}

static Words multiply(Legaliser *legaliser, Words left, Words right)
{
    if (left.count != 2 ||
        (is_zero(legaliser, left.items[1]) && is_zero(legaliser, right.items[1])) ||
        !fits_signed_word(legaliser, left) || !fits_signed_word(legaliser, right))
        return multiply_words(legaliser, left, right, left.count);
    WordPair product = multiply_wide(legaliser, true, left.items[0], right.items[0]);
    Words result = new_words(legaliser, 2);
    result.items[0] = product.low;
    result.items[1] = product.high;
    return result;
}

static Words combine_bitwise(Legaliser *legaliser, Opcode op, Words left, Words right)
{
    Words result = new_words(legaliser, left.count);
    for (uint32_t i = 0; i < result.count; i++)
        result.items[i] = compute(&legaliser->builder, op, left.items[i], right.items[i]);
    return result;
}

static ValueRef compare_equal(Legaliser *legaliser, Opcode op, Words left, Words right)
{
    Words differences = combine_bitwise(legaliser, OP_XOR, left, right);
    ValueRef any = differences.items[0];
    for (uint32_t i = 1; i < differences.count; i++)
        any = compute(&legaliser->builder, OP_OR, any, differences.items[i]);
    return compute_with(&legaliser->builder, op, any, 0);
}

/* `less` is SLT or ULT. */
static ValueRef compare_less(Legaliser *legaliser, Opcode less, Words left, Words right)
{
    Builder *builder = &legaliser->builder;
    /* Low words that cannot make the left one less decide nothing. */
    while (left.count > 1 && (is_zero(legaliser, right.items[0]) ||
                              value_equals(legaliser->function, left.items[0], -1))) {
        left = (Words){left.items + 1, left.count - 1};
        right = (Words){right.items + 1, right.count - 1};
    }
    Opcode wide = less == OP_SLT ? OP_SLT_WIDE : OP_ULT_WIDE;
    if (left.count == 2 && covers_on_words(legaliser, wide)) {
        ValueRef operands[] = {left.items[0], left.items[1], right.items[0], right.items[1]};
        return build_node(builder, wide, TYPE_I1, operands, COUNT_OF(operands));
    }
    ValueRef result = NO_VALUE;
    for (uint32_t i = 0; i < left.count; i++) {
        ValueRef is_less =
            compute(builder, i + 1 == left.count ? less : OP_ULT, left.items[i], right.items[i]);
        result = i ? compute_select(builder, compute(builder, OP_EQ, left.items[i], right.items[i]),
                                    result, is_less)
                   : is_less;
    }
    return result;
}

static ValueRef compare(Legaliser *legaliser, Opcode op, Words left, Words right)
{
    if (op == OP_EQ || op == OP_NE)
        return compare_equal(legaliser, op, left, right);
    if (op == OP_SLT || op == OP_ULT)
        return compare_less(legaliser, op, left, right);
    if (op == OP_SGT || op == OP_UGT)
        return compare_less(legaliser, opcode_swapped(op), right, left);
    return compute_with(&legaliser->builder, OP_XOR,
                        compare(legaliser, opcode_negated(op), left, right), 1);
}

static Words count_bits(Legaliser *legaliser, Opcode op, Words words)
{
    Builder *builder = &legaliser->builder;
    unsigned word_width = type_width(legaliser->widest_integer);
    Words result = new_words(legaliser, words.count);
    ValueRef total = NO_VALUE;
    /* Zeros are counted from the end that is reached last. */
    for (uint32_t i = 0; i < words.count; i++) {
        ValueRef word = words.items[op == OP_CTTZ ? words.count - 1 - i : i];
        ValueRef count = compute_unary(builder, op, word);
        if (i && op == OP_CTPOP) {
            count = compute(builder, OP_ADD, total, count);
        } else if (i) {
            ValueRef past_word = compute_with(builder, OP_ADD, total, word_width);
            count =
                compute_select(builder, compute_with(builder, OP_NE, word, 0), count, past_word);
        }
        total = count;
        result.items[i] = word_constant(legaliser, 0);
    }
    result.items[0] = total;
    return result;
}

static Words reverse(Legaliser *legaliser, Opcode op, Words words)
{
    Words result = new_words(legaliser, words.count);
    for (uint32_t i = 0; i < words.count; i++)
        result.items[i] = compute_unary(&legaliser->builder, op, words.items[words.count - 1 - i]);
    return result;
}

/* No words if the operation is not a basic one. */
static Words compute_on_words(Legaliser *legaliser, Opcode op)
{
    Words left = operand_words(legaliser, 0);
    Words right = operand_words(legaliser, legaliser->node->operand_count - 1);
    switch (op) {
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return combine_bitwise(legaliser, op, left, right);
    case OP_ADD:
    case OP_SUB:
        return add_words(legaliser, op, left, right);
    case OP_MUL:
        return multiply(legaliser, left, right);
    case OP_UMUL_HIGH:
        return (Words){multiply_words(legaliser, left, right, 2 * left.count).items + left.count,
                       left.count};
    case OP_CTLZ:
    case OP_CTTZ:
    case OP_CTPOP:
        return count_bits(legaliser, op, left);
    case OP_BSWAP:
    case OP_BITREVERSE:
        return reverse(legaliser, op, left);
    default:
        return opcode_is_integer_comparison(op)
                   ? words_of(legaliser, compare(legaliser, op, left, right))
                   : (Words){0};
    }
}

bool split_operation(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    if (op == OP_SHL || op == OP_LSHR || op == OP_ASHR) {
        split_shift(legaliser);
        return true;
    }
    if (op == OP_ROTR || op == OP_FSHL || op == OP_FSHR) {
        split_funnel_shift(legaliser);
        return true;
    }
    Words words = compute_on_words(legaliser, op);
    if (words.count) {
        define_words(legaliser, words);
        return true;
    }
    ValueRef derived =
        derive_operation(&legaliser->builder, op, root_operand(legaliser, 0),
                         root_operand(legaliser, legaliser->node->operand_count - 1));
    if (derived)
        replace_root(legaliser, derived);
    return derived != NO_VALUE;
}
