/* EXTRACT_VECTOR, INSERT_VECTOR and CONCAT_VECTORS, of scalable vectors and of predicates. These
 * have no shuffles, so they are taken apart and put together by halves. */
#include "passes/ir/legalise_vectors/vectors.h"

static uint32_t root_index(const Legaliser *legaliser)
{
    uint64_t index = 0;
    if (!value_is_constant(legaliser->function,
                           root_operand(legaliser, legaliser->node->operand_count - 1), &index))
        refuse_root(legaliser);
    return (uint32_t)MINIMUM(index, INT32_MAX);
}

static bool yield(Legaliser *legaliser, ValueRef value)
{
    if (value)
        replace_root(legaliser, value);
    return value != NO_VALUE;
}

static ValueRef extract_half(Legaliser *legaliser, ValueRef whole, bool is_upper)
{
    TypeRef type = legaliser->node->type;
    return is_mask(type) ? build_if_covered(legaliser, is_upper ? OP_ZEXT_UPPER : OP_ZEXT_LOWER,
                                            type, &whole, 1)
                         : NO_VALUE;
}

static bool extract_aligned(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    ValueRef whole = root_operand(legaliser, 0);
    TypeRef part = part_type_of(legaliser, whole);
    uint32_t first = root_index(legaliser);
    unsigned lanes = type_lanes(type);
    unsigned held = type_lanes(part);
    if (first % held == 0 && (lanes >= held || !is_legal_type(legaliser, type))) {
        if (lanes < held && !is_mask(type) && part != part_type(legaliser, type))
            return yield(legaliser,
                         lanes_from(legaliser,
                                    lanes_from(legaliser, whole, part_type(legaliser, type), first),
                                    type, 0));
        ValueRef *pieces = new_values(legaliser, piece_count(type, part));
        for (uint32_t i = 0; i < piece_count(type, part); i++)
            pieces[i] = piece_of(legaliser, whole, part, first / held + i);
        define_pieces(legaliser, pieces);
        return true;
    }
    if (first % lanes || held % lanes)
        return false;
    TypeRef around = part != type_of(legaliser, whole) ? part : with_lanes(type, 2 * lanes);
    if (around == type_of(legaliser, whole))
        return yield(legaliser, extract_half(legaliser, whole, first != 0));
    if (around != part && !type_is_scalable(type) &&
        !covers(legaliser, OP_ZEXT_LOWER, type, around))
        return false;
    ValueRef piece = piece_of(legaliser, whole, around, first / type_lanes(around));
    return yield(legaliser, lanes_from(legaliser, piece, type, first % type_lanes(around)));
}

static bool concatenate_aligned(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    TypeRef piece = legaliser->operation.operand_type;
    TypeRef part = is_mask(piece) && !is_legal_type(legaliser, node->type)
                       ? part_type(legaliser, piece)
                       : part_type(legaliser, node->type);
    uint32_t each = type_lanes(piece) / lanes_in(part);
    ValueRef *pieces = new_values(legaliser, (size_t)node->operand_count * MAXIMUM(each, 1U));
    if (type_lanes(piece) % lanes_in(part) == 0) {
        for (uint32_t i = 0; i < node->operand_count * each; i++)
            pieces[i] = piece_of(legaliser, root_operand(legaliser, i / each), part, i % each);
        define_pieces(legaliser, pieces);
        return true;
    }
    if (!is_legal_type(legaliser, piece))
        return false;
    TypeRef doubled = with_lanes(piece, 2 * type_lanes(piece));
    bool has_pairs = is_mask(piece) && covers(legaliser, OP_TRUNC_PAIR, doubled, piece);
    if (!has_pairs && (doubled == node->type || !type_is_scalable(piece)))
        return false;
    for (uint32_t i = 0; i < node->operand_count; i += 2) {
        ValueRef pair[] = {root_operand(legaliser, i),
                           root_operand(legaliser, MINIMUM(i + 1, node->operand_count - 1))};
        pieces[i / 2] = build_node(&legaliser->builder,
                                   has_pairs ? OP_TRUNC_PAIR : OP_CONCAT_VECTORS, doubled, pair, 2);
    }
    return yield(legaliser, join_pieces(legaliser, node->type, pieces));
}

static void insert_aligned(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    TypeRef piece = root_operand_type(legaliser, 1);
    ValueRef *pieces = new_values(legaliser, piece_count(type, piece));
    for (uint32_t i = 0; i < piece_count(type, piece); i++)
        pieces[i] = i * type_lanes(piece) == root_index(legaliser)
                        ? root_operand(legaliser, 1)
                        : piece_of(legaliser, root_operand(legaliser, 0), piece, i);
    replace_root(legaliser, join_pieces(legaliser, type, pieces));
}

/* For an extraction or a concatenation. */
static void move_through_memory(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    TypeRef from = legaliser->operation.operand_type;
    bool extracts = node->op == OP_EXTRACT_VECTOR;
    uint32_t count = extracts ? 1 : node->operand_count;
    MemoryPlace slot = new_vector_slot(legaliser, from, count + piece_count(node->type, from));
    for (uint32_t i = 0; i < count; i++)
        store_at(legaliser, place_after(legaliser, slot, from, (uint64_t)i * type_lanes(from)),
                 root_operand(legaliser, i));
    slot = place_after(legaliser, slot, from, extracts ? root_index(legaliser) : 0);
    replace_root(legaliser, load_at(legaliser, slot, node->type));
}

