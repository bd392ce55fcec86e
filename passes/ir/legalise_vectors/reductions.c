/* Reductions. Parts are combined lane by lane, once their padding has been made harmless; the one
 * that is left is halved until a rule covers it. */
#include "passes/ir/legalise_vectors/vectors.h"

static Opcode combining_operation(Opcode reduction)
{
    static const uint16_t operations[] = {
        OP_ADD,    OP_MUL,    OP_AND,     OP_OR,      OP_XOR,  OP_SMIN, OP_SMAX, OP_UMIN, OP_UMAX,
        OP_MINNUM, OP_MAXNUM, OP_MINIMUM, OP_MAXIMUM, OP_FADD, OP_FMUL, OP_FADD, OP_FMUL};
    _Static_assert(COUNT_OF(operations) == OP_FMUL_IN_ORDER - OP_REDUCE_ADD + 1, "one for each");
    return operations[reduction - OP_REDUCE_ADD];
}

static ValueRef combine(Legaliser *legaliser, ValueRef left, ValueRef right)
{
    ValueRef value =
        build_binary(&legaliser->builder, combining_operation(legaliser->node->op), left, right);
    node_at(legaliser->function, value)->flags = legaliser->node->flags;
    return value;
}

/* A scalar that changes nothing when it is combined with the lanes. */
static ValueRef neutral_lane(Legaliser *legaliser)
{
    Function *function = legaliser->function;
    TypeRef lane = type_lane(legaliser->operation.operand_type);
    switch (combining_operation(legaliser->node->op)) {
    case OP_ADD:
    case OP_OR:
    case OP_XOR:
    case OP_UMAX:
        return constant_bits(function, lane, 0);
    case OP_AND:
    case OP_UMIN:
        return constant_signed(function, lane, -1);
    case OP_MUL:
        return constant_bits(function, lane, 1);
    case OP_SMIN:
        return constant_low_mask(function, lane, type_width(lane) - 1);
    case OP_SMAX:
    case OP_FADD: /* -0.0 */
        return constant_shifted(function, lane, 1, type_width(lane) - 1);
    case OP_FMUL:
        return compute_resize(&legaliser->builder, OP_UITOFP, constant_bits(function, TYPE_I8, 1),
                              lane);
    default:
        return lane_of(legaliser, root_operand(legaliser, 0), 0);
    }
}

static ValueRef filled_piece(Legaliser *legaliser, TypeRef piece, uint32_t index)
{
    unsigned used = type_lanes(legaliser->operation.operand_type) - index * lanes_in(piece);
    ValueRef value = piece_of(legaliser, root_operand(legaliser, 0), piece, index);
    return used < lanes_in(piece) ? fill_padding(legaliser, value, used, neutral_lane(legaliser))
                                  : value;
}

static ValueRef reduce(Legaliser *legaliser, Opcode op, ValueRef vector)
{
    TypeRef type = type_of(legaliser, vector);
    if (!type_is_vector(type))
        return vector;
    ValueRef value = build_node(&legaliser->builder, op, type_lane(type), &vector, 1);
    node_at(legaliser->function, value)->flags = legaliser->node->flags;
    return value;
}

static ValueRef reduce_pieces(Legaliser *legaliser, TypeRef piece)
{
    uint32_t count = piece_count(legaliser->operation.operand_type, piece);
    ValueRef *pieces = new_values(legaliser, count);
    for (uint32_t i = 0; i < count; i++)
        pieces[i] = filled_piece(legaliser, piece, i);
    for (uint32_t distance = 1; distance < count; distance *= 2)
        for (uint32_t i = 0; i + distance < count; i += 2 * distance)
            pieces[i] = combine(legaliser, pieces[i], pieces[i + distance]);
    return reduce(legaliser, legaliser->node->op, pieces[0]);
}

static ValueRef reduce_in_single_precision(Legaliser *legaliser, ValueRef vector)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = type_of(legaliser, vector);
    if (!type_is_float(type) || type_width(type) >= type_width(TYPE_F32))
        refuse_root(legaliser);
    ValueRef wide = build_conversion(builder, OP_FPEXT, vector, type_with_lane(type, TYPE_F32));
    return build_conversion(builder, OP_FPTRUNC, reduce(legaliser, legaliser->node->op, wide),
                            type_lane(type));
}

static ValueRef reduce_parts(Legaliser *legaliser, TypeRef part)
{
    Opcode op = legaliser->node->op;
    ValueRef vector = root_operand(legaliser, 0);
    TypeRef type = type_of(legaliser, vector);
    unsigned lanes = type_lanes(type);
    TypeRef scalar = lane_register_type(legaliser, type);
    bool is_covered = covers(legaliser, op, scalar, part);
    if (part == type && is_covered)
        return build_node(&legaliser->builder, op, scalar, &vector, 1);
    if (type_is_scalable(type))
        return part == type ? reduce_in_single_precision(legaliser, vector)
                            : reduce_pieces(legaliser, part);
    if (lanes < 4 && lanes <= type_lanes(part))
        return reduce_pieces(legaliser, type_lane(type));
    if (lanes > type_lanes(part) || is_covered || !is_power_of_two(lanes))
        return reduce_pieces(legaliser, part);
    return reduce_pieces(legaliser, with_lanes(type, lanes / 2));
}

