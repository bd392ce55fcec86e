/* Scalar code around the vector loops: invariants, linear values, and the checks on addresses. */
#include "passes/ir/vectorise/widener.h"

enum { POISON_FLAGS = FLAG_NUW | FLAG_NSW | FLAG_INBOUNDS };

ValueRef hoisted(const Prologue *prologue, ValueRef invariant)
{
    invariant = value_resolve(prologue->loop->function, invariant);
    ValueRef copy = map_get(&prologue->hoisted, invariant);
    return copy ? copy : invariant;
}

void hoist_invariants_of(Prologue *prologue)
{
    Function *function = prologue->loop->function;
    ARRAY_EACH(const Item, item, &prologue->loop->items) {
        const Node *node = item->node;
        if (!item->is_invariant)
            continue;
        ValueRef copy =
            build_node(&prologue->builder, node->op, node->type, NULL, node->operand_count);
        Node *made = node_at(function, copy);
        made->flags = node->flags & (item->is_conditional ? ~POISON_FLAGS : UINT16_MAX);
        made->bits = node->bits;
        for (uint32_t i = 0; i < node->operand_count; i++)
            node_set_operand(function, made, i, hoisted(prologue, node->operands[i]));
        map_set(prologue->loop->scratch, &prologue->hoisted, item->value, copy);
    }
}

void require(Prologue *prologue, ValueRef condition)
{
    Builder *builder = &prologue->builder;
    if (value_equals(builder->function, condition, 1))
        return;
    BlockRef next = block_create(builder->function);
    build_branch(builder, condition, next, prologue->scalar);
    ARRAY_PUSH(prologue->loop->scratch, &prologue->refusals, builder->block);
    builder->block = next;
}

ValueRef build_advance(Builder *builder, ValueRef base, ValueRef distance)
{
    Function *function = builder->function;
    if (!type_is_pointer(value_type(function, base)))
        return compute(builder, OP_ADD, base, distance);
    TypeRef type = type_with_lane(value_type(function, distance), TYPE_POINTER);
    if (value_equals(function, distance, 0) && type == value_type(function, base))
        return base;
    ValueRef address =
        build_node(builder, OP_ELEMENT_ADDRESS, type, (ValueRef[]){base, distance}, 2);
    node_at(function, address)->detail_type = TYPE_I8;
    return address;
}

// NOLINTNEXTLINE(misc-no-recursion): its own terms are invariant
static ValueRef first_value(const Prologue *prologue, Builder *builder, ValueRef term)
{
    Linear linear;
    if (is_invariant(prologue->loop, term) || !linear_of(prologue->loop, term, &linear))
        return hoisted(prologue, term);
    return build_linear(prologue, builder, &linear, value_type(builder->function, term), NO_VALUE);
}

// NOLINTNEXTLINE(misc-no-recursion)
ValueRef build_linear(const Prologue *prologue, Builder *builder, const Linear *linear,
                      TypeRef type, ValueRef iteration)
{
    TypeRef integer = arithmetic_type(prologue->loop, type);
    ValueRef sum = linear->base ? hoisted(prologue, linear->base)
                                : constant_bits(builder->function, integer, 0);
    for (const LinearTerm *term = linear->terms; term < linear->terms + linear->term_count;
         term++) {
        ValueRef value = compute_resize(builder, term->extension,
                                        first_value(prologue, builder, term->value), integer);
        sum = build_advance(builder, sum,
                            compute_with(builder, OP_MUL, value, (int64_t)term->factor));
    }
    if (iteration && linear->step) {
        ValueRef count = compute_resize(builder, OP_ZEXT, iteration, integer);
        sum = build_advance(builder, sum, compute_with(builder, OP_MUL, count, linear->step));
    }
    return build_advance(builder, sum, constant_signed(builder->function, integer, linear->offset));
}

ValueRef build_induction_step(const Prologue *prologue, Builder *builder, const Carried *induction,
                              TypeRef type)
{
    if (!induction->stride)
        return constant_signed(builder->function, type, induction->step);
    ValueRef stride = compute_resize(builder, OP_SEXT, hoisted(prologue, induction->stride), type);
    return compute_with(builder, OP_MUL, stride, induction->step);
}

ValueRef build_induction(const Prologue *prologue, Builder *builder, const Carried *induction,
                         ValueRef iteration)
{
    TypeRef type = arithmetic_type(prologue->loop, value_type(builder->function, induction->phi));
    ValueRef step = build_induction_step(prologue, builder, induction, type);
    return build_advance(
        builder, induction->start,
        compute(builder, OP_MUL, compute_resize(builder, OP_ZEXT, iteration, type), step));
}

static int64_t magnitude(int64_t number)
{
    return number < 0 ? -number : number;
}

