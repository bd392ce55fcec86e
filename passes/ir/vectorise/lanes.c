/* Counts, moves and extracts lanes, in the form that LLVM has for fixed or for scalable vectors. */
#include "passes/ir/shuffle.h"
#include "passes/ir/vectorise/widener.h"

ValueRef build_lane_count(Builder *builder, VectorLoop shape, TypeRef type)
{
    if (!shape.is_scalable)
        return constant_bits(builder->function, type, shape.lanes);
    return compute_with(builder, OP_MUL, compute_scaled(builder, type, 1), shape.lanes);
}

ValueRef build_steps(Widener *widener, TypeRef lane)
{
    Function *function = widener->loop->function;
    TypeRef type = vector_of(widener->shape, lane);
    if (widener->shape.is_scalable) {
        TypeRef counted = type_with_lane(type, MAXIMUM(lane, TYPE_I8));
        return compute_resize(&widener->before, OP_ZEXT,
                              build_node(&widener->before, OP_STEP_VECTOR, counted, NULL, 0), type);
    }
    ValueRef *steps = ARENA_NEW(widener->loop->scratch, ValueRef, widener->shape.lanes);
    for (uint32_t i = 0; i < widener->shape.lanes; i++)
        steps[i] = constant_bits(function, lane, i);
    return constant_of_lanes(function, type, steps, widener->shape.lanes);
}

ValueRef build_invariant_splat(Widener *widener, ValueRef scalar)
{
    return compute_splat(&widener->before, scalar,
                         vector_of(widener->shape, value_type(widener->loop->function, scalar)));
}

ValueRef build_lanes(Widener *widener, ValueRef left, ValueRef right, const int32_t *lanes,
                     uint32_t count)
{
    Function *function = widener->loop->function;
    TypeRef type = value_type(function, left);
    const ValueRef operands[] = {left, right ? right : constant_poison(function, type),
                                 shuffle_mask_create(function, lanes, count)};
    return build_node(&widener->body, OP_SHUFFLE, type_vector(type_lane(type), count, false),
                      operands, COUNT_OF(operands));
}

ValueRef build_strided(Widener *widener, ValueRef left, ValueRef right, uint32_t count,
                       int32_t first, int32_t stride)
{
    int32_t *lanes = ARENA_NEW(widener->loop->scratch, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = first + (int32_t)i * stride;
    return build_lanes(widener, left, right, lanes, count);
}

ValueRef build_reversal(Widener *widener, ValueRef vector)
{
    uint32_t count = widener->shape.lanes;
    return widener->shape.is_scalable
               ? build_unary(&widener->body, OP_REVERSE, vector)
               : build_strided(widener, vector, NO_VALUE, count, (int32_t)count - 1, -1);
}

ValueRef build_shifted_in(Widener *widener, ValueRef previous, ValueRef current)
{
    Function *function = widener->loop->function;
    uint32_t count = widener->shape.lanes;
    if (!widener->shape.is_scalable)
        return build_strided(widener, previous, current, count, (int32_t)count - 1, 1);
    const ValueRef operands[] = {previous, current, constant_signed(function, TYPE_I64, -1)};
    return build_node(&widener->body, OP_SPLICE, value_type(function, current), operands,
                      COUNT_OF(operands));
}

ValueRef extract_last(Widener *widener, ValueRef vector, LastLane lane)
{
    Builder *builder = &widener->after;
    TypeRef type = type_lane(value_type(builder->function, vector));
    if (lane.mask && widener->shape.is_scalable)
        return build_node(builder, OP_LAST_ACTIVE, type, (ValueRef[]){vector, lane.mask}, 2);
    ValueRef index = compute_with(builder, OP_ADD, widener->lanes, -1);
    if (lane.mask) {
        ValueRef steps = build_steps(widener, TYPE_I32);
        steps =
            build_select(builder, lane.mask, steps,
                         constant_bits(builder->function, value_type(builder->function, steps), 0));
        index = build_node(builder, OP_REDUCE_UMAX, TYPE_I32, &steps, 1);
    }
    return build_node(builder, OP_EXTRACT_LANE, type, (ValueRef[]){vector, index}, 2);
}