/* The fixed vector that is as long as a scalable one can be sure to be. */
static TypeRef shortest(TypeRef scalable)
{
    return type_vector(type_lane(scalable), type_lanes(scalable), false);
}

static void extract_fixed(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    ValueRef whole = root_operand(legaliser, 0);
    TypeRef part = part_type_of(legaliser, whole);
    uint32_t first = root_index(legaliser);
    ValueRef operands[] = {piece_of(legaliser, whole, part, 0), index_constant(legaliser, 0)};
    if (first + type_lanes(type) <= type_lanes(part) &&
        covers_node(legaliser, OP_EXTRACT_VECTOR, shortest(part), operands, 2)) {
        ValueRef start = lanes_from(legaliser, operands[0], shortest(part), 0);
        replace_root(legaliser, lanes_from(legaliser, start, type, first));
        return;
    }
    ValueRef *lanes = new_values(legaliser, type_lanes(type));
    for (uint32_t i = 0; i < type_lanes(type); i++)
        lanes[i] = lane_of(legaliser, whole, first + i);
    define_pieces(legaliser, lanes);
}

static void insert_fixed(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = legaliser->node->type;
    TypeRef piece = root_operand_type(legaliser, 1);
    ValueRef whole = root_operand(legaliser, 0);
    ValueRef inserted = root_operand(legaliser, 1);
    uint32_t first = root_index(legaliser);
    ValueRef operands[] = {whole, constant_undef(legaliser->function, shortest(type)),
                           index_constant(legaliser, 0)};
    if (first + type_lanes(piece) <= type_lanes(type) &&
        covers_node(legaliser, OP_INSERT_VECTOR, type, operands, 3)) {
        ValueRef start[] = {lanes_from(legaliser, whole, shortest(type), 0), inserted,
                            root_operand(legaliser, 2)};
        operands[1] = build_node(builder, OP_INSERT_VECTOR, shortest(type), start, 3);
        replace_root(legaliser, build_node(builder, OP_INSERT_VECTOR, type, operands, 3));
        return;
    }
    for (uint32_t i = 0; i < type_lanes(piece); i++) {
        ValueRef step[] = {whole, lane_of(legaliser, inserted, i),
                           index_constant(legaliser, first + i)};
        whole = build_node(builder, OP_INSERT_LANE, type, step, 3);
    }
    replace_root(legaliser, whole);
}

static bool has_only_predicates(const Legaliser *legaliser)
{
    for (uint32_t i = 0; i < legaliser->node->operand_count; i++)
        if (type_is_vector(root_operand_type(legaliser, i)) &&
            !is_mask(part_type_of(legaliser, root_operand(legaliser, i))))
            return false;
    return true;
}

static bool move_aligned(Legaliser *legaliser)
{
    switch (legaliser->node->op) {
    case OP_EXTRACT_VECTOR:
        return extract_aligned(legaliser);
    case OP_CONCAT_VECTORS:
        return concatenate_aligned(legaliser);
    default:
        insert_aligned(legaliser);
        return true;
    }
}

/* Whether it needs no work: it takes a whole part, or a constant's lanes, or none at all. */
static bool extracts_nothing_new(Legaliser *legaliser)
{
    ValueRef whole = root_operand(legaliser, 0);
    TypeRef type = legaliser->node->type;
    TypeRef from = legaliser->operation.operand_type;
    uint32_t first = root_index(legaliser);
    return is_constant_vector(legaliser, whole) || (type == from && !first) ||
           (type_is_scalable(type) == type_is_scalable(from) && first >= type_lanes(from)) ||
           (has_form(legaliser, whole) && part_type_of(legaliser, whole) == type &&
            first % type_lanes(type) == 0);
}

void legalise_subvector(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    TypeRef from = legaliser->operation.operand_type;
    bool extracts = node->op == OP_EXTRACT_VECTOR;
    TypeRef piece = node->op == OP_INSERT_VECTOR ? root_operand_type(legaliser, 1) : node->type;
    if (extracts && extracts_nothing_new(legaliser)) {
        replace_root(legaliser, lanes_from(legaliser, root_operand(legaliser, 0), node->type,
                                           root_index(legaliser)));
    } else if (!type_is_scalable(from)) {
        if (!is_mask(from) || !has_only_predicates(legaliser) || !move_aligned(legaliser))
            legalise_fixed_permutation(legaliser);
    } else if (move_promoted_lanes(legaliser)) {
        return;
    } else if (!type_is_scalable(piece)) {
        if (!move_mask_lanes(legaliser))
            (extracts ? extract_fixed : insert_fixed)(legaliser);
    } else if (!move_aligned(legaliser) && !move_mask_lanes(legaliser) &&
               !move_as_integers(legaliser)) {
        move_through_memory(legaliser);
    }
}
