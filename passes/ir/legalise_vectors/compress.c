/* Packs together the lanes that a mask selects: in the narrowest lanes for which there is a rule,
 * and by way of the stack if those take several registers. */
#include "passes/ir/legalise_vectors/vectors.h"

enum { NARROWEST_COUNT = 32 };

static bool can_compress_parts(Legaliser *legaliser, TypeRef type)
{
    if (is_promoted(legaliser, type) || !has_vector_parts(legaliser, type))
        return false;
    TypeRef part = part_type(legaliser, type);
    ValueRef operands[] = {constant_undef(legaliser->function, part),
                           constant_undef(legaliser->function, with_width(part, 1))};
    return covers_node(legaliser, OP_COMPRESS, part, operands, COUNT_OF(operands));
}

static ValueRef count_selected(Legaliser *legaliser, ValueRef mask, TypeRef part)
{
    Builder *builder = &legaliser->builder;
    TypeRef counts = with_width(part, MAXIMUM(type_width(part), NARROWEST_COUNT));
    ValueRef ones = build_conversion(builder, OP_ZEXT, mask, counts);
    ValueRef sum = build_node(builder, OP_REDUCE_ADD, type_lane(counts), &ones, 1);
    return compute_resize(builder, OP_ZEXT, sum, legaliser->address_type);
}

static ValueRef mask_of_part(Legaliser *legaliser, TypeRef part, uint32_t index)
{
    ValueRef mask = piece_of(legaliser, root_operand(legaliser, 1), with_width(part, 1), index);
    unsigned used = type_lanes(legaliser->node->type) - index * type_lanes(part);
    return fill_padding(legaliser, mask, used, constant_bits(legaliser->function, TYPE_I1, 0));
}

static ValueRef compress_part(Legaliser *legaliser, TypeRef part, uint32_t index, ValueRef mask)
{
    ValueRef operands[] = {piece_of(legaliser, root_operand(legaliser, 0), part, index), mask};
    return build_node(&legaliser->builder, OP_COMPRESS, part, operands, COUNT_OF(operands));
}

/* Each part is stored over the zeros that end the one before. */
static void compress_parts(Legaliser *legaliser, TypeRef part, uint32_t count)
{
    Builder *builder = &legaliser->builder;
    MemoryPlace slot = new_vector_slot(legaliser, part, count);
    ValueRef zero = constant_bits(legaliser->function, part, 0);
    for (uint32_t i = 1; i < count; i++)
        store_at(legaliser, place_after(legaliser, slot, part, (uint64_t)i * type_lanes(part)),
                 zero);
    MemoryPlace next = {.address = slot.address, .alignment = type_width(part) / CHAR_BIT};
    for (uint32_t i = 0; i < count; i++) {
        ValueRef mask = mask_of_part(legaliser, part, i);
        store_at(legaliser, next, compress_part(legaliser, part, i, mask));
        ValueRef bytes = compute_with(builder, OP_MUL, count_selected(legaliser, mask, part),
                                      (int64_t)next.alignment);
        next.address = compute(builder, OP_ADD, next.address, bytes);
    }
    replace_root(legaliser, load_at(legaliser, slot, legaliser->node->type));
}

static void compress_in_lanes(Legaliser *legaliser, TypeRef wide)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    ValueRef bits = cast(legaliser, root_operand(legaliser, 0), as_integers(type));
    ValueRef operands[] = {compute_resize(builder, OP_ANYEXT, bits, wide),
                           root_operand(legaliser, 1)};
    ValueRef packed = build_node(builder, OP_COMPRESS, wide, operands, COUNT_OF(operands));
    packed = compute_resize(builder, OP_ANYEXT, packed, as_integers(type));
    replace_root(legaliser, cast(legaliser, packed, type));
}

void legalise_compress(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    unsigned width = NARROWEST_LANE;
    while (width <= WIDEST_LANE &&
           (width < type_width(type) || !can_compress_parts(legaliser, with_width(type, width))))
        width *= 2;
    if (width > WIDEST_LANE || !is_mask(root_operand_type(legaliser, 1)))
        refuse_root(legaliser);
    if (with_width(type, width) != type) {
        compress_in_lanes(legaliser, with_width(type, width));
        return;
    }
    TypeRef part = part_type(legaliser, type);
    if (piece_count(type, part) > 1) {
        compress_parts(legaliser, part, piece_count(type, part));
        return;
    }
    ValueRef packed = compress_part(legaliser, part, 0, mask_of_part(legaliser, part, 0));
    define_pieces(legaliser, &packed);
}
