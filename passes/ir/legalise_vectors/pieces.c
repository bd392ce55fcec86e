/* Does the root's operation on vectors of another length, on scalars, or on other lanes. */
#include "passes/ir/legalise_vectors/vectors.h"

bool covers_node(Legaliser *legaliser, Opcode op, TypeRef type, const ValueRef *operands,
                 uint32_t count)
{
    if (!is_legal_type(legaliser, type))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!is_legal_type(legaliser, type_of(legaliser, operands[i])))
            return false;
    ValueRef probe = node_create(legaliser->function, op, type, operands, count);
    bool is_covered = target_covers_node(legaliser->subtarget, legaliser->function, probe);
    node_erase(legaliser->function, probe);
    return is_covered;
}

ValueRef build_if_covered(Legaliser *legaliser, Opcode op, TypeRef type, const ValueRef *operands,
                          uint32_t count)
{
    return covers_node(legaliser, op, type, operands, count)
               ? build_node(&legaliser->builder, op, type, operands, count)
               : NO_VALUE;
}

static TypeRef piece_type(TypeRef type, unsigned lanes)
{
    return type_is_vector(type) ? with_lanes(type, lanes) : type;
}

static bool covers_pieces(Legaliser *legaliser, TypeRef result, unsigned lanes)
{
    Function *function = legaliser->function;
    const Node *node = legaliser->node;
    Operation operation = legaliser->operation;
    if (!lanes || lanes > TYPE_LANE_LIMIT)
        return false;
    operation.type = with_lanes(result, lanes);
    operation.operand_type = piece_type(operation.operand_type, lanes);
    operation.detail_type = piece_type(operation.detail_type, lanes);
    if (target_covers(legaliser->subtarget, operation))
        return true;

    ValueRef operands[OPERAND_LIMIT];
    bool has_constant = false;
    for (uint32_t i = 0; i < node->operand_count; i++) {
        const Node *operand = operand_node(function, node, i);
        TypeRef piece = piece_type(operand->type, lanes);
        bool is_uniform =
            is_constant_vector(legaliser, root_operand(legaliser, i)) && operand->op == OP_SPLAT;
        operands[i] = is_uniform ? piece_of(legaliser, root_operand(legaliser, i), piece, 0)
                                 : constant_undef(function, piece);
        has_constant |= is_uniform;
    }
    return has_constant && !operation.detail_type &&
           covers_node(legaliser, node->op, operation.type, operands, node->operand_count);
}

unsigned covered_lanes(Legaliser *legaliser, TypeRef result, unsigned natural)
{
    const unsigned choices[] = {natural, natural / 2, natural * 2};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (covers_pieces(legaliser, result, choices[i]))
            return choices[i];
    return 0;
}

static ValueRef build_like_root(Legaliser *legaliser, TypeRef type, const ValueRef *operands)
{
    const Node *root = legaliser->node;
    ValueRef value = build_node(&legaliser->builder, root->op, type, operands, root->operand_count);
    Node *node = node_at(legaliser->function, value);
    node->flags = root->flags;
    if (opcode_has(root->op, PROPERTY_DETAILED))
        node->detail_type = piece_type(root->detail_type, type_lanes(type));
    return value;
}

ValueRef *compute_pieces(Legaliser *legaliser, TypeRef result, unsigned lanes)
{
    const Node *node = legaliser->node;
    TypeRef piece = with_lanes(result, lanes);
    uint32_t count = piece_count(result, piece);
    ValueRef *pieces = new_values(legaliser, count);
    for (uint32_t index = 0; index < count; index++) {
        ValueRef operands[OPERAND_LIMIT] = {0};
        for (uint32_t i = 0; i < node->operand_count; i++) {
            TypeRef type = root_operand_type(legaliser, i);
            operands[i] = root_operand(legaliser, i);
            if (type_is_vector(type))
                operands[i] = piece_of(legaliser, operands[i], with_lanes(type, lanes), index);
        }
        if (opcode_has(node->op, PROPERTY_MAY_TRAP))
            operands[1] = fill_padding(legaliser, operands[1], type_lanes(result) - index * lanes,
                                       constant_bits(legaliser->function, type_lane(result), 1));
        pieces[index] = build_like_root(legaliser, piece, operands);
    }
    return pieces;
}

