/* Meets any goal with the moves that a constant steers: tables, networks and blends. What that
 * costs is the budget of the search for something shorter. */
#include "passes/ir/shuffle/solver.h"

enum { ONE_INSTRUCTION = 2 * INSTRUCTION_PRICE - 1 };

static const Plan *cheaper(const Plan *first, const Plan *second)
{
    return !first || (second && second->price < first->price) ? second : first;
}

static const Move *find_move(const MoveArray *moves, Opcode op, uint32_t size)
{
    ARRAY_EACH(const Move, move, moves) {
        if (move->op == op && move->size == size && !move->index)
            return move;
    }
    return NULL;
}

static bool is_blend(const Move *move)
{
    return move->op == OP_BIT_SELECT || move->op == OP_SELECT;
}

static const Plan *steered(Solver *solver, const Move *move, const Plan *first, const Plan *second,
                           const uint8_t *control)
{
    Plan *plan = plan_create(solver, move, first, second);
    plan->control = arena_copy(solver->arena, control, move->size);
    return plan;
}

/* Whether every byte is where its source has it, so that none has to cross lanes. */
static bool is_in_place(const Solver *solver, const Goal *goal)
{
    uint32_t period = MINIMUM(goal->size, solver->source_size);
    for (uint32_t i = 0; i < goal->size; i++) {
        if (goal->bytes[i] != ANY_BYTE && ((uint32_t)goal->bytes[i] ^ i) & (period - 1))
            return false;
    }
    return true;
}

/* Puts each wanted byte in a table, at the place that it has in its source. With two tables, the
 * second has all but the first piece of the sources. `positions` says where each went. */
static bool fill_tables(const Goal *goal, uint32_t size, uint32_t count, Goal *tables,
                        Goal *positions)
{
    int32_t first_piece = ANY_BYTE;
    for (uint32_t i = 0; i < count; i++)
        goal_clear(&tables[i], size);
    goal_clear(positions, goal->size);
    for (uint32_t i = 0; i < goal->size; i++) {
        int32_t byte = goal->bytes[i];
        if (byte == ANY_BYTE)
            continue;
        if (first_piece == ANY_BYTE)
            first_piece = byte / (int32_t)size;
        uint32_t table = count == 2 && byte / (int32_t)size != first_piece;
        if (!goal_require(&tables[table], (uint32_t)byte % size, byte))
            return false;
        positions->bytes[i] = (int32_t)(table * size + (uint32_t)byte % size);
    }
    return true;
}

static const Plan *look_up(Solver *solver, const Goal *goal, const Move *move)
{
    uint32_t count = move->op == OP_LOOK_UP_PAIR ? 2 : 1;
    Goal tables[2];
    Goal positions;
    if (!fill_tables(goal, move->operand_size, count, tables, &positions))
        return NULL;
    const Plan *first = solve_goal(solver, &tables[0]);
    const Plan *second = first && count == 2 ? solve_goal(solver, &tables[1]) : NULL;
    if (!first || (count == 2 && (!second || (!second->move && second->index == ANY_LANE))))
        return NULL;
    uint8_t control[VECTOR_BYTE_LIMIT];
    for (uint32_t i = 0; i < goal->size; i++)
        control[i] = (uint8_t)MAXIMUM(positions.bytes[i], 0);
    return steered(solver, move, first, second, control);
}

/* Through one network or two. */
static const Plan *route_directly(Solver *solver, const Goal *positions, const Plan *input)
{
    const Move *down = find_move(&solver->repertoire->controlled, OP_ROUTE_DOWN, positions->size);
    const Move *up = find_move(&solver->repertoire->controlled, OP_ROUTE_UP, positions->size);
    uint8_t first[VECTOR_BYTE_LIMIT];
    uint8_t second[VECTOR_BYTE_LIMIT];
    if (!input)
        return NULL;
    if (down && route_butterfly(positions, OP_ROUTE_DOWN, first))
        return steered(solver, down, input, NULL, first);
    if (up && route_butterfly(positions, OP_ROUTE_UP, first))
        return steered(solver, up, input, NULL, first);
    if (down && up && route_benes(positions, first, second))
        return steered(solver, up, steered(solver, down, input, NULL, first), NULL, second);
    return NULL;
}

/* Packs the bytes that are used, copies each as often as it is wanted, and permutes the copies.
 * The first two keep the bytes in order, which one butterfly can always do. */
static const Plan *route_with_copies(Solver *solver, const Goal *positions, const Plan *input)
{
    Goal packed;
    Goal copied;
    Goal permuted;
    goal_clear(&packed, positions->size);
    copied = permuted = packed;
    int32_t distinct = 0;
    int32_t copies = 0;
    for (int32_t byte = 0; byte < (int32_t)positions->size; byte++) {
        int32_t before = copies;
        for (uint32_t i = 0; i < positions->size; i++) {
            if (positions->bytes[i] == byte) {
                permuted.bytes[i] = copies;
                copied.bytes[copies++] = distinct;
            }
        }
        if (copies != before)
            packed.bytes[distinct++] = byte;
    }
    input = route_directly(solver, &copied, route_directly(solver, &packed, input));
    return route_directly(solver, &permuted, input);
}

