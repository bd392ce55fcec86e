/* A vector travels as LLVM's code expects it: whole, if a register holds it and a rule names it;
 * else with wider lanes or more of them; else in halves; and at last lane by lane. */
#include "passes/ir/calls/assignment.h"
#include "passes/ir/compute.h"

enum { WIDEST_LANE = 64, WIDENING_LIMIT = 8, SCALABLE_WIDENING_LIMIT = 16 };

static TypeRef with_lanes(TypeRef type, unsigned lanes)
{
    return type_vector(type_lane(type), lanes, type_is_scalable(type));
}

static bool travels_whole(const Convention *convention, TypeRef type)
{
    return target_holds(convention->subtarget, type) && convention_passes(convention, type);
}

/* The one register's worth that stands for the type, or TYPE_VOID. */
static TypeRef single_piece(const Convention *convention, TypeRef type)
{
    unsigned lanes = type_lanes(type);
    if (travels_whole(convention, type))
        return type;
    for (unsigned width = CHAR_BIT; width <= WIDEST_LANE; width *= 2) {
        TypeRef promoted = type_with_lane(type, type_integer(width));
        if (lanes > 1 && type_is_integer(type) && width > type_width(type) &&
            travels_whole(convention, promoted))
            return promoted;
    }
    unsigned limit = type_is_scalable(type) ? SCALABLE_WIDENING_LIMIT : WIDENING_LIMIT;
    for (unsigned more = 2; more <= MINIMUM(lanes * limit, TYPE_LANE_LIMIT); more *= 2)
        if (more > lanes && travels_whole(convention, with_lanes(type, more)))
            return with_lanes(type, more);
    return TYPE_VOID;
}

TypeRef vector_piece_type(const Convention *convention, TypeRef type)
{
    TypeRef piece = single_piece(convention, type);
    bool splits = is_power_of_two(type_lanes(type)) || type_is_scalable(type);
    unsigned lanes = 1U << trailing_zeros(type_lanes(type));
    for (; !piece && splits && lanes > !type_is_scalable(type); lanes /= 2)
        piece = single_piece(convention, with_lanes(type, lanes));
    if (!piece && splits && travels_whole(convention, with_lanes(type, 1)))
        return with_lanes(type, 1);
    return piece ? piece : type_is_scalable(type) ? type : type_lane(type);
}

uint32_t vector_piece_count(TypeRef type, TypeRef piece)
{
    unsigned each = MAXIMUM(type_lanes(piece), 1U);
    return MAXIMUM((type_lanes(type) + each - 1) / each, 1U);
}

static ValueRef cut_piece(Builder *builder, ValueRef vector, TypeRef piece, uint32_t index)
{
    Function *function = builder->function;
    TypeRef type = value_type(function, vector);
    ValueRef first = constant_bits(function, layout_address_type(&function->module->layout),
                                   (uint64_t)index * MAXIMUM(type_lanes(piece), 1U));
    TypeRef narrow = type_with_lane(piece, type_lane(type));
    if (narrow != type)
        vector = build_node(builder, type_is_vector(piece) ? OP_EXTRACT_VECTOR : OP_EXTRACT_LANE,
                            narrow, (ValueRef[]){vector, first}, 2);
    return build_conversion(builder, OP_ANYEXT, vector, piece);
}

ValueRef *cut_into_pieces(Builder *builder, const Assignment *assignment, Range pieces,
                          ValueRef value)
{
    Arena *arena = assignment->convention->arena;
    IndexArray members = {0};
    take_apart(builder, value, &members, arena);
    ValueRef *values =
        members.count == pieces.count ? members.items : ARENA_NEW(arena, ValueRef, pieces.count);
    for (uint32_t i = 0, member = 0; i < pieces.count; member++) {
        const Piece *piece = &assignment->pieces.items[pieces.first + i];
        ValueRef whole = members.items[member];
        for (uint32_t index = 0; index < vector_piece_count(piece->whole, piece->type); index++)
            values[i++] =
                piece->whole == piece->type ? whole : cut_piece(builder, whole, piece->type, index);
    }
    return values;
}

ValueRef join_from_pieces(Builder *builder, const Assignment *assignment, Range pieces,
                          TypeRef type, ValueRef *values)
{
    for (uint32_t i = 0, member = 0; i < pieces.count; member++) {
        const Piece *piece = &assignment->pieces.items[pieces.first + i];
        uint32_t count = vector_piece_count(piece->whole, piece->type);
        TypeRef narrow = type_with_lane(piece->type, type_lane(piece->whole));
        for (uint32_t index = i; index < i + count; index++)
            values[index] = build_conversion(builder, OP_TRUNC, values[index], narrow);
        values[member] =
            narrow == piece->whole
                ? values[i]
                : build_node(builder, type_is_vector(narrow) ? OP_CONCAT_VECTORS : OP_COMPOSE,
                             piece->whole, &values[i], count);
        i += count;
    }
    return put_together(builder, type, &(const ValueRef *){values});
}
