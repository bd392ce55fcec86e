/* Loads and stores. The pieces of an access touch exactly the bytes that it did; memory is
 * little-endian, and an integer is padded to whole bytes with zeros. */
#include "passes/ir/legalise/legaliser.h"

#include "passes/ir/place.h"

#include <limits.h>

bool access_is_aligned(const Legaliser *legaliser, const Node *access)
{
    uint64_t alignment = UINT64_C(1) << access->memory.alignment_log2;
    return alignment * CHAR_BIT >= type_width(access->memory.type) ||
           target_allows_access(legaliser->subtarget, access->memory.type, alignment);
}

static unsigned memory_width(const Legaliser *legaliser)
{
    return type_width(legaliser->node->memory.type);
}

static MemoryPlace root_place(Legaliser *legaliser, unsigned bit_offset)
{
    return place_at(&legaliser->builder, place_of(legaliser->function, legaliser->node),
                    bit_offset / CHAR_BIT);
}

static bool needs_splitting(const Legaliser *legaliser)
{
    return !is_power_of_two(memory_width(legaliser)) ||
           !access_is_aligned(legaliser, legaliser->node);
}

/* The greatest power of two below the width. */
static unsigned lower_piece_width(const Legaliser *legaliser)
{
    return 1U << (WORD_BITS - 1 - leading_zeros(memory_width(legaliser) - 1));
}

/* The narrowest legal integer, other than i1, that holds the bits. */
static TypeRef register_type(const Legaliser *legaliser, unsigned width)
{
    return integer_holding(legaliser->subtarget, width);
}

static ValueRef load_piece(Legaliser *legaliser, Opcode op, TypeRef type, unsigned start,
                           unsigned width)
{
    return place_load(&legaliser->builder, root_place(legaliser, start),
                      op == OP_LOAD ? OP_LOAD_ZEXT : op, type, type_integer(width));
}

static void load_words(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    TypeRef word_type = word_type_of(legaliser, node->type);
    unsigned word_width = type_width(word_type);
    Words words = new_words(legaliser, word_count_of(legaliser, node->type));
    for (uint32_t i = 0; i < words.count; i++) {
        unsigned start = i * word_width;
        if (start < memory_width(legaliser))
            words.items[i] = load_piece(legaliser, node->op, word_type, start,
                                        MINIMUM(word_width, memory_width(legaliser) - start));
        else if (node->op == OP_LOAD_SEXT)
            words.items[i] = compute_sign(&legaliser->builder,
                                          words.items[(memory_width(legaliser) - 1) / word_width]);
        else
            words.items[i] = constant_zero(legaliser->function, word_type);
    }
    define_words(legaliser, words);
}

static Opcode extension_of(Opcode load)
{
    return load == OP_LOAD_SEXT ? OP_SEXT : OP_ZEXT;
}

static ValueRef load_whole_bytes(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    unsigned width = memory_width(legaliser);
    TypeRef type = MAXIMUM(node->type, register_type(legaliser, width));
    ValueRef bytes =
        load_piece(legaliser, OP_LOAD_ZEXT, type, 0, (unsigned)align_up(width, CHAR_BIT));
    return compute_resize(&legaliser->builder, OP_ZEXT,
                          extend_word(legaliser, bytes, width, extension_of(node->op)), node->type);
}

static ValueRef load_two_pieces(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    unsigned lower = lower_piece_width(legaliser);
    TypeRef half = type_integer(lower);
    bool joins =
        2 * lower == type_width(node->type) && covers(legaliser, OP_CONCAT, node->type, half);
    TypeRef type = joins ? half : node->type;
    ValueRef low = load_piece(legaliser, OP_LOAD_ZEXT, type, 0, lower);
    ValueRef high = load_piece(legaliser, node->op, type, lower, memory_width(legaliser) - lower);
    if (joins)
        return build_binary(builder, OP_CONCAT, low, high);
    return compute(builder, OP_OR, low, compute_with(builder, OP_SHL, high, lower));
}

static bool covers_load(const Legaliser *legaliser, Opcode op, TypeRef type)
{
    TypeRef memory_type = legaliser->node->memory.type;
    return target_covers(legaliser->subtarget, (Operation){type == memory_type ? OP_LOAD : op, type,
                                                           legaliser->address_type, memory_type});
}

