/* Finds the fields of fixed vectors in the masks of shuffles. */
#include "passes/ir/interleave/fields.h"
#include "passes/ir/shuffle.h"
#include "runtime/support/bits.h"

#include <stdlib.h>

enum { NO_START = -1 };

/* A shuffle or an extraction, and the load that it reads. */
typedef struct Use {
    ValueRef load;
    ValueRef user;
} Use;

/* Lanes that are the same distance apart, in a mask and in its operands. */
typedef struct Run {
    uint32_t first_position;
    uint32_t position_step;
    uint32_t lane_step;
    uint32_t count;
} Run;

/* Whether the mask takes the run, and from which lane; that is NO_START if all are undefined. */
static bool takes_run(const Function *function, const Node *shuffle, Run run, int32_t *start)
{
    *start = NO_START;
    for (uint32_t i = 0; i < run.count; i++) {
        int32_t lane =
            shuffle_mask_lane(function, shuffle, run.first_position + i * run.position_step);
        if (lane == ANY_LANE)
            continue;
        lane -= (int32_t)(i * run.lane_step);
        if (lane < 0 || (*start != NO_START && *start != lane))
            return false;
        *start = lane;
    }
    return true;
}

/* The field that a user takes, or takes a lane of; NO_START if it does neither. */
static int32_t field_taken(const Function *function, const Group *group, const Node *user)
{
    uint32_t lanes = type_lanes(group->field_type);
    uint64_t index = 0;
    if (user->op == OP_EXTRACT_LANE)
        return value_is_constant(function, node_operand(function, user, 1), &index) &&
                       index < (uint64_t)lanes * group->factor
                   ? (int32_t)(index % group->factor)
                   : NO_START;
    Run run = {.position_step = 1, .lane_step = group->factor, .count = lanes};
    int32_t start = NO_START;
    if (user->type != group->field_type || !takes_run(function, user, run, &start))
        return NO_START;
    return start == NO_START ? 0 : start < (int32_t)group->factor ? start : NO_START;
}

/* How many lanes the load lacks of the whole group. */
static uint32_t shortfall(const Function *function, const Group *group)
{
    uint32_t whole = group->factor * type_lanes(group->field_type);
    return whole - MINIMUM(whole, type_lanes(value_type(function, group->access)));
}

static Group half_of(const Group *group)
{
    Group half = *group;
    half.field_type =
        type_vector(type_lane(group->field_type), type_lanes(group->field_type) / 2, false);
    return half;
}

static bool is_loadable(const Interleaver *interleaver, const Group *group)
{
    if (!shortfall(interleaver->function, group))
        return group_is_covered(interleaver, group);
    Group half = half_of(group);
    return type_lanes(group->field_type) % 2 == 0 && group_is_covered(interleaver, &half);
}

/* A load that stops short of its last unused fields is read as two halves, of which the second
 * starts early enough to end where the load does. */
