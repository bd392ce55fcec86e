/* Reverses, splices, zips and unzips of scalable vectors: on whole parts if they can be, and
 * otherwise by a gather from a copy on the stack. */
#include "passes/ir/legalise_vectors/vectors.h"

/* A part of the operands, laid end to end. */
static ValueRef source_part(Legaliser *legaliser, TypeRef part, uint32_t index)
{
    uint32_t count = piece_count(legaliser->node->type, part);
    return piece_of(legaliser, root_operand(legaliser, index / count), part, index % count);
}

static ValueRef permute_part(Legaliser *legaliser, TypeRef part, uint32_t index, int64_t shift)
{
    Opcode op = legaliser->node->op;
    uint32_t count = piece_count(legaliser->node->type, part);
    uint32_t first = 2 * index;
    uint32_t distance = 1;
    if (op == OP_REVERSE) {
        first = count - 1 - index;
        distance = 0;
    } else if (op == OP_SPLICE) {
        first = shift < 0 ? count - 1 + index : index;
    } else if (op == OP_ZIP_LOWER || op == OP_ZIP_UPPER) {
        index += op == OP_ZIP_UPPER ? count : 0;
        op = index % 2 ? OP_ZIP_UPPER : OP_ZIP_LOWER;
        first = index / 2;
        distance = count;
    }
    ValueRef operands[3] = {source_part(legaliser, part, first)};
    operands[1] = source_part(legaliser, part, first + distance);
    operands[2] = index_constant(legaliser, shift);
    return build_node(&legaliser->builder, op, part, operands, opcode_info[op].arity);
}

static bool permute_parts(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    TypeRef part = part_type(legaliser, type);
    uint64_t bits = 0;
    if (legaliser->node->op == OP_SPLICE &&
        !value_is_constant(legaliser->function, root_operand(legaliser, 2), &bits))
        return false;
    int64_t shift = sign_extend(bits, type_width(legaliser->address_type));
    int64_t lanes = type_lanes(part);
    if (part == type || type_lanes(type) % lanes || shift >= lanes || shift < -lanes)
        return false;
    ValueRef *parts = new_values(legaliser, piece_count(type, part));
    for (uint32_t i = 0; i < piece_count(type, part); i++)
        parts[i] = permute_part(legaliser, part, i, shift);
    define_pieces(legaliser, parts);
    return true;
}

/* For each lane of the result, the lane of the operands that it takes. */
static ValueRef source_lanes(Legaliser *legaliser, TypeRef type)
{
    Builder *builder = &legaliser->builder;
    Opcode op = legaliser->node->op;
    ValueRef count = count_lanes(legaliser, type, legaliser->address_type);
    ValueRef counts = compute_splat(builder, count, type);
    ValueRef lanes = build_node(builder, OP_STEP_VECTOR, type, NULL, 0);
    switch (op) {
    case OP_REVERSE:
        return compute(builder, OP_SUB, compute_with(builder, OP_ADD, counts, -1), lanes);
    case OP_SPLICE: {
        ValueRef first = root_operand(legaliser, 2);
        first = compute(builder, OP_ADD, first,
                        compute(builder, OP_AND, count, compute_sign(builder, first)));
        first = compute(builder, OP_UMIN, first, count);
        return compute(builder, OP_ADD, lanes, compute_splat(builder, first, type));
    }
    case OP_UNZIP_EVEN:
    case OP_UNZIP_ODD:
        return compute_with(builder, OP_ADD, compute_with(builder, OP_SHL, lanes, 1),
                            op == OP_UNZIP_ODD);
    default: {
        if (op == OP_ZIP_UPPER)
            lanes = compute(builder, OP_ADD, lanes, counts);
        ValueRef side = compute(builder, OP_MUL, compute_with(builder, OP_AND, lanes, 1), counts);
        return compute(builder, OP_ADD, compute_with(builder, OP_LSHR, lanes, 1), side);
    }
    }
}

static void permute_through_memory(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    MemoryPlace slot = new_vector_slot(legaliser, type, 2);
    for (uint32_t i = 0; i < MINIMUM(legaliser->node->operand_count, 2); i++)
        store_at(legaliser, place_after(legaliser, slot, type, (uint64_t)i * type_lanes(type)),
                 root_operand(legaliser, i));
    ValueRef lanes = source_lanes(legaliser, type_with_lane(type, legaliser->address_type));
    ValueRef operands[] = {lane_addresses(legaliser, slot.address, type, lanes),
                           constant_bits(legaliser->function, with_width(type, 1), 1)};
    slot = place_after(legaliser, slot, type_lane(type), 1);
    replace_root(legaliser,
                 build_access(legaliser,
                              (Operation){.op = OP_GATHER, .type = type, .detail_type = type},
                              operands, slot));
}

void legalise_scalable_permutation(Legaliser *legaliser)
{
    /* The only mask that a scalable shuffle can have takes the first lane everywhere. */
    if (legaliser->node->op == OP_SHUFFLE)
        replace_root(legaliser, compute_splat(&legaliser->builder,
                                              lane_of(legaliser, root_operand(legaliser, 0), 0),
                                              legaliser->node->type));
    else if (!move_promoted_lanes(legaliser) && !permute_parts(legaliser) &&
             !move_mask_lanes(legaliser) && !move_as_integers(legaliser))
        permute_through_memory(legaliser);
}
