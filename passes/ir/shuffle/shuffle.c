/* States a shuffle as a goal, remembers the plan that meets it, and builds the plan's nodes. */
#include "passes/ir/shuffle/solver.h"

typedef struct Construction {
    Subtarget *subtarget;
    Builder *builder;
    ValueRef sources[VECTOR_BYTE_LIMIT]; /* those that are used, each once */
    uint32_t source_count;
} Construction;

TypeRef lane_carrier(const Subtarget *subtarget, TypeRef vector)
{
    TypeRef lane = type_lane(vector);
    for (unsigned width = 8; !target_holds(subtarget, lane) && width <= WORD_BITS; width *= 2) {
        if (width >= type_width(vector))
            lane = type_integer(width);
    }
    return lane;
}

static int32_t number_source(Construction *construction, ValueRef source)
{
    uint32_t number = 0;
    while (number < construction->source_count && construction->sources[number] != source)
        number++;
    if (number == construction->source_count)
        construction->sources[construction->source_count++] = source;
    return (int32_t)number;
}

static void state_goal(Construction *construction, const Shuffle *shuffle, TypeRef source_type,
                       Goal *goal)
{
    Function *function = construction->builder->function;
    int32_t lanes = (int32_t)type_lanes(source_type);
    int32_t lane_size = (int32_t)type_width(source_type) / 8;
    goal_clear(goal, vector_size(shuffle->type));
    for (int32_t i = 0; i < (int32_t)type_lanes(shuffle->type); i++) {
        int32_t lane = shuffle->lanes[i];
        if (lane == ANY_LANE)
            continue;
        ValueRef source = value_resolve(function, shuffle->sources[lane / lanes]);
        Opcode op = node_at(function, source)->op;
        if (op == OP_UNDEF || op == OP_POISON)
            continue;
        lane = number_source(construction, source) * lanes + lane % lanes;
        for (int32_t byte = 0; byte < lane_size; byte++)
            goal->bytes[i * lane_size + byte] = lane * lane_size + byte;
    }
}

static const Repertoire *repertoire_for(Subtarget *subtarget, TypeRef lane, Arena *scratch)
{
    ShuffleMemory *memory = subtarget->shuffles;
    ARRAY_EACH(Repertoire *, repertoire, &memory->repertoires) {
        if ((*repertoire)->lane == lane)
            return *repertoire;
    }
    ARRAY_PUSH(subtarget->arena, &memory->repertoires, repertoire_create(subtarget, lane, scratch));
    return ARRAY_LAST(&memory->repertoires);
}

static const Plan *copy_plan(Arena *arena, const Plan *plan)
{
    if (!plan)
        return NULL;
    Plan *copy = arena_copy(arena, plan, sizeof *plan);
    for (size_t i = 0; i < COUNT_OF(plan->operands); i++)
        copy->operands[i] = copy_plan(arena, plan->operands[i]);
    if (plan->control)
        copy->control = arena_copy(arena, plan->control, plan->move->size);
    return copy;
}

static const Plan *plan_for(Subtarget *subtarget, const Goal *goal, TypeRef source_type,
                            Arena *scratch)
{
    Arena *arena = subtarget->arena;
    if (!subtarget->shuffles)
        subtarget->shuffles = ARENA_NEW(arena, ShuffleMemory, 1);
    ShuffleMemory *memory = subtarget->shuffles;
    Solver solver = {.repertoire = repertoire_for(subtarget, type_lane(source_type), scratch),
                     .arena = scratch,
                     .source_size = vector_size(source_type)};
    size_t length = goal->size * sizeof *goal->bytes;
    uint64_t hash = hash_combine(hash_bytes(goal->bytes, length), source_type);
    MapSearch search = map_search(&memory->solutions_by_hash, hash);
    for (uint32_t index = map_next(&search); index; index = map_next(&search)) {
        const Solution *known = &memory->solutions.items[index - 1];
        if (known->source_type == source_type && known->size == goal->size &&
            memcmp(known->bytes, goal->bytes, length) == 0)
            return known->plan;
    }
    Solution solution = {.source_type = source_type,
                         .size = goal->size,
                         .bytes = arena_copy(arena, goal->bytes, length),
                         .plan = copy_plan(arena, solve_goal(&solver, goal))};
    ARRAY_PUSH(arena, &memory->solutions, solution);
    map_add(arena, &memory->solutions_by_hash, hash, memory->solutions.count);
    return solution.plan;
}

