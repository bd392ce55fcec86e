/* Chooses the width with the least cost for each iteration, how many vectors to handle at once, and
 * what becomes of the iterations that are left over. */
#include "passes/ir/vectorise/plan.h"

enum {
    ASSUMED_VSCALE = 2,
    INTERLEAVE_LIMIT = 4,
    INTERLEAVED_COST_LIMIT = 48, /* a longer body gains little from sharing its branch */
    INTERLEAVED_LANE_LIMIT = 64, /* more would be left unused by loops of a usual length */
};

static uint32_t assumed_lanes(VectorLoop shape)
{
    return shape.lanes * (shape.is_scalable ? ASSUMED_VSCALE : 1);
}

static double cost_per_iteration(const Candidate *loop, VectorLoop shape)
{
    return (double)vector_cost(loop, shape).cost / assumed_lanes(shape);
}

static uint32_t power_of_two_within(uint32_t number)
{
    return number ? UINT32_C(1) << (WORD_BITS - 1 - leading_zeros(number)) : 0;
}

static uint32_t lane_limit(const Candidate *loop)
{
    return power_of_two_within(loop->safe_lanes ? MINIMUM(loop->safe_lanes, LANE_LIMIT)
                                                : LANE_LIMIT);
}

/* The most lanes that the loop's narrowest data fits one register with. */
static uint32_t natural_lanes(const Candidate *loop, bool is_scalable)
{
    uint32_t most = 0;
    ARRAY_EACH(const Item, item, &loop->items) {
        if (!item->is_needed || !(item->access || item->carried))
            continue;
        TypeRef lane = arithmetic_type(loop, item->access ? item->node->memory.type : item->lane);
        for (uint32_t lanes = MAXIMUM(2 * most, 2); lanes <= LANE_LIMIT && lane != TYPE_I1;
             lanes *= 2)
            if (is_register_type(loop, type_vector(lane, lanes, is_scalable)))
                most = lanes;
    }
    return most;
}

static bool may_be_scalable(const Candidate *loop)
{
    return !loop->safe_lanes && loop->hints.scalable != HINT_NO && natural_lanes(loop, true);
}

static VectorLoop requested_shape(const Candidate *loop)
{
    VectorLoop shape = {.lanes = MINIMUM(power_of_two_within(loop->hints.width), lane_limit(loop))};
    shape.is_scalable =
        loop->hints.scalable == HINT_YES && may_be_scalable(loop) && shape.lanes > 1;
    if (shape.is_scalable && vector_cost(loop, shape).obstacle)
        shape.is_scalable = false;
    shape.lanes = MAXIMUM(shape.lanes, 2);
    return shape;
}

/* Has no lanes if the target has no vector for the loop. */
static VectorLoop cheapest_shape(const Candidate *loop, uint32_t limit)
{
    VectorLoop best = {0};
    double least = 0;
    for (int is_scalable = may_be_scalable(loop); is_scalable >= 0; is_scalable--) {
        if (best.lanes && loop->hints.scalable == HINT_YES)
            break;
        for (uint32_t lanes = natural_lanes(loop, is_scalable); lanes > 1; lanes /= 2) {
            VectorLoop shape = {.lanes = lanes, .is_scalable = is_scalable};
            if (assumed_lanes(shape) > limit || vector_cost(loop, shape).obstacle)
                continue;
            double cost = cost_per_iteration(loop, shape);
            if (!best.lanes || cost < least) {
                best = shape;
                least = cost;
            }
        }
    }
    return best;
}

static uint32_t interleave_count(const Candidate *loop, VectorLoop shape, uint32_t limit)
{
    if (loop->hints.interleave)
        return MINIMUM(power_of_two_within(loop->hints.interleave), lane_limit(loop) / shape.lanes);
    ARRAY_EACH(const Carried, carried, &loop->carried)
        if (carried->kind == CARRIED_ORDERED)
            return 1;
    uint32_t count = 1;
    for (; count < INTERLEAVE_LIMIT && !loop->hints.width && loop->hints.predicate != HINT_YES;
         count *= 2) {
        shape.lanes *= 2;
        if (assumed_lanes(shape) > MINIMUM(limit, INTERLEAVED_LANE_LIMIT))
            break;
        Estimate estimate = vector_cost(loop, shape);
        if (estimate.obstacle || estimate.spill_cost ||
            estimate.cost > INTERLEAVED_COST_LIMIT / count)
            break;
    }
    return count;
}