void split_root(Legaliser *legaliser, unsigned lanes)
{
    define_pieces(legaliser, compute_pieces(legaliser, legaliser->node->type, lanes));
}

void scalarise_root(Legaliser *legaliser)
{
    if (type_is_scalable(legaliser->node->type))
        refuse_root(legaliser);
    split_root(legaliser, 0);
}

/* Whether the operand's lanes, or the operand itself, may end up in the result. */
static bool is_moved(const Legaliser *legaliser, uint32_t index)
{
    switch (legaliser->node->op) {
    case OP_SELECT:
        return index > 0;
    case OP_SHUFFLE:
    case OP_INSERT_LANE:
        return index < 2;
    case OP_SPLAT:
    case OP_COMPOSE:
        return true;
    case OP_LAST_ACTIVE:
        return index == 0;
    default:
        return type_is_vector(root_operand_type(legaliser, index));
    }
}

/* `conversion` is an extension or BITCAST. */
static ValueRef move_in_lanes(Legaliser *legaliser, Opcode conversion, unsigned width)
{
    Builder *builder = &legaliser->builder;
    const Node *node = legaliser->node;
    ValueRef *operands = new_values(legaliser, node->operand_count);
    for (uint32_t i = 0; i < node->operand_count; i++) {
        operands[i] = root_operand(legaliser, i);
        if (is_moved(legaliser, i))
            operands[i] = compute_resize(builder, conversion, operands[i],
                                         with_width(root_operand_type(legaliser, i), width));
    }
    return build_node(builder, node->op, with_width(node->type, width), operands,
                      node->operand_count);
}

bool move_promoted_lanes(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    unsigned width = 0;
    for (uint32_t i = 0; i <= node->operand_count; i++) {
        TypeRef type = i < node->operand_count ? root_operand_type(legaliser, i) : node->type;
        if (is_promoted(legaliser, type))
            width = MAXIMUM(width, type_width(promoted_type(legaliser, type)));
    }
    if (!width)
        return false;
    ValueRef moved = move_in_lanes(legaliser, OP_ANYEXT, width);
    replace_root(legaliser, compute_resize(&legaliser->builder, OP_ANYEXT, moved, node->type));
    return true;
}

bool move_mask_lanes(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    if (type_lane(node->type) != TYPE_I1)
        return false;
    unsigned width = type_is_vector(node->type) ? natural_mask_width(legaliser, node->type) : 0;
    for (uint32_t i = node->operand_count; i-- > 0;) {
        const Node *operand = operand_node(legaliser->function, node, i);
        if (is_moved(legaliser, i) && is_mask(operand->type) &&
            !is_constant_vector(legaliser, root_operand(legaliser, i)))
            width = MAXIMUM(mask_width_of(legaliser, root_operand(legaliser, i)),
                            width ? NARROWEST_LANE : 0U);
    }
    if (!width)
        return false;
    ValueRef moved = move_in_lanes(legaliser, OP_SEXT, width);
    if (type_is_vector(node->type))
        define_mask(legaliser, moved);
    else
        replace_root(legaliser, compute_resize(&legaliser->builder, OP_SEXT, moved, TYPE_I1));
    return true;
}

bool move_as_integers(Legaliser *legaliser)
{
    TypeRef type = legaliser->node->type;
    TypeRef vector = type_is_vector(type) ? type : legaliser->operation.operand_type;
    if (!type_is_float(type) || !has_vector_parts(legaliser, as_integers(vector)))
        return false;
    ValueRef moved = move_in_lanes(legaliser, OP_BITCAST, type_width(type));
    replace_root(legaliser, cast(legaliser, moved, type));
    return true;
}