/* The term must have room for every step that the vector loops take. */
static void check_term(Prologue *prologue, const LinearTerm *term)
{
    Builder *builder = &prologue->builder;
    Linear linear;
    if (!linear_of(prologue->loop, term->value, &linear) || !linear.step)
        return;
    ValueRef first = build_unary(builder, OP_FREEZE, first_value(prologue, builder, term->value));
    unsigned width = type_width(value_type(builder->function, first));
    uint64_t least = term->extension == OP_SEXT ? UINT64_C(1) << (width - 1) : 0;
    ValueRef room =
        compute_with(builder, OP_XOR, first, (int64_t)(linear.step > 0 ? ~least : least));
    room = compute_resize(builder, OP_ZEXT, room, prologue->loop->subtarget->address_type);
    ValueRef steps = compute_with(builder, OP_UDIV, room, magnitude(linear.step));
    require(prologue,
            compute(builder, OP_ULE, compute_with(builder, OP_ADD, prologue->count, -1), steps));
}

void check_wrapping(Prologue *prologue)
{
    const Candidate *loop = prologue->loop;
    Map checked = {0};
    ARRAY_EACH(const Access, access, &loop->accesses) {
        for (uint32_t i = 0; access->is_linear && i < access->address.term_count; i++) {
            const LinearTerm *term = &access->address.terms[i];
            uint64_t key = (uint64_t)term->value << 32 | term->extension;
            if (is_invariant(loop, term->value) || map_get(&checked, key))
                continue;
            map_set(loop->scratch, &checked, key, 1);
            check_term(prologue, term);
        }
    }
}

/* An access that the loop never makes may have a poison address, and a check must not branch on it.
 */
static ValueRef stream_origin(Prologue *prologue, const Stream *stream)
{
    Builder *builder = &prologue->builder;
    ValueRef address = build_linear(prologue, builder, &stream->address, TYPE_POINTER, NO_VALUE);
    address =
        build_conversion(builder, OP_PTRTOINT, address, prologue->loop->subtarget->address_type);
    return stream->is_conditional ? build_unary(builder, OP_FREEZE, address) : address;
}

/* The first byte that the stream touches in the vector loops, and how many follow from there. */
typedef struct Extent {
    ValueRef start;
    ValueRef length;
} Extent;

static Extent stream_extent(Prologue *prologue, const Stream *stream)
{
    Builder *builder = &prologue->builder;
    int64_t step = magnitude(stream->address.step);
    if (stream->is_conditional && step) {
        uint64_t most = low_mask(type_width(prologue->loop->subtarget->address_type) - 1);
        require(prologue, compute_with(builder, OP_ULE, prologue->count, (int64_t)most / step));
    }
    ValueRef travel =
        compute_with(builder, OP_MUL, compute_with(builder, OP_ADD, prologue->count, -1), step);
    ValueRef start = compute_with(builder, OP_ADD, stream_origin(prologue, stream), stream->low);
    return (Extent){stream->address.step < 0 ? compute(builder, OP_SUB, start, travel) : start,
                    compute_with(builder, OP_ADD, travel, stream->high - stream->low)};
}

static void check_extents(Prologue *prologue, const Stream *first, const Stream *second)
{
    Builder *builder = &prologue->builder;
    const Extent extents[] = {stream_extent(prologue, first), stream_extent(prologue, second)};
    for (unsigned side = 0; side < 2; side++) {
        ValueRef distance = compute(builder, OP_SUB, extents[!side].start, extents[side].start);
        require(prologue, compute(builder, OP_UGE, distance, extents[side].length));
    }
}

/* The interval is open at both ends. */
static void check_distance(Prologue *prologue, const OverlapCheck *check, const Stream *first,
                           const Stream *second, ValueRef lanes)
{
    Builder *builder = &prologue->builder;
    ValueRef growth = compute_with(builder, OP_MUL, compute_with(builder, OP_ADD, lanes, -1),
                                   magnitude(first->address.step));
    ValueRef origin = stream_origin(prologue, first);
    ValueRef distance = compute(builder, OP_SUB, stream_origin(prologue, second), origin);
    distance = compute_with(builder, OP_ADD, distance, -check->low - 1);
    if (check->low_grows)
        distance = compute(builder, OP_ADD, distance, growth);
    ValueRef length = compute_with(builder, OP_MUL, growth, check->low_grows + check->high_grows);
    length = compute_with(builder, OP_ADD, length, check->high - check->low - 1);
    require(prologue, compute(builder, OP_UGE, distance, length));
}

void check_overlaps(Prologue *prologue, ValueRef lanes)
{
    ARRAY_EACH(const OverlapCheck, check, &prologue->loop->checks) {
        const Stream *first = &prologue->loop->streams.items[check->streams[0]];
        const Stream *second = &prologue->loop->streams.items[check->streams[1]];
        if (check->is_of_distance)
            check_distance(prologue, check, first, second, lanes);
        else
            check_extents(prologue, first, second);
    }
}