static bool can_mask(const Candidate *loop, VectorLoop shape)
{
    shape.ending = ENDING_MASK;
    TypeRef address = loop->subtarget->address_type;
    Operation first_lanes = {OP_ACTIVE_LANES, vector_of(shape, TYPE_I1), address, TYPE_VOID};
    Estimate estimate = vector_cost(loop, shape);
    return loop->hints.predicate != HINT_NO && !estimate.obstacle && !estimate.emulates_masks &&
           target_covers(loop->subtarget, first_lanes);
}

/* The loop that best takes on what `wide` leaves, on average half its lanes; it has no lanes if
 * the scalar loop does. */
static VectorLoop remainder_shape(const Candidate *loop, VectorLoop wide)
{
    uint32_t lanes = assumed_lanes(wide);
    VectorLoop best = {0};
    double scalar = scalar_cost(loop);
    double least = scalar * (lanes - 1) / 2;
    for (VectorLoop shape = {.lanes = MINIMUM(lanes / 2, natural_lanes(loop, false))};
         shape.lanes > 1; shape.lanes /= 2) {
        double vector = cost_per_iteration(loop, shape) * (lanes - shape.lanes) / 2;
        double cost = vector + scalar * (shape.lanes + 1) / 2;
        if (cost < least) {
            best = shape;
            least = cost;
        }
    }
    return best;
}

static void add_loop(Plan *plan, VectorLoop shape)
{
    if (shape.lanes)
        plan->loops[plan->count++] = shape;
}

static void plan_loops(const Candidate *loop, VectorLoop shape, uint32_t interleave, uint64_t count,
                       Plan *plan)
{
    VectorLoop wide = {.lanes = shape.lanes * interleave, .is_scalable = shape.is_scalable};
    bool leaves_none = count && !wide.is_scalable && count % wide.lanes == 0;
    if (leaves_none) {
        add_loop(plan, wide);
    } else if (can_mask(loop, shape)) {
        shape.ending = ENDING_MASK;
        add_loop(plan, interleave > 1 ? wide : (VectorLoop){0});
        add_loop(plan, shape);
    } else {
        shape.ending = loop->can_repeat ? ENDING_OVERLAP : ENDING_STOP;
        add_loop(plan, wide);
        if (loop->can_repeat || (loop->hints.width && interleave > 1))
            add_loop(plan, shape);
        else if (!loop->hints.width)
            add_loop(plan, remainder_shape(loop, wide));
    }
}

/* Scalar arithmetic keeps its subnormal numbers, unless its flags allow approximation. */
static bool keeps_subnormals(const Candidate *loop)
{
    const SettingInfo *flushed = subtarget_setting(loop->subtarget, SETTING_FLUSHES);
    ARRAY_EACH(const Item, item, &loop->items) {
        const Node *node = item->node;
        Shape shape = opcode_info[node->op].shape;
        if (!item->is_needed || (shape != SHAPE_FLOAT && shape != SHAPE_FLOAT_TEST) ||
            node->op == OP_FNEG || node->op == OP_FABS || node->op == OP_COPYSIGN ||
            node->flags & FLAG_AFN)
            continue;
        if (list_contains(loop->subtarget->tables, flushed->list,
                          operand_node(loop->function, node, 0)->type))
            return DECLINE(
                loop, node,
                "the target's vectors flush subnormal numbers to zero, which needs 'afn'");
    }
    return true;
}

bool make_plan(const Candidate *loop, Plan *plan)
{
    if (!keeps_subnormals(loop))
        return false;
    uint64_t count = constant_trip_count(loop);
    if (count && count < 2 + loop->held_back)
        return DECLINE(loop, loop->branch, "the loop has too few iterations");
    count -= count ? loop->held_back : 0;
    uint32_t limit = (uint32_t)MINIMUM(lane_limit(loop), count ? count : LANE_LIMIT);
    VectorLoop shape = loop->hints.width ? requested_shape(loop) : cheapest_shape(loop, limit);
    if (!shape.lanes)
        return DECLINE(loop, loop->branch, "the target has no vectors that suit this loop");
    Cost scalar = scalar_cost(loop);
    if (!loop->hints.width && loop->hints.enable != HINT_YES &&
        cost_per_iteration(loop, shape) >= scalar)
        return DECLINE(
            loop, loop->branch, "%u iterations would cost %u as vectors, and %u as scalars",
            assumed_lanes(shape), vector_cost(loop, shape).cost, scalar * assumed_lanes(shape));
    plan_loops(loop, shape, interleave_count(loop, shape, limit), count, plan);
    return true;
}
