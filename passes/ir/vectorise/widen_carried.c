/* Carries values round a vector loop. Each goes in and comes out as the scalar that the original
 * loop would have at that point, so that any loop can follow any other. */
#include "passes/ir/vectorise/widener.h"

typedef struct Accumulator {
    ValueRef start;     /* the scalar that went in */
    ValueRef phi;       /* a vector, but for an ordered sum */
    ValueRef next;      /* what `phi` takes from the last time round */
    ValueRef positions; /* of a last match: one more than the iteration of each lane's, or 0 */
    ValueRef result;    /* the scalar that comes out */
} Accumulator;

static const Opcode reductions[OPCODE_COUNT] = {
    [OP_ADD] = OP_REDUCE_ADD,          [OP_MUL] = OP_REDUCE_MUL,
    [OP_AND] = OP_REDUCE_AND,          [OP_OR] = OP_REDUCE_OR,
    [OP_XOR] = OP_REDUCE_XOR,          [OP_SMIN] = OP_REDUCE_SMIN,
    [OP_SMAX] = OP_REDUCE_SMAX,        [OP_UMIN] = OP_REDUCE_UMIN,
    [OP_UMAX] = OP_REDUCE_UMAX,        [OP_FADD] = OP_REDUCE_FADD,
    [OP_FMUL] = OP_REDUCE_FMUL,        [OP_MINNUM] = OP_REDUCE_FMIN,
    [OP_MAXNUM] = OP_REDUCE_FMAX,      [OP_MINIMUM] = OP_REDUCE_FMINIMUM,
    [OP_MAXIMUM] = OP_REDUCE_FMAXIMUM,
};

static Accumulator *accumulator_of(const Widener *widener, const Carried *carried)
{
    return &widener->accumulators[carried - widener->loop->carried.items];
}

/* Whether taking a value twice changes nothing. */
static bool is_idempotent(Opcode op)
{
    return op != OP_ADD && op != OP_MUL && op != OP_XOR && op != OP_FADD && op != OP_FMUL;
}

static ValueRef identity_of(Function *function, Opcode op, TypeRef type)
{
    if (op == OP_FADD)
        return constant_bits(function, type, UINT64_C(1) << (type_width(type) - 1));
    uint64_t one = 1;
    if (op == OP_FMUL)
        fold_words(&(Operation){.op = OP_UITOFP, .type = type_lane(type), .operand_type = TYPE_I32},
                   (const uint64_t *[]){&(uint64_t){1}}, &one);
    return constant_bits(function, type, op == OP_MUL || op == OP_FMUL ? one : 0);
}

void start_carried(Widener *widener, const ValueRef *values)
{
    const Candidate *loop = widener->loop;
    widener->accumulators = ARENA_NEW(loop->scratch, Accumulator, loop->carried.count);
    ARRAY_EACH(const Carried, carried, &loop->carried) {
        if (carried->kind == CARRIED_INDUCTION)
            continue;
        Accumulator *accumulator = accumulator_of(widener, carried);
        ValueRef start = accumulator->start = values[carried - loop->carried.items];
        if (carried->kind == CARRIED_REDUCTION && !is_idempotent(carried->op))
            start = identity_of(loop->function, carried->op,
                                vector_of(widener->shape, value_type(loop->function, start)));
        else if (carried->kind != CARRIED_ORDERED)
            start = build_invariant_splat(widener, start);
        accumulator->phi = build_loop_phi(widener, start);
    }
}