static const Plan *route(Solver *solver, const Goal *goal)
{
    Goal table;
    Goal positions;
    if (!fill_tables(goal, goal->size, 1, &table, &positions))
        return NULL;
    const Plan *input = solve_goal(solver, &table);
    const Plan *plan = route_directly(solver, &positions, input);
    return plan ? plan : route_with_copies(solver, &positions, input);
}

/* Solves for the lower and the upper sources apart, and chooses between them byte by byte. */
static const Plan *blend(Solver *solver, const Goal *goal, const Move *move)
{
    int32_t size = (int32_t)MINIMUM(goal->size, solver->source_size);
    int32_t lowest = INT32_MAX;
    int32_t highest = 0;
    for (uint32_t i = 0; i < goal->size; i++) {
        if (goal->bytes[i] != ANY_BYTE) {
            lowest = MINIMUM(lowest, goal->bytes[i] / size);
            highest = MAXIMUM(highest, goal->bytes[i] / size);
        }
    }
    if (lowest >= highest)
        return NULL;
    Goal sides[2] = {*goal, *goal};
    uint8_t control[VECTOR_BYTE_LIMIT];
    for (uint32_t i = 0; i < goal->size; i++) {
        bool is_lower = goal->bytes[i] / size <= (lowest + highest) / 2;
        sides[is_lower].bytes[i] = ANY_BYTE;
        control[i] = is_lower ? UINT8_MAX : 0;
    }
    const Plan *lower = solve_goal(solver, &sides[0]);
    const Plan *upper = lower ? solve_goal(solver, &sides[1]) : NULL;
    return upper ? steered(solver, move, lower, upper, control) : NULL;
}

static const Plan *solve_halves(Solver *solver, const Goal *goal)
{
    const Move *concat = find_move(&solver->repertoire->fixed, OP_CONCAT_VECTORS, goal->size);
    const Plan *halves[2] = {NULL, NULL};
    for (size_t i = 0; i < 2; i++) {
        Goal half = {.size = goal->size / 2};
        memcpy(half.bytes, goal->bytes + i * half.size, half.size * sizeof *half.bytes);
        if (!concat || !(halves[i] = solve_goal(solver, &half)))
            return NULL;
    }
    return plan_create(solver, concat, halves[0], halves[1]);
}

static const Plan *solve_widened(Solver *solver, const Goal *goal)
{
    const Move *extract = find_move(&solver->repertoire->fixed, OP_EXTRACT_VECTOR, goal->size);
    if (!extract)
        return NULL;
    Goal wide;
    goal_clear(&wide, 2 * goal->size);
    memcpy(wide.bytes, goal->bytes, goal->size * sizeof *goal->bytes);
    const Plan *plan = solve_goal(solver, &wide);
    return plan ? plan_create(solver, extract, plan, NULL) : NULL;
}

/* A table's own goal is in place, and one that is in place needs no table, so this ends. */
static const Plan *solve_generally(Solver *solver, const Goal *goal)
{
    bool crosses = !is_in_place(solver, goal);
    const Plan *best = NULL;
    const Move *blender = NULL;
    uint32_t sizes = 0; /* of the results that tables and networks have */
    ARRAY_EACH(const Move, move, &solver->repertoire->controlled) {
        sizes |= is_blend(move) ? 0 : move->size;
        if (move->size != goal->size)
            continue;
        if (is_blend(move))
            blender = move;
        else if (crosses && move->op == OP_ROUTE_DOWN)
            best = cheaper(best, route(solver, goal));
        else if (crosses && move->op != OP_ROUTE_UP)
            best = cheaper(best, look_up(solver, goal, move));
    }
    if (best)
        return best;
    bool has_table = sizes & goal->size;
    bool halves = sizes & (goal->size - 1);
    if (!has_table && halves && (crosses || !blender))
        return solve_halves(solver, goal);
    if (!has_table && sizes > goal->size && crosses)
        return solve_widened(solver, goal);
    if (!crosses && goal->size > solver->source_size)
        best = solve_halves(solver, goal);
    return blender ? cheaper(best, blend(solver, goal, blender)) : best;
}

const Plan *solve_goal(Solver *solver, const Goal *goal)
{
    const Plan *plan = search_sequences(solver, goal, ONE_INSTRUCTION);
    if (plan)
        return plan;
    plan = solve_generally(solver, goal);
    return cheaper(plan, search_sequences(solver, goal, plan ? plan->price - 1 : UINT32_MAX));
}
