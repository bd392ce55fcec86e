/* Shifts of integers that are several whole words. Whole words move first, through one layer of
 * selects for each bit of the amount that counts them, and then the bits within words. */
#include "passes/ir/legalise/legaliser.h"

typedef struct Shift {
    Legaliser *legaliser;
    bool is_left;
    ValueRef fill;   /* the word that is shifted in */
    ValueRef amount; /* one word, less than `reach` words' bits */
    uint32_t reach;
} Shift;

/* What comes to place `index` when words move by `distance`. */
static ValueRef moved_word(const Shift *shift, Words words, uint32_t index, uint64_t distance)
{
    if (shift->is_left)
        return distance <= index ? words.items[index - distance] : shift->fill;
    return distance < words.count - index ? words.items[index + distance] : shift->fill;
}

static Words move_words(const Shift *shift, Words words)
{
    Legaliser *legaliser = shift->legaliser;
    Builder *builder = &legaliser->builder;
    unsigned word_width = type_width(legaliser->widest_integer);
    for (uint32_t step = 1; step < shift->reach; step *= 2) {
        ValueRef bit = compute_with(builder, OP_AND, shift->amount, (int64_t)step * word_width);
        ValueRef moves = compute_with(builder, OP_NE, bit, 0);
        Words moved = new_words(legaliser, words.count);
        for (uint32_t i = 0; i < words.count; i++)
            moved.items[i] =
                compute_select(builder, moves, moved_word(shift, words, i, step), words.items[i]);
        words = moved;
    }
    return words;
}

static bool copies_sign_of(Function *function, ValueRef sign, ValueRef word)
{
    const Node *node = node_at(function, value_resolve(function, sign));
    return node->op == OP_ASHR &&
           node_operand(function, node, 0) == value_resolve(function, word) &&
           value_equals(function, node->operands[1], type_width(node->type) - 1);
}

/* Shifts a word, and takes the bits that come in from its neighbour. */
static ValueRef shift_word(const Shift *shift, ValueRef word, ValueRef neighbour, ValueRef amount)
{
    Builder *builder = &shift->legaliser->builder;
    Function *function = builder->function;
    TypeRef type = shift->legaliser->widest_integer;
    Opcode op = shift->is_left ? OP_SHL : OP_LSHR;
    if (value_equals(function, neighbour, 0) || value_equals(function, amount, 0))
        return compute(builder, op, word, amount);
    uint64_t bits = 0;
    if (!shift->is_left && copies_sign_of(function, neighbour, word))
        return compute(builder, OP_ASHR, word, amount);
    if (!value_is_constant(function, amount, &bits)) {
        ValueRef operands[] = {shift->is_left ? word : neighbour, shift->is_left ? neighbour : word,
                               shift->amount};
        return build_node(builder, shift->is_left ? OP_FSHL : OP_FSHR, type, operands, 3);
    }
    ValueRef kept = compute(builder, op, word, amount);
    return compute(builder, OP_OR, kept,
                   compute_with(builder, shift->is_left ? OP_LSHR : OP_SHL, neighbour,
                                (int64_t)(type_width(type) - bits)));
}

/* Words `first` up of the result. */
static Words shift_words(const Shift *shift, Words words, uint32_t first, bool is_arithmetic)
{
    Legaliser *legaliser = shift->legaliser;
    Builder *builder = &legaliser->builder;
    words = move_words(shift, words);
    ValueRef amount =
        compute_with(builder, OP_AND, shift->amount, type_width(legaliser->widest_integer) - 1);
    Words result = new_words(legaliser, shift->reach);
    for (uint32_t i = 0; i < result.count; i++) {
        ValueRef word = words.items[first + i];
        if (is_arithmetic && word == shift->fill)
            result.items[i] = word;
        else if (is_arithmetic && i + 1 == result.count)
            result.items[i] = compute(builder, OP_ASHR, word, amount);
        else
            result.items[i] =
                shift_word(shift, word, moved_word(shift, words, first + i, 1), amount);
    }
    return result;
}

void split_shift(Legaliser *legaliser)
{
    Opcode op = legaliser->node->op;
    Words words = words_of(legaliser, root_operand(legaliser, 0));
    Shift shift = {.legaliser = legaliser,
                   .is_left = op == OP_SHL,
                   .fill = op == OP_ASHR
                               ? compute_sign(&legaliser->builder, words.items[words.count - 1])
                               : constant_zero(legaliser->function, legaliser->widest_integer),
                   .amount = words_of(legaliser, root_operand(legaliser, 1)).items[0],
                   .reach = words.count};
    define_words(legaliser, shift_words(&shift, words, 0, op == OP_ASHR));
}

void split_funnel_shift(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    uint32_t last = node->operand_count - 1;
    Words high = words_of(legaliser, root_operand(legaliser, 0));
    Words low = words_of(legaliser, root_operand(legaliser, last - 1));
    Words both = new_words(legaliser, 2 * low.count);
    memcpy(both.items, low.items, low.count * sizeof *low.items);
    memcpy(both.items + low.count, high.items, high.count * sizeof *high.items);

    Shift shift = {.legaliser = legaliser,
                   .is_left = node->op == OP_FSHL,
                   .fill = constant_zero(legaliser->function, legaliser->widest_integer),
                   .amount = words_of(legaliser, root_operand(legaliser, last)).items[0],
                   .reach = low.count};
    if (!is_power_of_two(low.count)) {
        ValueRef amount =
            compute_with(builder, OP_UREM, root_operand(legaliser, last), type_width(node->type));
        shift.amount = compute_resize(builder, OP_ZEXT, amount, legaliser->widest_integer);
    }
    define_words(legaliser, shift_words(&shift, both, shift.is_left ? low.count : 0, false));
}
