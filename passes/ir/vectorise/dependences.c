/* The dependence test. A vector access makes all its lanes before the next one makes any, which
 * reverses some pairs of scalar accesses; no such pair may touch the same byte if either writes it.
 */
#include "passes/ir/vectorise/candidate.h"

enum { CHECK_LIMIT = 10, REQUESTED_CHECK_LIMIT = 64, BASE_DEPTH_LIMIT = 16, WIDEST_ACCESS = 8 };

static ValueRef object_of(const Function *function, const Access *access)
{
    ValueRef value = access->is_linear ? access->address.base
                                       : node_operand(function, access->node, access->is_store);
    for (unsigned depth = 0;
         depth < BASE_DEPTH_LIMIT && node_at(function, value)->op == OP_ELEMENT_ADDRESS; depth++)
        value = node_operand(function, node_at(function, value), 0);
    return value;
}

static const Symbol *variable_of(const Function *function, const Node *object)
{
    const Symbol *symbol =
        object->op == OP_SYMBOL ? symbol_at(function->module, object->address.symbol) : NULL;
    return symbol && symbol->kind == SYMBOL_VARIABLE ? symbol : NULL;
}

/* Whether `other` is known not to point into `object`. */
static bool excludes(const Function *function, const Access *access, const Node *object,
                     const Node *other)
{
    const Symbol *variable = variable_of(function, object);
    const Symbol *other_variable = variable_of(function, other);
    if (variable)
        return variable->is_constant || (other_variable && other_variable != variable);
    if (object->op == OP_ALLOCA)
        return other != object &&
               (other->op == OP_ALLOCA || other->op == OP_PARAMETER || other_variable);
    return access->node->memory.object & OBJECT_IS_EXCLUSIVE && other_variable;
}

static bool are_apart(const Function *function, const Access *first, const Access *second)
{
    const Node *one = node_at(function, object_of(function, first));
    const Node *other = node_at(function, object_of(function, second));
    return objects_are_apart(first->node->memory.object, second->node->memory.object) ||
           excludes(function, first, one, other) || excludes(function, second, other, one);
}

/* Whether `first`, so many iterations later, touches a byte that `second` does. */
static bool meet(const Access *first, const Access *second, int64_t later)
{
    int64_t distance = second->address.offset - first->address.offset - later * first->address.step;
    return distance > -second->size && distance < first->size;
}

static bool is_reordered(const Access *first, const Access *second)
{
    return first->position > second->position;
}

static bool test_invariant_pair(const Candidate *loop, const Access *first, const Access *second)
{
    if (!meet(first, second, 0) ||
        (first->is_store && second->is_store && first->kind == ACCESS_INVARIANT &&
         second->kind == ACCESS_INVARIANT))
        return true;
    return DECLINE(loop, second->node, "every iteration depends on the last through this address");
}

static bool test_distance(Candidate *loop, const Access *first, const Access *second)
{
    if (!first->address.step)
        return test_invariant_pair(loop, first, second);
    int64_t nearest = (second->address.offset - first->address.offset) / first->address.step;
    for (int64_t later = nearest - WIDEST_ACCESS; later <= nearest + WIDEST_ACCESS; later++) {
        if (!meet(first, second, later))
            continue;
        loop->can_repeat &= first->is_store && second->is_store;
        if (is_reordered(first, second) ? later > 0 : later <= 0)
            continue;
        uint32_t distance = (uint32_t)(later < 0 ? -later : later);
        if (distance < 2)
            return DECLINE(loop, second->node,
                           "this access and an earlier one touch the same bytes %s",
                           distance ? "one iteration apart" : "and cannot change places");
        loop->safe_lanes = loop->safe_lanes ? MINIMUM(loop->safe_lanes, distance) : distance;
    }
    return true;
}

static uint32_t join_stream(Candidate *loop, const Access *access)
{
    uint32_t row = 0;
    while (row < loop->streams.count &&
           !linears_differ_by_constant(&loop->streams.items[row].address, &access->address))
        row++;
    if (row == loop->streams.count)
        ARRAY_PUSH(loop->scratch, &loop->streams,
                   (Stream){.address = access->address,
                            .low = INT64_MAX,
                            .high = INT64_MIN,
                            .is_conditional = true});
    Stream *stream = &loop->streams.items[row];
    stream->address.offset = 0;
    stream->low = MINIMUM(stream->low, access->address.offset);
    stream->high = MAXIMUM(stream->high, access->address.offset + access->size);
    stream->is_conditional &= access->is_conditional;
    return row;
}

/* The distances from the first's stream to the second's at which the two would be reversed. */
static OverlapCheck forbidden_distances(const Access *first, const Access *second)
{
    int64_t step = first->address.step;
    int64_t nearest = is_reordered(first, second) ? 0 : step;
    int64_t shift = first->address.offset - second->address.offset;
    bool rises = (step > 0) != is_reordered(first, second);
    return (OverlapCheck){.is_of_distance = step && step == second->address.step,
                          .low = shift + (rises ? nearest : 0) - second->size,
                          .high = shift + (rises ? 0 : nearest) + first->size,
                          .low_grows = !rises,
                          .high_grows = rises};
}

static void plan_check(Candidate *loop, const Access *first, const Access *second)
{
    OverlapCheck wanted = forbidden_distances(first, second);
    uint32_t one = join_stream(loop, first);
    uint32_t other = join_stream(loop, second);
    if (one > other)
        wanted = (OverlapCheck){.is_of_distance = wanted.is_of_distance,
                                .low = -wanted.high,
                                .high = -wanted.low,
                                .low_grows = wanted.high_grows,
                                .high_grows = wanted.low_grows};
    wanted.streams[0] = MINIMUM(one, other);
    wanted.streams[1] = MAXIMUM(one, other);
    loop->can_repeat &= !wanted.is_of_distance || (first->is_store && second->is_store);
    ARRAY_EACH(OverlapCheck, check, &loop->checks) {
        if (check->streams[0] != wanted.streams[0] || check->streams[1] != wanted.streams[1])
            continue;
        check->low = MINIMUM(check->low, wanted.low);
        check->high = MAXIMUM(check->high, wanted.high);
        check->low_grows |= wanted.low_grows;
        check->high_grows |= wanted.high_grows;
        return;
    }
    ARRAY_PUSH(loop->scratch, &loop->checks, wanted);
}

static bool test_pair(Candidate *loop, const Access *first, const Access *second)
{
    if ((!first->is_store && !second->is_store) || are_apart(loop->function, first, second))
        return true;
    if (!first->is_linear || !second->is_linear)
        return DECLINE(loop, first->is_linear ? second->node : first->node,
                       "this address follows no fixed stride, and may meet another access");
    if (linears_differ_by_constant(&first->address, &second->address))
        return test_distance(loop, first, second);
    plan_check(loop, first, second);
    uint32_t limit = loop->hints.enable == HINT_YES ? REQUESTED_CHECK_LIMIT : CHECK_LIMIT;
    return loop->checks.count <= limit ||
           DECLINE(loop, loop->branch, "more than %u pairs of pointers may overlap", limit);
}

bool test_dependences(Candidate *loop)
{
    loop->can_repeat = true;
    ARRAY_EACH(const Carried, carried, &loop->carried)
        loop->can_repeat &= carried->kind != CARRIED_RECURRENCE;
    for (uint32_t second = 1; second < loop->accesses.count; second++)
        for (uint32_t first = 0; first < second; first++)
            if (!test_pair(loop, &loop->accesses.items[first], &loop->accesses.items[second]))
                return false;
    return true;
}
