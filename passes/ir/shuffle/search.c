/* Searches for a short sequence of fixed moves, by iterative deepening with a bound on effort. A
 * move turns a goal into one for each operand, and the search ends at goals that are sources. */
#include "passes/ir/shuffle/solver.h"

enum { SEQUENCE_PRICE_LIMIT = 8 * INSTRUCTION_PRICE - 1 };

/* Goals that a search may look at: to improve on a plan, and where there is none. */
enum { EFFORT_TO_IMPROVE = 400, EFFORT_TO_FIND = 4000 };

/* What decides the moves that are worth trying on a goal. */
typedef struct Outline {
    uint32_t first; /* the positions of the first and last bytes that matter */
    uint32_t last;
    uint32_t source_count;
    bool is_source;
} Outline;

static const Plan *search(Solver *solver, const Goal *goal, Price budget, Opcode user);

Plan *plan_create(Solver *solver, const Move *move, const Plan *first, const Plan *second)
{
    Plan *plan = ARENA_NEW(solver->arena, Plan, 1);
    *plan = (Plan){.move = move, .operands = {first, second}};
    if (move)
        plan->price = move->price + first->price + (second ? second->price : 0);
    return plan;
}

static Outline outline_of(const Solver *solver, const Goal *goal)
{
    Outline outline = {.first = goal->size, .is_source = goal->size == solver->source_size};
    unsigned shift = trailing_zeros(solver->source_size);
    uint64_t sources = 0;
    for (uint32_t i = 0; i < goal->size; i++) {
        if (goal->bytes[i] == ANY_BYTE)
            continue;
        uint32_t byte = (uint32_t)goal->bytes[i];
        outline.first = MINIMUM(outline.first, i);
        outline.last = i;
        outline.is_source &= (byte & (solver->source_size - 1)) == i;
        sources |= UINT64_C(1) << MINIMUM(byte >> shift, WORD_BITS - 1);
    }
    outline.source_count = population_count(sources);
    outline.is_source &= sources <= INT64_MAX && outline.source_count == 1;
    return outline;
}

static bool extracts_lane(const Move *move)
{
    return move->op == OP_SPLAT || move->op == OP_INSERT_LANE;
}

/* The operand from which the move's extracted lane comes. */
static uint32_t lane_operand(const Move *move)
{
    return move->op == OP_INSERT_LANE;
}

/* Whether a byte would be where free moves could bring it, in the operand that it comes from. */
static bool lands_in_place(const Solver *solver, const Goal *goal, const Move *move,
                           uint32_t position)
{
    uint32_t byte = (uint32_t)move->bytes[position];
    if (extracts_lane(move) && (byte >= move->operand_size) == lane_operand(move))
        return true;
    uint32_t period = MINIMUM(solver->source_size, solver->repertoire->least_free_size);
    return !((byte ^ (uint32_t)goal->bytes[position]) & (MINIMUM(period, move->operand_size) - 1));
}

/* An extracted lane is taken from where its source has it; `lane` is then its number. */
static bool derive_operands(const Goal *goal, const Move *move, Goal operands[2], int32_t *lane)
{
    uint32_t size = move->operand_size;
    uint32_t lane_size = type_width(move->type) / 8;
    goal_clear(&operands[0], size);
    goal_clear(&operands[1], size);
    *lane = ANY_LANE;
    for (uint32_t i = 0; i < goal->size; i++) {
        if (goal->bytes[i] == ANY_BYTE)
            continue;
        uint32_t side = (uint32_t)move->bytes[i] >= size;
        uint32_t position = (uint32_t)move->bytes[i] & (size - 1);
        if (extracts_lane(move) && side == lane_operand(move)) {
            if (*lane == ANY_LANE)
                *lane = (int32_t)(((uint32_t)goal->bytes[i] & (size - 1)) / lane_size);
            position += (uint32_t)*lane * lane_size;
        }
        if (!goal_require(&operands[side], position, goal->bytes[i]))
            return false;
    }
    return !extracts_lane(move) || *lane != ANY_LANE;
}

