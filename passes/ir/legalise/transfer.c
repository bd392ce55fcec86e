/* Operations that only move bits: resizes, casts and selects. */
#include "passes/ir/legalise/legaliser.h"

#include <limits.h>

static ValueRef filler(Legaliser *legaliser, ValueRef top, Opcode extension)
{
    TypeRef type = type_of(legaliser, top);
    if (extension == OP_SEXT)
        return compute_sign(&legaliser->builder, top);
    return extension == OP_ZEXT ? constant_zero(legaliser->function, type)
                                : constant_undef(legaliser->function, type);
}

static void resize_words(Legaliser *legaliser)
{
    Operation operation = legaliser->operation;
    Words source = words_of(legaliser, root_operand(legaliser, 0));
    Words result = new_words(legaliser, word_count_of(legaliser, operation.type));
    uint32_t kept = MINIMUM(source.count, result.count);
    memcpy(result.items, source.items, kept * sizeof *result.items);

    ValueRef *top = &result.items[kept - 1];
    if (operation.op != OP_TRUNC) {
        unsigned below = (kept - 1) * type_width(legaliser->widest_integer);
        *top =
            extend_word(legaliser, *top, type_width(operation.operand_type) - below, operation.op);
    }
    *top = compute_resize(&legaliser->builder, operation.op, *top,
                          word_type_of(legaliser, operation.type));
    for (uint32_t i = kept; i < result.count; i++)
        result.items[i] = i == kept ? filler(legaliser, *top, operation.op) : result.items[kept];
    define_words(legaliser, result);
}

void legalise_resize(Legaliser *legaliser)
{
    Operation operation = legaliser->operation;
    if (!is_legal_type(legaliser, operation.type) ||
        !is_legal_type(legaliser, operation.operand_type))
        resize_words(legaliser);
    else if (!apply_description(legaliser))
        refuse_root(legaliser);
}

void legalise_concat(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    unsigned half = type_width(type) / 2;
    if (half % type_width(legaliser->widest_integer) == 0) {
        Words result = new_words(legaliser, word_count_of(legaliser, type));
        for (uint32_t i = 0; i < 2; i++) {
            Words part = words_of(legaliser, root_operand(legaliser, i));
            memcpy(result.items + i * part.count, part.items, part.count * sizeof *part.items);
        }
        define_words(legaliser, result);
        return;
    }
    ValueRef low = compute_resize(builder, OP_ZEXT, root_operand(legaliser, 0), type);
    ValueRef high = compute_resize(builder, OP_ZEXT, root_operand(legaliser, 1), type);
    replace_root(legaliser,
                 compute(builder, OP_OR, low, compute_with(builder, OP_SHL, high, half)));
}

static void cast_through_memory(Legaliser *legaliser)
{
    Function *function = legaliser->function;
    TypeRef type = legaliser->node->type;
    /* No more than the layout asks for, which the stack has without being realigned. */
    uint32_t alignment =
        MAXIMUM(layout_alignment(&function->module->layout, type),
                layout_alignment(&function->module->layout, legaliser->operation.operand_type));
    StackSlot slot = {
        .kind = SLOT_LOCAL, .alignment = alignment, .size = {.fixed = type_width(type) / CHAR_BIT}};
    ValueRef address =
        constant_slot(function, legaliser->address_type, slot_create(function, slot));
    build_store(&legaliser->builder, root_operand(legaliser, 0), address, alignment);
    replace_root(legaliser, build_load(&legaliser->builder, type, address, alignment));
}

static bool is_legal_float(const Legaliser *legaliser, TypeRef type)
{
    return type_is_float(type) && is_legal_type(legaliser, type);
}

static bool cast_by_two_words(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    Operation operation = legaliser->operation;
    TypeRef word = legaliser->widest_integer;
    ValueRef operand = root_operand(legaliser, 0);
    if (type_width(operation.type) != 2 * type_width(word))
        return false;
    if (type_is_float(operation.type)) {
        if (!covers(legaliser, OP_FLOAT_OF_WORDS, operation.type, word))
            return false;
        replace_root(legaliser, build_node(builder, OP_FLOAT_OF_WORDS, operation.type,
                                           words_of(legaliser, operand).items, 2));
        return true;
    }
    if (!covers(legaliser, OP_WORDS_OF_FLOAT, word, operation.operand_type))
        return false;
    ValueRef pair = build_unary(builder, OP_WORDS_OF_FLOAT, operand);
    Words words = new_words(legaliser, 2);
    for (uint32_t i = 0; i < 2; i++)
        words.items[i] = build_extract_value(builder, pair, i);
    define_words(legaliser, words);
    return true;
}

void legalise_bitcast(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    ValueRef operand = root_operand(legaliser, 0);
    bool is_constant = node_at(legaliser->function, operand)->op == OP_CONSTANT;
    if (type == from)
        replace_root(legaliser, operand);
    else if (!is_legal_float(legaliser, type) && (is_constant || !is_legal_float(legaliser, from)))
        define_words(legaliser, words_of(legaliser, operand));
    else if (type_is_float(type) && type_is_float(from))
        replace_root(legaliser,
                     build_conversion(builder, OP_BITCAST, compute_bits(builder, operand), type));
    else if (!cast_by_two_words(legaliser) && !apply_description(legaliser))
        cast_through_memory(legaliser);
}

void legalise_float_words(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    if (node->op == OP_FLOAT_OF_WORDS) {
        ValueRef bits = build_binary(builder, OP_CONCAT, root_operand(legaliser, 0),
                                     root_operand(legaliser, 1));
        replace_root(legaliser, build_conversion(builder, OP_BITCAST, bits, node->type));
        return;
    }
    ValueRef bits = compute_bits(builder, root_operand(legaliser, 0));
    unsigned half = type_width(legaliser->operation.operand_type) / 2;
    ValueRef halves[] = {bits, compute_with(builder, OP_LSHR, bits, half)};
    for (size_t i = 0; i < COUNT_OF(halves); i++)
        halves[i] = compute_resize(builder, OP_ZEXT, halves[i], type_integer(half));
    replace_root(legaliser, build_node(builder, OP_COMPOSE, node->type, halves, 2));
}

static void select_words(Legaliser *legaliser)
{
    Words if_true = words_of(legaliser, root_operand(legaliser, 1));
    Words if_false = words_of(legaliser, root_operand(legaliser, 2));
    Words result = new_words(legaliser, if_true.count);
    for (uint32_t i = 0; i < result.count; i++)
        result.items[i] = compute_select(&legaliser->builder, root_operand(legaliser, 0),
                                         if_true.items[i], if_false.items[i]);
    define_words(legaliser, result);
}

void legalise_select(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    if (!is_legal_type(legaliser, type)) {
        select_words(legaliser);
        return;
    }
    if (apply_description(legaliser))
        return;
    if (!type_is_float(type))
        refuse_root(legaliser);
    ValueRef if_true = compute_bits(builder, root_operand(legaliser, 1));
    ValueRef if_false = compute_bits(builder, root_operand(legaliser, 2));
    ValueRef bits = compute_select(builder, root_operand(legaliser, 0), if_true, if_false);
    replace_root(legaliser, build_conversion(builder, OP_BITCAST, bits, type));
}

void split_freeze(Legaliser *legaliser)
{
    Words operand = words_of(legaliser, root_operand(legaliser, 0));
    Words result = new_words(legaliser, operand.count);
    for (uint32_t i = 0; i < result.count; i++)
        result.items[i] = build_unary(&legaliser->builder, OP_FREEZE, operand.items[i]);
    define_words(legaliser, result);
}