/* On truth values, every reduction is one of three. */
static Opcode logical_reduction(Opcode op)
{
    if (op == OP_REDUCE_ADD || op == OP_REDUCE_XOR)
        return OP_REDUCE_XOR;
    return op == OP_REDUCE_OR || op == OP_REDUCE_UMAX || op == OP_REDUCE_SMIN ? OP_REDUCE_OR
                                                                              : OP_REDUCE_AND;
}

static ValueRef reduce_mask(Legaliser *legaliser, ValueRef mask)
{
    Opcode op = logical_reduction(legaliser->node->op);
    TypeRef part = part_type_of(legaliser, mask);
    unsigned width = mask_width_of(legaliser, mask);
    if (op != legaliser->node->op)
        return reduce(legaliser, op, mask);
    if (part == TYPE_I1 || !width)
        return reduce_pieces(legaliser, TYPE_I1);
    if (is_mask(part) && covers(legaliser, op, TYPE_I1, part))
        return reduce_pieces(legaliser, part);
    ValueRef lanes = compute_resize(&legaliser->builder, OP_SEXT, mask,
                                    with_width(type_of(legaliser, mask), width));
    return reduce(legaliser,
                  op == OP_REDUCE_XOR  ? OP_REDUCE_ADD
                  : op == OP_REDUCE_OR ? OP_REDUCE_UMAX
                                       : OP_REDUCE_UMIN,
                  lanes);
}

static Opcode extension_for(Opcode reduction)
{
    if (reduction == OP_REDUCE_SMIN || reduction == OP_REDUCE_SMAX)
        return OP_SEXT;
    return reduction == OP_REDUCE_UMIN || reduction == OP_REDUCE_UMAX ? OP_ZEXT : OP_ANYEXT;
}

void legalise_reduction(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    Opcode op = legaliser->node->op;
    ValueRef vector = root_operand(legaliser, 0);
    TypeRef type = type_of(legaliser, vector);
    ValueRef result;
    if (is_mask(type))
        result = reduce_mask(legaliser, vector);
    else if (is_promoted(legaliser, type))
        result = reduce(
            legaliser, op,
            compute_resize(builder, extension_for(op), vector, promoted_type(legaliser, type)));
    else
        result = reduce_parts(legaliser, part_type(legaliser, type));
    replace_root(legaliser, compute_resize(builder, OP_ANYEXT, result, legaliser->node->type));
}

void legalise_ordered_reduction(Legaliser *legaliser)
{
    const Node *node = legaliser->node;
    TypeRef type = legaliser->operation.operand_type;
    TypeRef piece = part_type(legaliser, type);
    if (!covers(legaliser, node->op, node->type, piece)) {
        if (type_is_scalable(type))
            refuse_root(legaliser);
        piece = node->type;
    }
    ValueRef result = root_operand(legaliser, 1);
    for (uint32_t i = 0; i < piece_count(type, piece); i++) {
        ValueRef next = filled_piece(legaliser, piece, i);
        result = type_is_vector(piece) ? build_node(&legaliser->builder, node->op, node->type,
                                                    (ValueRef[]){next, result}, 2)
                                       : combine(legaliser, result, next);
    }
    replace_root(legaliser, result);
}

/* The greatest of the active lanes' numbers, counted from 1, names the lane. */
static ValueRef find_last_active(Legaliser *legaliser, ValueRef mask)
{
    Builder *builder = &legaliser->builder;
    TypeRef type = type_with_lane(type_of(legaliser, mask), TYPE_I32);
    ValueRef numbers =
        compute_with(builder, OP_ADD, build_node(builder, OP_STEP_VECTOR, type, NULL, 0), 1);
    ValueRef active =
        build_select(builder, mask, numbers, constant_bits(legaliser->function, type, 0));
    ValueRef last = compute_with(builder, OP_ADD, reduce(legaliser, OP_REDUCE_UMAX, active), -1);
    last = compute(builder, OP_UMIN, last,
                   compute_with(builder, OP_ADD, count_lanes(legaliser, type, TYPE_I32), -1));
    return compute_resize(builder, OP_ZEXT, last, legaliser->address_type);
}

void legalise_last_active(Legaliser *legaliser)
{
    Builder *builder = &legaliser->builder;
    ValueRef operands[] = {root_operand(legaliser, 0), root_operand(legaliser, 1)};
    TypeRef type = type_of(legaliser, operands[0]);
    if (move_promoted_lanes(legaliser))
        return;
    ValueRef lane = build_if_covered(legaliser, OP_LAST_ACTIVE, lane_register_type(legaliser, type),
                                     operands, 2);
    if (!lane) {
        operands[1] = find_last_active(legaliser, operands[1]);
        lane = build_node(builder, OP_EXTRACT_LANE, type_lane(type), operands, 2);
    }
    replace_root(legaliser, compute_resize(builder, OP_ANYEXT, lane, legaliser->node->type));
}
