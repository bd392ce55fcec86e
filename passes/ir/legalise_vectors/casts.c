/* Bit casts. Registers of one size are cast one by one; otherwise the bits travel as integers. */
#include "passes/ir/legalise_vectors/vectors.h"

/* Integers of one type whose bits are laid end to end, lowest first. */
typedef struct Chunks {
    const ValueRef *items;
    uint32_t count;
    unsigned width;
} Chunks;

static void cast_through_memory(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    MemoryPlace slot = new_vector_slot(legaliser, type, 1);
    store_at(legaliser, slot, root_operand(legaliser, 0));
    replace_root(legaliser, load_at(legaliser, slot, type));
}

static bool can_cast(const Legaliser *legaliser, TypeRef type, TypeRef from)
{
    return type && (type == from || covers(legaliser, OP_BITCAST, type, from));
}

/* The bits from `first` on. Those past the last chunk are garbage. */
static ValueRef take_bits(Legaliser *legaliser, Chunks chunks, unsigned first, unsigned width)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = type_integer(width);
    ValueRef bits = NO_VALUE;
    for (uint32_t i = first / chunks.width; i < chunks.count && i * chunks.width < first + width;
         i++) {
        unsigned start = i * chunks.width;
        ValueRef piece =
            compute_with(builder, OP_LSHR, chunks.items[i], first - MINIMUM(start, first));
        piece = compute_resize(builder, OP_ZEXT, piece, type);
        piece = compute_with(builder, OP_SHL, piece, start - MINIMUM(start, first));
        bits = bits ? compute(builder, OP_OR, bits, piece) : piece;
    }
    return bits ? bits : constant_undef(legaliser->function, type);
}

/* The view of a part through which its bits move in the fewest pieces: a vector or an integer. */
static TypeRef widest_view(const Legaliser *legaliser, TypeRef part, unsigned wanted_bits)
{
    TypeRef whole = type_integer(MINIMUM(total_bits(part), 2 * WIDEST_LANE));
    if (!type_is_vector(part))
        return as_integers(part);
    if (total_bits(whole) == total_bits(part) && total_bits(part) < 2 * wanted_bits &&
        can_cast(legaliser, whole, part) && can_cast(legaliser, part, whole))
        return whole;
    for (unsigned width = type_width(legaliser->widest_integer); width >= CHAR_BIT; width /= 2) {
        TypeRef view = viewed_as(part, type_integer(width));
        if (width < 2 * wanted_bits && can_cast(legaliser, view, part))
            return view;
    }
    return part;
}

static ValueRef lane_weights(Legaliser *legaliser, TypeRef type)
{
    ValueRef *lanes = new_values(legaliser, type_lanes(type));
    for (uint32_t i = 0; i < type_lanes(type); i++)
        lanes[i] = constant_bits(legaliser->function, type_lane(type), UINT64_C(1) << i);
    return constant_of_lanes(legaliser->function, type, lanes, type_lanes(type));
}

/* Each lane keeps one bit of its own, and a sum gathers them. */
static Chunks chunks_of_mask(Legaliser *legaliser, ValueRef mask, unsigned width)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = with_width(type_of(legaliser, mask), width);
    TypeRef piece = with_lanes(type, MINIMUM(type_lanes(type), width));
    ValueRef lanes = compute_resize(builder, OP_SEXT, mask, type);
    ValueRef *items = new_values(legaliser, piece_count(type, piece));
    for (uint32_t i = 0; i < piece_count(type, piece); i++) {
        ValueRef bits = build_binary(builder, OP_AND, piece_of(legaliser, lanes, piece, i),
                                     lane_weights(legaliser, piece));
        items[i] = compute_resize(builder, OP_ZEXT,
                                  build_node(builder, OP_REDUCE_ADD, type_lane(type), &bits, 1),
                                  type_integer(type_lanes(piece)));
    }
    return (Chunks){items, piece_count(type, piece), type_lanes(piece)};
}

static Chunks chunks_of(Legaliser *legaliser, ValueRef value)
{
    TypeRef type = type_of(legaliser, value);
    if (!type_is_vector(type)) {
        Words words = words_of(legaliser, value);
        return (Chunks){words.items, words.count, type_width(word_type_of(legaliser, type))};
    }
    if (is_mask(type) && mask_width_of(legaliser, value))
        return chunks_of_mask(legaliser, value, mask_width_of(legaliser, value));
    TypeRef part = is_mask(type) ? TYPE_I1 : part_type(legaliser, type);
    TypeRef view = widest_view(legaliser, part, total_bits(type));
    uint32_t count = (total_bits(type) + type_width(view) - 1) / type_width(view);
    ValueRef *items = new_values(legaliser, count);
    ValueRef viewed = NO_VALUE;
    for (uint32_t i = 0; i < count; i++) {
        if (i % lanes_in(view) == 0)
            viewed = cast(legaliser, piece_of(legaliser, value, part, i / lanes_in(view)), view);
        ValueRef lane =
            type_is_vector(view) ? lane_of(legaliser, viewed, i % lanes_in(view)) : viewed;
        items[i] = cast(legaliser, lane, type_integer(type_width(view)));
    }
    return (Chunks){items, count, type_width(view)};
}