static bool is_unconstrained(const Goal *goal)
{
    for (uint32_t i = 0; i < goal->size; i++) {
        if (goal->bytes[i] != ANY_BYTE)
            return false;
    }
    return true;
}

static bool merge_into(Goal *goal, const Goal *other)
{
    for (uint32_t i = 0; i < goal->size; i++) {
        if (other->bytes[i] != ANY_BYTE && !goal_require(goal, i, other->bytes[i]))
            return false;
    }
    return true;
}

static const Plan *try_move(Solver *solver, const Goal *goal, const Move *move, Price budget)
{
    Goal operands[2];
    int32_t lane = 0;
    if (!derive_operands(goal, move, operands, &lane))
        return NULL;
    budget -= move->price;
    Plan *plan = NULL;
    bool is_unary = is_unconstrained(&operands[0]) || is_unconstrained(&operands[1]);
    if (!is_unary || move->op == OP_CONCAT_VECTORS) {
        const Plan *first = search(solver, &operands[0], budget, move->op);
        if (!first)
            return NULL;
        const Plan *second = search(solver, &operands[1], budget - first->price, move->op);
        plan = second ? plan_create(solver, move, first, second) : NULL;
    }
    if (plan && plan->price == move->price) {
        plan->index = lane;
        return plan;
    }
    if (merge_into(&operands[0], &operands[1])) {
        const Plan *both =
            search(solver, &operands[0], plan ? plan->price - move->price - 1 : budget, move->op);
        plan = both ? plan_create(solver, move, both, NULL) : plan;
    }
    if (plan)
        plan->index = lane;
    return plan;
}

static const Plan *source_plan(Solver *solver, int32_t source)
{
    Plan *plan = plan_create(solver, NULL, NULL, NULL);
    plan->index = source;
    return plan;
}

static const Plan *search(Solver *solver, const Goal *goal, Price budget, Opcode user)
{
    Outline outline = outline_of(solver, goal);
    if (!outline.source_count)
        return source_plan(solver, ANY_LANE);
    if (outline.is_source)
        return source_plan(solver, goal->bytes[outline.first] / (int32_t)solver->source_size);
    /* An instruction seldom brings more than one further source in. */
    uint32_t held = MAXIMUM(goal->size / solver->source_size, 1);
    if (!solver->effort || outline.source_count > held + budget / INSTRUCTION_PRICE)
        return NULL;
    solver->effort -= budget >= INSTRUCTION_PRICE;

    bool is_sequence = budget >= 2 * INSTRUCTION_PRICE;
    uint32_t grain = is_sequence ? grain_of(goal->bytes, goal->size, 4) : 1;
    const Plan *best = NULL;
    ARRAY_EACH(const Move, move, &solver->repertoire->fixed) {
        if (move->price > budget)
            break;
        if (move->size != goal->size ||
            (move->op == OP_CONCAT_VECTORS && user == OP_EXTRACT_VECTOR))
            continue;
        Price allowed = move->grain >= grain ? budget : MINIMUM(budget, move->price + 3);
        if (allowed - move->price < INSTRUCTION_PRICE &&
            !(lands_in_place(solver, goal, move, outline.first) &&
              lands_in_place(solver, goal, move, outline.last)))
            continue;
        const Plan *plan = try_move(solver, goal, move, allowed);
        if (plan) {
            best = plan;
            budget = plan->price - 1;
        }
    }
    return best;
}

const Plan *search_sequences(Solver *solver, const Goal *goal, Price budget)
{
    solver->effort = budget == UINT32_MAX ? EFFORT_TO_FIND : EFFORT_TO_IMPROVE;
    budget = MINIMUM(budget, SEQUENCE_PRICE_LIMIT);
    for (Price limit = INSTRUCTION_PRICE - 1;; limit += INSTRUCTION_PRICE) {
        const Plan *plan = search(solver, goal, MINIMUM(limit, budget), OP_NONE);
        if (plan || limit >= budget)
            return plan;
    }
}