static void load_overlapping(const Interleaver *interleaver, Group *group)
{
    Function *function = interleaver->function;
    uint32_t count = type_lanes(group->field_type);
    uint32_t missing = shortfall(function, group);
    Group lower = half_of(group);
    Group upper = lower;
    group_load(interleaver, &lower, 0);
    group_load(interleaver, &upper, group->factor * count / 2 - missing);
    int32_t *lanes = ARENA_NEW(interleaver->scratch, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = (int32_t)i;
    Builder builder = builder_before(function, group->access);
    for (uint32_t i = 0; i + missing < group->factor; i++) {
        ValueRef operands[] = {lower.fields[i], upper.fields[i + missing],
                               shuffle_mask_create(function, lanes, count)};
        group->fields[i] =
            build_node(&builder, OP_SHUFFLE, group->field_type, operands, COUNT_OF(operands));
    }
}

static bool takes_loaded_field(const Function *function, const Group *group, ValueRef user)
{
    int32_t field = field_taken(function, group, node_at(function, user));
    return field != NO_START && (uint32_t)field + shortfall(function, group) < group->factor;
}

static bool find_factor(const Interleaver *interleaver, Group *group, const Use *uses,
                        uint32_t count)
{
    const Function *function = interleaver->function;
    Group uncovered = {0};
    for (group->factor = LEAST_FACTOR; group->factor <= GREATEST_FACTOR; group->factor++) {
        uint32_t fitting = 0;
        while (fitting < count && takes_loaded_field(function, group, uses[fitting].user))
            fitting++;
        if (fitting == count && is_loadable(interleaver, group))
            return true;
        uncovered = fitting == count && !uncovered.factor ? *group : uncovered;
    }
    if (uncovered.factor)
        return refuse_uncovered(interleaver, &uncovered);
    return explain_refusal(function, PASS_NAME, node_at(function, group->access)->location,
                           "the load's users do not all take every 2nd, 3rd or 4th lane");
}

static void redirect(Function *function, const Group *group, ValueRef user)
{
    Node *node = node_at(function, user);
    ValueRef field = group->fields[field_taken(function, group, node)];
    if (node->op == OP_SHUFFLE) {
        node_replace(function, user, field);
        return;
    }
    const Node *index = operand_node(function, node, 1);
    node_set_operand(function, node, 0, field);
    node_set_operand(function, node, 1,
                     constant_bits(function, index->type, index->bits / group->factor));
}

static bool combine_load(const Interleaver *interleaver, const Use *uses, uint32_t count)
{
    Function *function = interleaver->function;
    Group group = {.access = uses->load};
    for (uint32_t i = 0; i < count; i++) {
        const Node *user = node_at(function, uses[i].user);
        group.field_type = user->op == OP_SHUFFLE ? user->type : group.field_type;
    }
    const Node *load = node_at(function, group.access);
    if (!group.field_type)
        return false;
    if (load->use_count != count)
        return explain_refusal(function, PASS_NAME, load->location,
                               "the load has a user that needs it whole");
    if (!find_factor(interleaver, &group, uses, count))
        return false;
    if (shortfall(function, &group))
        load_overlapping(interleaver, &group);
    else
        group_load(interleaver, &group, 0);
    for (uint32_t i = 0; i < count; i++)
        redirect(function, &group, uses[i].user);
    return true;
}

static int compare_uses(const void *left, const void *right)
{
    const Use *first = left;
    const Use *second = right;
    if (first->load != second->load)
        return first->load < second->load ? -1 : 1;
    return (first->user > second->user) - (first->user < second->user);
}

bool combine_fixed_loads(const Interleaver *interleaver, const IndexArray *users)
{
    const Function *function = interleaver->function;
    Use *uses = ARENA_NEW(interleaver->scratch, Use, users->count);
    for (uint32_t i = 0; i < users->count; i++)
        uses[i] =
            (Use){node_operand(function, node_at(function, users->items[i]), 0), users->items[i]};
    qsort(uses, users->count, sizeof *uses, compare_uses);
    bool changed = false;
    for (uint32_t first = 0, end = 0; first < users->count; first = end) {
        while (end < users->count && uses[end].load == uses[first].load)
            end++;
        changed |= combine_load(interleaver, uses + first, end - first);
    }
    return changed;
}

/* Whether each field is a run of neighbouring lanes, and where each starts. */
static bool weaves(const Function *function, const Node *shuffle, const Group *group,
                   int32_t *starts)
{
    for (uint32_t field = 0; field < group->factor; field++) {
        Run run = {.first_position = field,
                   .position_step = group->factor,
                   .lane_step = 1,
                   .count = type_lanes(group->field_type)};
        if (!takes_run(function, shuffle, run, &starts[field]))
            return false;
    }
    return true;
}

static ValueRef build_field(const Interleaver *interleaver, const Group *group, const Node *shuffle,
                            int32_t start)
{
    Function *function = interleaver->function;
    if (start == NO_START)
        return constant_poison(function, group->field_type);
    ValueRef operands[3] = {node_operand(function, shuffle, 0), node_operand(function, shuffle, 1)};
    int32_t count = (int32_t)type_lanes(group->field_type);
    int32_t available = (int32_t)type_lanes(value_type(function, operands[0]));
    if (available == count && start % count == 0)
        return operands[start / count];
    int32_t *lanes = ARENA_NEW(interleaver->scratch, int32_t, (size_t)count);
    for (int32_t i = 0; i < count; i++)
        lanes[i] = start + i < 2 * available ? start + i : ANY_LANE;
    operands[2] = shuffle_mask_create(function, lanes, (uint32_t)count);
    Builder builder = builder_before(function, group->access);
    return build_node(&builder, OP_SHUFFLE, group->field_type, operands, COUNT_OF(operands));
}

bool combine_fixed_store(const Interleaver *interleaver, ValueRef store)
{
    const Function *function = interleaver->function;
    const Node *shuffle = operand_node(function, node_at(function, store), 0);
    Location location = node_at(function, store)->location;
    if (shuffle->op != OP_SHUFFLE)
        return false;
    if (shuffle->use_count != 1)
        return explain_refusal(function, PASS_NAME, location, "the stored shuffle has other users");
    Group uncovered = {0};
    uint32_t lanes = type_lanes(shuffle->type);
    for (uint32_t factor = LEAST_FACTOR; factor <= GREATEST_FACTOR; factor++) {
        Group group = {.access = store,
                       .factor = factor,
                       .field_type = type_vector(type_lane(shuffle->type), lanes / factor, false)};
        int32_t starts[GREATEST_FACTOR];
        if (lanes % factor || !weaves(function, shuffle, &group, starts))
            continue;
        uncovered = uncovered.factor ? uncovered : group;
        if (!group_is_covered(interleaver, &group))
            continue;
        for (uint32_t field = 0; field < factor; field++)
            group.fields[field] = build_field(interleaver, &group, shuffle, starts[field]);
        group_store(interleaver, &group);
        return true;
    }
    if (uncovered.factor)
        return refuse_uncovered(interleaver, &uncovered);
    return explain_refusal(function, PASS_NAME, location,
                           "the stored shuffle does not weave 2, 3 or 4 runs of lanes");
}
