/* Masked loads and stores, gathers and scatters. Where no rule covers them, each lane is accessed
 * either at its address or, if it is masked off, in a spare slot: so no branch is needed. */
#include "passes/ir/legalise_vectors/vectors.h"

typedef struct MaskedAccess {
    Opcode op;
    TypeRef type;   /* of what is loaded or stored */
    TypeRef stored; /* what memory holds */
    ValueRef value; /* NO_VALUE for a load */
    ValueRef mask;
    MemoryPlace place; /* its address may be a vector of them */
} MaskedAccess;

ValueRef lane_addresses(Legaliser *legaliser, ValueRef base, TypeRef type, ValueRef indices)
{
    Builder *builder = &legaliser->builder;
    ValueRef offsets =
        compute_with(builder, OP_SHL, indices, trailing_zeros(type_width(type) / CHAR_BIT));
    return compute(builder, OP_ADD, compute_splat(builder, base, type_of(legaliser, indices)),
                   offsets);
}

static bool has_addresses(const Legaliser *legaliser, const MaskedAccess *access)
{
    return type_is_vector(type_of(legaliser, access->place.address));
}

static Opcode extension_of(const MaskedAccess *access)
{
    return access->op == OP_MASKED_LOAD_SEXT || access->op == OP_GATHER_SEXT ? OP_SEXT : OP_ZEXT;
}

static ValueRef build_masked(Legaliser *legaliser, const MaskedAccess *access)
{
    ValueRef operands[] = {access->value, access->place.address, access->mask};
    Operation operation = {.op = access->op,
                           .type = access->value ? TYPE_VOID : access->type,
                           .detail_type = access->stored};
    return build_access(legaliser, operation, operands + !access->value, access->place);
}

/* Does the access on other lanes, which are at least as wide as memory's. */
static void access_as(Legaliser *legaliser, MaskedAccess access, TypeRef type)
{
    Builder *builder = &legaliser->builder;
    Opcode extension = extension_of(&access);
    access.type = type;
    if (type == access.stored && extension == OP_SEXT)
        access.op = access.op == OP_GATHER_SEXT ? OP_GATHER : OP_MASKED_LOAD;
    if (access.value)
        access.value = compute_resize(builder, OP_ANYEXT, access.value, type);
    ValueRef result = build_masked(legaliser, &access);
    if (access.value)
        node_erase(legaliser->function, legaliser->value);
    else if (is_promoted(legaliser, legaliser->node->type))
        define_proxy(legaliser, result);
    else
        replace_root(legaliser, compute_resize(builder, extension, result, legaliser->node->type));
}

static MaskedAccess piece_of_access(Legaliser *legaliser, const MaskedAccess *whole, unsigned lanes,
                                    uint32_t index)
{
    MaskedAccess piece = *whole;
    piece.type = with_lanes(whole->type, lanes);
    piece.stored = with_lanes(whole->stored, lanes);
    piece.mask = piece_of(legaliser, whole->mask, with_width(piece.type, 1), index);
    unsigned used = type_lanes(whole->type) - index * lanes_in(piece.type);
    if (used < lanes)
        piece.mask = compute(&legaliser->builder, OP_AND, piece.mask,
                             first_lanes(legaliser, piece.type, used));
    if (whole->value)
        piece.value = piece_of(legaliser, whole->value, piece.type, index);
    if (has_addresses(legaliser, whole))
        piece.place.address = piece_of(legaliser, whole->place.address,
                                       type_with_lane(piece.type, legaliser->address_type), index);
    else
        piece.place = place_after(legaliser, whole->place, piece.stored,
                                  (uint64_t)index * lanes_in(piece.type));
    return piece;
}

static ValueRef access_lane(Legaliser *legaliser, MaskedAccess lane, MemoryPlace spare)
{
    Builder *builder = &legaliser->builder;
    if (value_equals(legaliser->function, lane.mask, 0))
        return constant_bits(legaliser->function, lane.type, 0);
    lane.place.address = compute_select(builder, lane.mask, lane.place.address, spare.address);
    lane.place.alignment = MINIMUM(lane.place.alignment, spare.alignment);
    if (lane.value)
        return place_store(builder, lane.place, lane.value, lane.stored);
    return place_load(builder, lane.place,
                      extension_of(&lane) == OP_SEXT ? OP_LOAD_SEXT : OP_LOAD_ZEXT, lane.type,
                      lane.stored);
}

/* With no lanes, the pieces are scalars. */
static void split_access(Legaliser *legaliser, const MaskedAccess *access, unsigned lanes)
{
    MemoryPlace spare = {0};
    if (!lanes) {
        if (type_is_scalable(access->type) || type_width(access->stored) % CHAR_BIT)
            refuse_root(legaliser);
        spare = new_vector_slot(legaliser, with_lanes(access->stored, 1), 1);
        if (!access->value)
            store_at(
                legaliser, spare,
                constant_bits(legaliser->function, type_integer(type_width(access->stored)), 0));
    }
    uint32_t count = piece_count(access->type, with_lanes(access->type, lanes));
    ValueRef *pieces = new_values(legaliser, count);
    for (uint32_t i = 0; i < count; i++) {
        MaskedAccess piece = piece_of_access(legaliser, access, lanes, i);
        pieces[i] = lanes ? build_masked(legaliser, &piece) : access_lane(legaliser, piece, spare);
    }
    if (access->value)
        node_erase(legaliser->function, legaliser->value);
    else
        define_pieces(legaliser, pieces);
}

static bool covers_access(Legaliser *legaliser, const MaskedAccess *access, TypeRef piece)
{
    TypeRef address = has_addresses(legaliser, access)
                          ? type_with_lane(piece, legaliser->address_type)
                          : legaliser->address_type;
    Operation operation = {access->op, access->value ? TYPE_VOID : piece,
                           access->value ? piece : address,
                           with_lanes(access->stored, type_lanes(piece))};
    return type_is_vector(piece) && is_legal_type(legaliser, address) &&
           target_covers(legaliser->subtarget, operation);
}

void legalise_masked_access(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    bool is_store = opcode_is_store(node->op);
    MaskedAccess access = {.op = node->op,
                           .type = is_store ? legaliser->operation.operand_type : node->type,
                           .stored = node->memory.type,
                           .value = is_store ? root_operand(legaliser, 0) : NO_VALUE,
                           .mask = root_operand(legaliser, is_store + 1),
                           .place = place_of(legaliser->function, node)};
    access.place.address = root_operand(legaliser, is_store);
    if (is_promoted(legaliser, access.type)) {
        access_as(legaliser, access, promoted_type(legaliser, access.type));
        return;
    }
    TypeRef part = part_type(legaliser, access.type);
    TypeRef addresses = type_with_lane(access.type, legaliser->address_type);
    unsigned address_lanes =
        has_addresses(legaliser, &access) ? type_lanes(part_type(legaliser, addresses)) : 0;
    if (covers_access(legaliser, &access, part))
        split_access(legaliser, &access, type_lanes(part));
    else if (type_is_scalable(part) && address_lanes && address_lanes < type_lanes(part))
        split_access(legaliser, &access, address_lanes);
    else if (access.stored != access.type && !type_is_scalable(part))
        access_as(legaliser, access, access.stored);
    else
        split_access(legaliser, &access, 0);
}