/* `start + step * iteration` in each lane. A loop that steps back cannot simply add to it. */
static ValueRef widen_progression(Widener *widener, ValueRef start, ValueRef step)
{
    Builder *before = &widener->before;
    TypeRef lane = value_type(before->function, step);
    ValueRef offsets =
        compute(before, OP_MUL, build_steps(widener, lane), build_invariant_splat(widener, step));
    Builder *builder = widener->repeated ? &widener->body : before;
    ValueRef first =
        compute_resize(builder, OP_ZEXT, widener->repeated ? widener->first : widener->start, lane);
    first = compute(builder, OP_ADD, start, compute(builder, OP_MUL, first, step));
    ValueRef vector = compute(
        builder, OP_ADD, compute_splat(builder, first, vector_of(widener->shape, lane)), offsets);
    if (widener->repeated)
        return vector;
    ValueRef gain =
        compute(before, OP_MUL, compute_resize(before, OP_ZEXT, widener->lanes, lane), step);
    ValueRef phi = build_loop_phi(widener, vector);
    set_next(widener, phi,
             compute(&widener->body, OP_ADD, phi, build_invariant_splat(widener, gain)));
    return phi;
}

ValueRef widen_induction(Widener *widener, const Carried *induction, TypeRef lane)
{
    Builder *before = &widener->before;
    TypeRef integer = arithmetic_type(widener->loop, lane);
    ValueRef step = build_induction_step(widener->prologue, before, induction, integer);
    if (!type_is_pointer(lane))
        return widen_progression(widener, compute_resize(before, OP_ZEXT, induction->start, lane),
                                 step);
    ValueRef offsets =
        widen_progression(widener, constant_bits(before->function, integer, 0), step);
    return build_advance(&widener->body, induction->start, offsets);
}

/* The lanes whose iterations count towards a sum; NO_VALUE if all do. */
static ValueRef counted_lanes(Widener *widener, TypeRef lane)
{
    if (!widener->repeated)
        return widener->active;
    lane = type_integer(
        MAXIMUM(type_width(lane),
                widener->shape.is_scalable || widener->shape.lanes > UINT8_MAX ? 32U : CHAR_BIT));
    ValueRef repeated = compute_resize(&widener->body, OP_ZEXT, widener->repeated, lane);
    return build_binary(&widener->body, OP_UGE, build_steps(widener, lane),
                        compute_splat(&widener->body, repeated, vector_of(widener->shape, lane)));
}

static ValueRef add_in_order(Widener *widener, const Item *item)
{
    Builder *builder = &widener->body;
    Function *function = builder->function;
    const Node *node = item->node;
    uint32_t other = node_operand(function, node, 0) == item->carried->phi;
    ValueRef addends = vector_for(widener, node_operand(function, node, other));
    if (node->op == OP_FMULADD)
        addends = build_binary(builder, OP_FMUL, addends,
                               vector_for(widener, node_operand(function, node, 1)));
    if (node->op == OP_FSUB)
        addends = build_unary(builder, OP_FNEG, addends);
    ValueRef counted = counted_lanes(widener, node->type);
    if (counted)
        addends = build_select(builder, counted, addends,
                               identity_of(function, OP_FADD, value_type(function, addends)));
    return build_node(builder, OP_FADD_IN_ORDER, node->type,
                      (ValueRef[]){addends, accumulator_of(widener, item->carried)->phi}, 2);
}

static ValueRef keep_matches(Widener *widener, const Item *item)
{
    Builder *builder = &widener->body;
    Function *function = builder->function;
    Accumulator *accumulator = accumulator_of(widener, item->carried);
    bool is_negated = node_operand(function, item->node, 1) == item->carried->phi;
    ValueRef matches = vector_for(widener, node_operand(function, item->node, 0));
    matches =
        both_masks(widener, widener->active, compute_with(builder, OP_XOR, matches, is_negated));

    TypeRef address = widener->loop->subtarget->address_type;
    ValueRef one = constant_bits(function, address, 1);
    ValueRef positions =
        build_loop_phi(widener, constant_bits(function, vector_of(widener->shape, address), 0));
    accumulator->positions =
        build_select(builder, matches, widen_progression(widener, one, one), positions);
    set_next(widener, positions, accumulator->positions);
    return build_select(builder, matches,
                        vector_for(widener, node_operand(function, item->node, 1 + is_negated)),
                        accumulator->phi);
}