/* Takes any load of those bytes that the target has, and extends its result as the root would. */
static ValueRef load_another_way(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    unsigned width = memory_width(legaliser);
    bool is_signed = node->op == OP_LOAD_SEXT;
    const Opcode loads[] = {is_signed ? OP_LOAD_SEXT : OP_LOAD_ZEXT,
                            is_signed ? OP_LOAD_ZEXT : OP_LOAD_SEXT};
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        for (unsigned wider = width; wider <= type_width(legaliser->widest_integer); wider *= 2) {
            if (!covers_load(legaliser, loads[i], type_integer(wider)))
                continue;
            ValueRef word = load_piece(legaliser, loads[i], type_integer(wider), 0, width);
            word = extend_word(legaliser, word, width, extension_of(node->op));
            return compute_resize(&legaliser->builder, extension_of(node->op), word, node->type);
        }
    }
    if (width == CHAR_BIT)
        refuse_root(legaliser);
    return load_two_pieces(legaliser);
}

void legalise_load(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    unsigned width = memory_width(legaliser);
    if (!is_legal_type(legaliser, node->type)) {
        load_words(legaliser);
    } else if (type_is_float(node->type)) {
        ValueRef bits = load_piece(legaliser, OP_LOAD, type_integer(width), 0, width);
        replace_root(legaliser,
                     build_conversion(&legaliser->builder, OP_BITCAST, bits, node->type));
    } else if (width % CHAR_BIT) {
        replace_root(legaliser, load_whole_bytes(legaliser));
    } else if (node->type != register_type(legaliser, width) && needs_splitting(legaliser)) {
        ValueRef word = load_piece(legaliser, node->op, register_type(legaliser, width), 0, width);
        replace_root(legaliser,
                     compute_resize(&legaliser->builder, extension_of(node->op), word, node->type));
    } else {
        replace_root(legaliser, needs_splitting(legaliser) ? load_two_pieces(legaliser)
                                                           : load_another_way(legaliser));
    }
}

static void store_piece(Legaliser *legaliser, ValueRef value, unsigned start, unsigned width)
{
    place_store(&legaliser->builder, root_place(legaliser, start), value, type_integer(width));
}

static void store_words(Legaliser *legaliser, Words words)
{
    unsigned word_width = type_width(type_of(legaliser, words.items[0]));
    for (unsigned start = 0; start < memory_width(legaliser); start += word_width)
        store_piece(legaliser, words.items[start / word_width], start,
                    MINIMUM(word_width, memory_width(legaliser) - start));
}

static void store_whole_bytes(Legaliser *legaliser, ValueRef value)
{
    unsigned width = memory_width(legaliser);
    value = compute_resize(&legaliser->builder, OP_ZEXT, value, register_type(legaliser, width));
    store_piece(legaliser, extend_word(legaliser, value, width, OP_ZEXT), 0,
                (unsigned)align_up(width, CHAR_BIT));
}

static void store_two_pieces(Legaliser *legaliser, ValueRef value)
{
    Builder *builder = &legaliser->builder;
    unsigned lower = lower_piece_width(legaliser);
    TypeRef type = register_type(legaliser, lower);
    ValueRef high = compute_with(builder, OP_LSHR, value, lower);
    store_piece(legaliser, compute_resize(builder, OP_ANYEXT, value, type), 0, lower);
    store_piece(legaliser, compute_resize(builder, OP_ANYEXT, high, type), lower,
                memory_width(legaliser) - lower);
}

static void store_another_way(Legaliser *legaliser, ValueRef value)
{
    TypeRef memory_type = legaliser->node->memory.type;
    unsigned width = memory_width(legaliser);
    for (unsigned wider = width; wider <= type_width(legaliser->widest_integer); wider *= 2) {
        TypeRef type = type_integer(wider);
        Operation store = {wider == width ? OP_STORE : OP_STORE_TRUNC, TYPE_VOID, type,
                           memory_type};
        if (target_covers(legaliser->subtarget, store)) {
            store_piece(legaliser, compute_resize(&legaliser->builder, OP_ANYEXT, value, type), 0,
                        width);
            return;
        }
    }
    if (width == CHAR_BIT)
        refuse_root(legaliser);
    store_two_pieces(legaliser, value);
}

void legalise_store(Legaliser *legaliser)
{
    ValueRef value = root_operand(legaliser, 0);
    TypeRef type = type_of(legaliser, value);
    if (!is_legal_type(legaliser, type))
        store_words(legaliser, words_of(legaliser, value));
    else if (type_is_float(type))
        store_piece(legaliser, compute_bits(&legaliser->builder, value), 0, type_width(type));
    else if (memory_width(legaliser) % CHAR_BIT)
        store_whole_bytes(legaliser, value);
    else if (needs_splitting(legaliser))
        store_two_pieces(legaliser, value);
    else
        store_another_way(legaliser, value);
    node_erase(legaliser->function, legaliser->value);
}
