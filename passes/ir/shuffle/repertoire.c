/* Lists the operations with which a subtarget can move lanes, and what each costs. */
#include "passes/ir/shuffle/solver.h"
#include "runtime/ir/module.h"
#include "runtime/target/matcher.h"

enum { INSERTED_LANE_LIMIT = 16, WIDEST_LANE_SIZE = 8 };

typedef struct Survey {
    Subtarget *subtarget;
    Repertoire *repertoire;
    Builder builder;
    Matcher matcher;
} Survey;

static TypeRef vector_of_size(TypeRef lane, uint32_t size)
{
    return type_vector(lane, size * 8 / type_width(lane), false);
}

static bool casts(Subtarget *subtarget, TypeRef from, TypeRef to)
{
    return from == to || target_covers(subtarget, (Operation){OP_BITCAST, to, from, TYPE_VOID});
}

TypeRef cast_hub(Subtarget *subtarget, TypeRef type)
{
    uint32_t size = vector_size(type);
    for (uint32_t lane_size = 1; lane_size <= MINIMUM(size, WIDEST_LANE_SIZE); lane_size *= 2) {
        TypeRef hub = vector_of_size(type_integer(8 * lane_size), size);
        if (target_holds(subtarget, hub))
            return casts(subtarget, type, hub) && casts(subtarget, hub, type) ? hub : TYPE_VOID;
    }
    return TYPE_VOID;
}

bool is_shufflable(Subtarget *subtarget, TypeRef type)
{
    return !type_is_scalable(type) && type_width(type) >= 8 && is_power_of_two(vector_size(type)) &&
           vector_size(type) <= VECTOR_BYTE_LIMIT && target_holds(subtarget, type) &&
           cast_hub(subtarget, type) != TYPE_VOID;
}

static bool moves_in_groups(const int32_t *bytes, uint32_t size, uint32_t group)
{
    for (uint32_t first = 0; first < size; first += group) {
        int32_t start = ANY_BYTE;
        for (uint32_t i = 0; i < group; i++) {
            int32_t byte = bytes[first + i];
            if (byte == ANY_BYTE)
                continue;
            if (((uint32_t)byte & (group - 1)) != i ||
                (start != ANY_BYTE && start != byte - (int32_t)i))
                return false;
            start = byte - (int32_t)i;
        }
    }
    return true;
}

uint32_t grain_of(const int32_t *bytes, uint32_t size, uint32_t limit)
{
    uint32_t grain = 1;
    while (2 * grain <= MINIMUM(size, limit) && moves_in_groups(bytes, size, 2 * grain))
        grain *= 2;
    return grain;
}

static Move move_of(Opcode op, TypeRef type, TypeRef operand_type, uint32_t index, Cost cost)
{
    return (Move){.op = op,
                  .type = type,
                  .operand_type = operand_type,
                  .size = vector_size(type),
                  .operand_size = vector_size(operand_type),
                  .index = index,
                  .price = cost ? cost * INSTRUCTION_PRICE : FREE_PRICE};
}

static uint32_t lane_taken(const Survey *survey, const Move *move, uint32_t lane)
{
    const TargetTables *tables = survey->subtarget->tables;
    switch (move->op) {
    case OP_PERMUTE:
        return list_item(tables, tables->permutations.items[move->index].lanes, lane);
    case OP_SPLAT:
        return 0;
    case OP_INSERT_LANE:
        return lane == move->index ? type_lanes(move->type) : lane;
    default:
        return move->index + lane;
    }
}