static void define_integer(Legaliser *legaliser, Chunks chunks)
{
    TypeRef type = legaliser->node->type;
    unsigned width = type_width(word_type_of(legaliser, type));
    Words words = new_words(legaliser, word_count_of(legaliser, type));
    for (uint32_t i = 0; i < words.count; i++)
        words.items[i] = take_bits(legaliser, chunks, i * width, width);
    define_words(legaliser, words);
}

static bool spread_to_mask(Legaliser *legaliser, Chunks chunks)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    unsigned width = natural_mask_width(legaliser, type);
    while (width && width < type_lanes(type))
        width *= 2;
    TypeRef lanes = with_width(type, width);
    if (!width || width > type_width(TYPE_I32) || !has_vector_parts(legaliser, lanes))
        return false;
    ValueRef copies = compute_splat(builder, take_bits(legaliser, chunks, 0, width), lanes);
    ValueRef bits = build_binary(builder, OP_AND, copies, lane_weights(legaliser, lanes));
    replace_root(legaliser, build_with_constant(builder, OP_NE, bits, 0));
    return true;
}

static void define_vector(Legaliser *legaliser, Chunks chunks)
{
    TypeRef type = legaliser->node->type;
    if (is_mask(type) && spread_to_mask(legaliser, chunks))
        return;
    TypeRef part = is_mask(type) ? TYPE_I1 : part_type(legaliser, type);
    TypeRef view = widest_view(legaliser, part, total_bits(type));
    ValueRef *parts = new_values(legaliser, piece_count(type, part));
    ValueRef *lanes = new_values(legaliser, lanes_in(view));
    unsigned first = 0;
    for (uint32_t i = 0; i < piece_count(type, part); i++) {
        for (uint32_t lane = 0; lane < lanes_in(view); lane++, first += type_width(view))
            lanes[lane] =
                first < total_bits(type)
                    ? cast(legaliser, take_bits(legaliser, chunks, first, type_width(view)),
                           type_lane(view))
                    : constant_undef(legaliser->function, type_lane(view));
        parts[i] = cast(legaliser, join_pieces(legaliser, view, lanes), part);
    }
    define_pieces(legaliser, parts);
}

static bool cast_pieces(Legaliser *legaliser, TypeRef piece, TypeRef source)
{
    TypeRef type = legaliser->node->type;
    TypeRef bytes = viewed_as(piece, TYPE_I8);
    if (!source || !piece || !is_legal_type(legaliser, source))
        return false;
    bool is_direct = can_cast(legaliser, piece, source);
    if (!is_direct && !(can_cast(legaliser, bytes, source) && can_cast(legaliser, piece, bytes)))
        return false;
    ValueRef *pieces = new_values(legaliser, piece_count(type, piece));
    for (uint32_t i = 0; i < piece_count(type, piece); i++) {
        ValueRef bits = piece_of(legaliser, root_operand(legaliser, 0), source, i);
        pieces[i] = cast(legaliser, is_direct ? bits : cast(legaliser, bits, bytes), piece);
    }
    define_pieces(legaliser, pieces);
    return true;
}

static bool cast_parts(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    if (!type_is_vector(type) || !type_is_vector(from) || is_mask(type) || is_mask(from) ||
        !has_vector_parts(legaliser, type) || !has_vector_parts(legaliser, from))
        return false;
    TypeRef part = part_type(legaliser, type);
    TypeRef source = part_type(legaliser, from);
    return cast_pieces(legaliser, viewed_as(source, type_lane(type)), source) ||
           cast_pieces(legaliser, part, viewed_as(part, type_lane(from)));
}

/* Floats that do not fill their register lie where the lanes of their integers' proxy do. */
static bool cast_unpacked(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    TypeRef wide_type = promoted_type(legaliser, type);
    TypeRef wide_from = promoted_type(legaliser, from);
    if (type_lanes(type) != type_lanes(from) ||
        !covers(legaliser, OP_BITCAST, wide_type, wide_from))
        return false;
    ValueRef wide =
        compute_resize(&legaliser->builder, OP_ANYEXT, root_operand(legaliser, 0), wide_from);
    replace_root(legaliser, compute_resize(&legaliser->builder, OP_ANYEXT,
                                           cast(legaliser, wide, wide_type), type));
    return true;
}

void legalise_vector_cast(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    ValueRef operand = root_operand(legaliser, 0);
    TypeRef scalar = type_is_vector(type) ? from : type;
    if (type == from) {
        replace_root(legaliser, operand);
    } else if (type_lanes(type) == type_lanes(from) && fold_root(legaliser)) {
        return;
    } else if (type_is_scalable(type)) {
        bool has_proxy = is_promoted(legaliser, type) || is_promoted(legaliser, from);
        if (!(has_proxy ? cast_unpacked : cast_parts)(legaliser))
            cast_through_memory(legaliser);
    } else if (!type_is_vector(scalar) && type_is_float(scalar)) {
        replace_root(legaliser,
                     cast(legaliser, cast(legaliser, operand, as_integers(scalar)), type));
    } else if (!cast_parts(legaliser)) {
        (type_is_vector(type) ? define_vector : define_integer)(legaliser,
                                                                chunks_of(legaliser, operand));
    }
}
