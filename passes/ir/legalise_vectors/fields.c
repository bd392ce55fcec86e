/* Interleaved accesses of any size: the target's own on parts, or else one wide access and
 * shuffles, or, for scalable vectors, a gather or scatter of each field. */
#include "passes/ir/legalise_vectors/vectors.h"

/* The fields' type cut to a length that a rule covers and that leaves nothing over; or TYPE_VOID.
 */
static TypeRef covered_piece(Legaliser *legaliser)
{
    Operation operation = legaliser->operation;
    TypeRef field = operation.detail_type;
    for (unsigned lanes = 1U << trailing_zeros(type_lanes(field)); lanes; lanes /= 2) {
        operation.detail_type = with_lanes(field, lanes);
        *(operation.type ? &operation.type : &operation.operand_type) = operation.detail_type;
        if (target_covers(legaliser->subtarget, operation))
            return operation.detail_type;
    }
    return TYPE_VOID;
}

static TypeRef whole_type(Legaliser *legaliser, uint32_t factor)
{
    TypeRef field = legaliser->node->memory.type;
    if (factor * type_lanes(field) > TYPE_LANE_LIMIT)
        refuse_root(legaliser);
    return with_lanes(field, factor * type_lanes(field));
}

static ValueRef shuffle_one(Legaliser *legaliser, ValueRef vector, const ValueRef *order,
                            unsigned count)
{
    Function *function = legaliser->function;
    TypeRef from = type_of(legaliser, vector);
    ValueRef operands[] = {
        vector, constant_undef(function, from),
        constant_of_lanes(function, type_vector(TYPE_I32, count, false), order, count)};
    return build_node(&legaliser->builder, OP_SHUFFLE, with_lanes(from, count), operands, 3);
}

/* Gathers a field, or scatters `value` to it. */
static ValueRef access_field(Legaliser *legaliser, uint32_t factor, uint32_t index, ValueRef value)
{
    Builder *builder = &legaliser->builder;
    TypeRef field = legaliser->node->memory.type;
    MemoryPlace place = place_after(legaliser, place_of(legaliser->function, legaliser->node),
                                    type_lane(field), index);
    ValueRef steps = build_node(builder, OP_STEP_VECTOR,
                                type_with_lane(field, legaliser->address_type), NULL, 0);
    ValueRef operands[] = {value,
                           lane_addresses(legaliser, place.address, field,
                                          compute_with(builder, OP_MUL, steps, factor)),
                           constant_bits(legaliser->function, with_width(field, 1), 1)};
    place.alignment = MINIMUM(place.alignment, type_width(field) / CHAR_BIT);
    Operation operation = {.op = value ? OP_SCATTER : OP_GATHER,
                           .type = value ? TYPE_VOID : field,
                           .detail_type = field};
    return build_access(legaliser, operation, operands + !value, place);
}

static void load_pieces(Legaliser *legaliser, TypeRef piece, uint32_t factor, ValueRef *fields)
{
    const Node *node = legaliser->node;
    uint32_t count = piece_count(node->memory.type, piece);
    const TypeRef members[RESULT_LIMIT] = {piece, piece, piece, piece};
    Operation operation = {
        .op = node->op,
        .type = type_struct(&legaliser->function->module->types, members, factor, false),
        .detail_type = piece};
    ValueRef *pieces = new_values(legaliser, (size_t)count * factor);
    for (uint32_t i = 0; i < count; i++) {
        MemoryPlace place = place_after(legaliser, place_of(legaliser->function, node), piece,
                                        (uint64_t)i * factor * type_lanes(piece));
        ValueRef loaded = build_access(legaliser, operation, &place.address, place);
        for (uint32_t field = 0; field < factor; field++)
            pieces[field * count + i] = build_extract_value(&legaliser->builder, loaded, field);
    }
    for (uint32_t field = 0; field < factor; field++)
        fields[field] = join_pieces(legaliser, node->memory.type, &pieces[(size_t)field * count]);
}

static void load_and_shuffle(Legaliser *legaliser, uint32_t factor, ValueRef *fields)
{
    unsigned lanes = type_lanes(legaliser->node->memory.type);
    ValueRef whole = load_at(legaliser, place_of(legaliser->function, legaliser->node),
                             whole_type(legaliser, factor));
    ValueRef *order = new_values(legaliser, lanes);
    for (uint32_t field = 0; field < factor; field++) {
        for (uint32_t i = 0; i < lanes; i++)
            order[i] = constant_bits(legaliser->function, TYPE_I32, i * factor + field);
        fields[field] = shuffle_one(legaliser, whole, order, lanes);
    }
}

void legalise_load_fields(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    uint32_t factor = opcode_result_count(node->op);
    TypeRef piece = covered_piece(legaliser);
    ValueRef fields[RESULT_LIMIT];
    if (piece)
        load_pieces(legaliser, piece, factor, fields);
    else if (!type_is_scalable(node->memory.type))
        load_and_shuffle(legaliser, factor, fields);
    else
        for (uint32_t field = 0; field < factor; field++)
            fields[field] = access_field(legaliser, factor, field, NO_VALUE);
    replace_root(legaliser,
                 build_node(&legaliser->builder, OP_COMPOSE, node->type, fields, factor));
}

static void store_pieces(Legaliser *legaliser, TypeRef piece, uint32_t factor)
{
    const Node *node = legaliser->node;
    for (uint32_t i = 0; i < piece_count(node->memory.type, piece); i++) {
        ValueRef operands[OPERAND_LIMIT];
        for (uint32_t field = 0; field < factor; field++)
            operands[field] = piece_of(legaliser, root_operand(legaliser, field), piece, i);
        MemoryPlace place = place_after(legaliser, place_of(legaliser->function, node), piece,
                                        (uint64_t)i * factor * type_lanes(piece));
        operands[factor] = place.address;
        build_access(legaliser, (Operation){.op = node->op, .detail_type = piece}, operands, place);
    }
}

static void shuffle_and_store(Legaliser *legaliser, uint32_t factor)
{
    unsigned lanes = type_lanes(legaliser->node->memory.type);
    ValueRef fields[RESULT_LIMIT] = {0};
    for (uint32_t field = 0; field < factor; field++)
        fields[field] = root_operand(legaliser, field);
    ValueRef whole = join_pieces(legaliser, whole_type(legaliser, factor), fields);
    ValueRef *order = new_values(legaliser, (size_t)factor * lanes);
    for (uint32_t i = 0; i < factor * lanes; i++)
        order[i] = constant_bits(legaliser->function, TYPE_I32, i % factor * lanes + i / factor);
    store_at(legaliser, place_of(legaliser->function, legaliser->node),
             shuffle_one(legaliser, whole, order, factor * lanes));
}

void legalise_store_fields(Legaliser *legaliser)
{
    uint32_t factor = legaliser->node->operand_count - 1;
    TypeRef piece = covered_piece(legaliser);
    if (piece)
        store_pieces(legaliser, piece, factor);
    else if (!type_is_scalable(legaliser->node->memory.type))
        shuffle_and_store(legaliser, factor);
    else
        for (uint32_t field = 0; field < factor; field++)
            access_field(legaliser, factor, field, root_operand(legaliser, field));
    node_erase(legaliser->function, legaliser->value);
}