static bool add_fixed(Survey *survey, Opcode op, TypeRef type, TypeRef operand_type, uint32_t index,
                      Cost cost)
{
    if (cost == COST_IMPOSSIBLE)
        return false;
    Arena *arena = survey->subtarget->arena;
    Repertoire *repertoire = survey->repertoire;
    Move move = move_of(op, type, operand_type, index, cost);
    uint32_t lane_size = type_width(type) / 8;
    int32_t *bytes = ARENA_NEW(arena, int32_t, move.size);
    for (uint32_t i = 0; i < move.size; i++)
        bytes[i] = (int32_t)(lane_taken(survey, &move, i / lane_size) * lane_size + i % lane_size);
    move.bytes = bytes;
    move.grain = grain_of(bytes, move.size, move.operand_size);
    if (!cost)
        repertoire->least_free_size =
            MINIMUM(repertoire->least_free_size,
                    op == OP_SPLAT || op == OP_INSERT_LANE ? lane_size : move.grain);

    uint32_t place = repertoire->fixed.count;
    ARRAY_PUSH(arena, &repertoire->fixed, move);
    for (; place && repertoire->fixed.items[place - 1].price > move.price; place--)
        repertoire->fixed.items[place] = repertoire->fixed.items[place - 1];
    repertoire->fixed.items[place] = move;
    return true;
}

static ValueRef any_register(Survey *survey, TypeRef type)
{
    return node_create(survey->builder.function, OP_PARAMETER, type, NULL, 0);
}

static ValueRef lane_number(Survey *survey, uint32_t lane)
{
    return constant_bits(survey->builder.function, survey->subtarget->address_type, lane);
}

static Cost cost_of(Survey *survey, Opcode op, TypeRef type, const ValueRef *operands)
{
    Matcher *matcher = &survey->matcher;
    LabelRef label = matcher_label(
        matcher, build_node(&survey->builder, op, type, operands, opcode_info[op].arity));
    return label >= FIRST_LABEL ? (Cost)(matcher->labels.items[label].weight / UNIT_WEIGHT)
                                : COST_IMPOSSIBLE;
}

static ValueRef last_lane_of(Survey *survey, TypeRef type)
{
    ValueRef operands[] = {any_register(survey, type), lane_number(survey, type_lanes(type) - 1)};
    return build_node(&survey->builder, OP_EXTRACT_LANE, lane_carrier(survey->subtarget, type),
                      operands, 2);
}

static bool add_splats(Survey *survey, TypeRef type)
{
    bool any = false;
    for (uint32_t lanes = MAXIMUM(type_lanes(type) / 2, 1); lanes <= 2 * type_lanes(type);
         lanes *= 2) {
        TypeRef source = type_vector(type_lane(type), lanes, false);
        if (!is_shufflable(survey->subtarget, source))
            continue;
        ValueRef lane = last_lane_of(survey, source);
        any |= add_fixed(survey, OP_SPLAT, type, source, 0, cost_of(survey, OP_SPLAT, type, &lane));
    }
    return any;
}

static bool add_insertions(Survey *survey, TypeRef type)
{
    uint32_t lanes = type_lanes(type);
    ValueRef operands[] = {any_register(survey, type), last_lane_of(survey, type),
                           lane_number(survey, lanes - 1)};
    Cost cost = cost_of(survey, OP_INSERT_LANE, type, operands);
    for (uint32_t lane = 0; lanes <= INSERTED_LANE_LIMIT && lane < lanes; lane++)
        add_fixed(survey, OP_INSERT_LANE, type, type, lane, cost);
    return cost != COST_IMPOSSIBLE;
}

/* Between a vector and its halves. */
static bool add_halving(Survey *survey, TypeRef type)
{
    TypeRef half = type_vector(type_lane(type), type_lanes(type) / 2, false);
    if (!is_shufflable(survey->subtarget, half))
        return false;
    bool any = false;
    for (uint32_t first = 0; first < type_lanes(type); first += type_lanes(half)) {
        ValueRef operands[] = {any_register(survey, type), lane_number(survey, first)};
        any |= add_fixed(survey, OP_EXTRACT_VECTOR, half, type, first,
                         cost_of(survey, OP_EXTRACT_VECTOR, half, operands));
    }
    ValueRef halves[] = {any_register(survey, half), any_register(survey, half)};
    return add_fixed(survey, OP_CONCAT_VECTORS, type, half, 0,
                     cost_of(survey, OP_CONCAT_VECTORS, type, halves)) ||
           any;
}

static bool add_for(Survey *survey, TypeRef lane, uint32_t size, bool add(Survey *, TypeRef))
{
    return type_width(lane) < 8 * size &&
           is_shufflable(survey->subtarget, vector_of_size(lane, size)) &&
           add(survey, vector_of_size(lane, size));
}