bool widen_carried(Widener *widener, const Item *item)
{
    const Carried *carried = item->carried;
    if (!carried || (carried->kind == CARRIED_REDUCTION && item->value != carried->phi))
        return false;
    Accumulator *accumulator = accumulator_of(widener, carried);
    if (carried->kind == CARRIED_RECURRENCE)
        define_vector(
            widener, item->value,
            build_shifted_in(widener, accumulator->phi, vector_for(widener, carried->next)));
    else if (carried->kind == CARRIED_REDUCTION)
        define_vector(widener, item->value, accumulator->phi);
    else if (item->value != carried->phi)
        accumulator->next = carried->kind == CARRIED_ORDERED ? add_in_order(widener, item)
                                                             : keep_matches(widener, item);
    return true;
}

static ValueRef finish_reduction(Widener *widener, const Carried *carried, Accumulator *accumulator)
{
    Builder *after = &widener->after;
    TypeRef type = value_type(after->function, carried->phi);
    ValueRef counted = is_idempotent(carried->op) ? widener->active : counted_lanes(widener, type);
    accumulator->next = vector_for(widener, carried->next);
    if (counted)
        accumulator->next =
            build_select(&widener->body, counted, accumulator->next, accumulator->phi);
    ValueRef total = build_node(after, reductions[carried->op], type, &accumulator->next, 1);
    if (type_is_float(type))
        node_at(after->function, total)->flags = carried->flags & (FLAG_NNAN | FLAG_NSZ);
    return is_idempotent(carried->op) ? total
                                      : compute(after, carried->op, accumulator->start, total);
}

/* If nothing matched, every position is 0, and every lane still has the value that went in. */
static ValueRef finish_last_match(Widener *widener, const Accumulator *accumulator)
{
    Builder *after = &widener->after;
    TypeRef type = value_type(after->function, accumulator->positions);
    ValueRef latest =
        build_node(after, OP_REDUCE_UMAX, type_lane(type), &accumulator->positions, 1);
    ValueRef is_latest =
        build_binary(after, OP_EQ, accumulator->positions, compute_splat(after, latest, type));
    return extract_last(widener, accumulator->next, (LastLane){is_latest});
}

void finish_carried(Widener *widener, ValueRef *values)
{
    const Candidate *loop = widener->loop;
    ARRAY_EACH(const Carried, carried, &loop->carried) {
        Accumulator *accumulator = accumulator_of(widener, carried);
        switch (carried->kind) {
        case CARRIED_INDUCTION:
            continue;
        case CARRIED_REDUCTION:
            accumulator->result = finish_reduction(widener, carried, accumulator);
            break;
        case CARRIED_ORDERED:
            accumulator->result = accumulator->next;
            break;
        case CARRIED_LAST_MATCH:
            accumulator->result = finish_last_match(widener, accumulator);
            break;
        case CARRIED_RECURRENCE:
            accumulator->next = vector_for(widener, carried->next);
            accumulator->result = last_value(widener, carried->next);
            break;
        }
        set_next(widener, accumulator->phi, accumulator->next);
        values[carried - loop->carried.items] = accumulator->result;
    }
}

ValueRef last_value(Widener *widener, ValueRef value)
{
    const Candidate *loop = widener->loop;
    if (is_invariant(loop, value))
        return hoisted(widener->prologue, value);
    const Carried *carried = item_of(loop, value)->carried;
    if (carried && carried->kind != CARRIED_INDUCTION && carried->kind != CARRIED_RECURRENCE)
        return accumulator_of(widener, carried)->result;
    Linear linear;
    if (linear_of(loop, value, &linear))
        return build_linear(widener->prologue, &widener->after, &linear,
                            value_type(loop->function, value),
                            compute_with(&widener->after, OP_ADD, widener->end, -1));
    return extract_last(widener, vector_for(widener, value), (LastLane){widener->active});
}