static ValueRef cast(Construction *construction, ValueRef value, TypeRef type)
{
    Builder *builder = construction->builder;
    TypeRef from = value_type(builder->function, value);
    if (from != type &&
        !target_covers(construction->subtarget, (Operation){OP_BITCAST, type, from, TYPE_VOID}))
        value =
            build_conversion(builder, OP_BITCAST, value, cast_hub(construction->subtarget, type));
    return build_conversion(builder, OP_BITCAST, value, type);
}

static ValueRef control_of(Function *function, const Plan *plan)
{
    const Move *move = plan->move;
    TypeRef lane = move->op == OP_SELECT ? TYPE_I1 : TYPE_I8;
    ValueRef lanes[VECTOR_BYTE_LIMIT];
    for (uint32_t i = 0; i < move->size; i++)
        lanes[i] = constant_bits(function, lane, plan->control[i]);
    return node_create(function, OP_COMPOSE, type_with_lane(move->type, lane), lanes, move->size);
}

static ValueRef lane_number(const Construction *construction, uint32_t lane)
{
    return constant_bits(construction->builder->function, construction->subtarget->address_type,
                         lane);
}

static ValueRef extracted_lane(Construction *construction, const Plan *plan, ValueRef vector)
{
    return build_node(construction->builder, OP_EXTRACT_LANE,
                      lane_carrier(construction->subtarget, plan->move->type),
                      (ValueRef[]){vector, lane_number(construction, (uint32_t)plan->index)}, 2);
}

static ValueRef build_move(Construction *construction, const Plan *plan, ValueRef first,
                           ValueRef second)
{
    Function *function = construction->builder->function;
    const Move *move = plan->move;
    uint32_t count = opcode_info[move->op].arity;
    ValueRef operands[] = {first, second, NO_VALUE};
    if (move->op == OP_SPLAT) {
        operands[0] = extracted_lane(construction, plan, first);
    } else if (move->op == OP_INSERT_LANE) {
        operands[1] = extracted_lane(construction, plan, second);
        operands[2] = lane_number(construction, move->index);
    } else if (move->op == OP_EXTRACT_VECTOR) {
        operands[1] = lane_number(construction, move->index);
    } else if (move->op == OP_BIT_SELECT || move->op == OP_SELECT) {
        memcpy(operands, (ValueRef[]){control_of(function, plan), first, second}, sizeof operands);
    } else if (plan->control) {
        operands[count - 1] = control_of(function, plan);
    }
    ValueRef value = build_node(construction->builder, move->op, move->type, operands, count);
    if (move->op == OP_PERMUTE)
        node_at(function, value)->index = move->index;
    return value;
}

static ValueRef build_plan(Construction *construction, const Plan *plan, TypeRef type)
{
    if (!plan->move && plan->index == ANY_LANE)
        return constant_undef(construction->builder->function, type);
    if (!plan->move)
        return cast(construction, construction->sources[plan->index], type);
    TypeRef operand_type = plan->move->operand_type;
    ValueRef first = build_plan(construction, plan->operands[0], operand_type);
    ValueRef second =
        plan->operands[1] ? build_plan(construction, plan->operands[1], operand_type) : first;
    return cast(construction, build_move(construction, plan, first, second), type);
}

ValueRef build_shuffle(Subtarget *subtarget, Builder *builder, const Shuffle *shuffle,
                       Arena *scratch)
{
    Function *function = builder->function;
    TypeRef source_type = value_type(function, value_resolve(function, shuffle->sources[0]));
    if (!is_shufflable(subtarget, source_type) || !is_shufflable(subtarget, shuffle->type))
        return NO_VALUE;
    Construction construction = {.subtarget = subtarget, .builder = builder};
    Goal goal;
    state_goal(&construction, shuffle, source_type, &goal);
    const Plan *plan = plan_for(subtarget, &goal, source_type, scratch);
    return plan ? build_plan(&construction, plan, shuffle->type) : NO_VALUE;
}