/* The shuffle's own lane type comes first, so that rules see through the result without a cast. */
static void add_lane_moves(Survey *survey, uint32_t size)
{
    TypeRef own = survey->repertoire->lane;
    bool halves = add_for(survey, own, size, add_halving);
    for (uint32_t width = 8 * WIDEST_LANE_SIZE; width >= 8; width /= 2) {
        TypeRef lane = type_integer(width);
        bool is_own_width = width == type_width(own);
        halves = halves || add_for(survey, lane, size, add_halving);
        if (!is_own_width || !add_for(survey, own, size, add_splats))
            add_for(survey, lane, size, add_splats);
        if (!is_own_width || !add_for(survey, own, size, add_insertions))
            add_for(survey, lane, size, add_insertions);
    }
}

static bool add_controlled(Survey *survey, Opcode op, TypeRef type, TypeRef operand_type)
{
    if (!is_shufflable(survey->subtarget, operand_type))
        return false;
    ValueRef operands[3];
    for (uint32_t i = 0; i < opcode_info[op].arity; i++) {
        bool is_last = i + 1 == opcode_info[op].arity;
        operands[i] = any_register(survey, op == OP_SELECT && !i ? type_with_lane(type, TYPE_I1)
                                           : is_last             ? type
                                                                 : operand_type);
    }
    Cost cost = cost_of(survey, op, type, operands);
    if (cost == COST_IMPOSSIBLE)
        return false;
    Move move = move_of(op, type, operand_type, 0, cost);
    move.price += CONSTANT_PRICE;
    ARRAY_PUSH(survey->subtarget->arena, &survey->repertoire->controlled, move);
    return true;
}

static void add_controlled_moves(Survey *survey, TypeRef type)
{
    for (uint32_t size = 2; size <= VECTOR_BYTE_LIMIT; size *= 2) {
        add_controlled(survey, OP_LOOK_UP, type, vector_of_size(TYPE_I8, size));
        if (2 * size <= VECTOR_BYTE_LIMIT)
            add_controlled(survey, OP_LOOK_UP_PAIR, type, vector_of_size(TYPE_I8, size));
    }
    add_controlled(survey, OP_ROUTE_DOWN, type, type);
    add_controlled(survey, OP_ROUTE_UP, type, type);
    if (!add_controlled(survey, OP_BIT_SELECT, type, type) &&
        target_holds(survey->subtarget, type_with_lane(type, TYPE_I1)))
        add_controlled(survey, OP_SELECT, type, type);
}

Repertoire *repertoire_create(Subtarget *subtarget, TypeRef lane, Arena *scratch)
{
    Module *module = ARENA_NEW(scratch, Module, 1);
    module->types.arena = scratch;
    module->diagnostics = scratch->diagnostics;
    Function *function = function_create(module, scratch, NO_SYMBOL);
    Survey survey = {.subtarget = subtarget,
                     .repertoire = ARENA_NEW(subtarget->arena, Repertoire, 1),
                     .builder = {.function = function, .block = block_create(function)},
                     .matcher = matcher_create(subtarget, function, false, scratch)};
    *survey.repertoire = (Repertoire){.lane = lane, .least_free_size = VECTOR_BYTE_LIMIT};

    for (uint32_t size = 2; size <= VECTOR_BYTE_LIMIT; size *= 2) {
        add_lane_moves(&survey, size);
        if (is_shufflable(subtarget, vector_of_size(TYPE_I8, size)))
            add_controlled_moves(&survey, vector_of_size(TYPE_I8, size));
    }
    for (uint32_t row = 1; row < subtarget->tables->permutations.count; row++) {
        const PermutationInfo *info = &subtarget->tables->permutations.items[row];
        if (is_shufflable(subtarget, info->type) && is_shufflable(subtarget, info->operand_type))
            add_fixed(&survey, OP_PERMUTE, info->type, info->operand_type, row,
                      target_permutation_cost(subtarget, row));
    }
    return survey.repertoire;
}
