/* Searches for a short sequence of fixed moves, by iterative deepening with a bound on effort. A
 * move turns a goal into one for each operand, and the search ends at goals that are sources. */
#include "passes/ir/shuffle/solver.h"

enum { SEQUENCE_PRICE_LIMIT = 8 * INSTRUCTION_PRICE - 1 };

/* Goals that a search may look at: to improve on a plan, and where there is none. */
enum { EFFORT_TO_IMPROVE = 400, EFFORT_TO_FIND = 4000 };

/* A goal in the form that the search works on: most want few of their bytes. */
typedef struct Need {
    uint32_t size;
    uint32_t count;
    uint64_t wanted[VECTOR_BYTE_LIMIT / WORD_BITS];
    uint8_t positions[VECTOR_BYTE_LIMIT]; /* of those that are wanted */
    int32_t bytes[VECTOR_BYTE_LIMIT];     /* by position; garbage where none is wanted */
} Need;

#define EACH_POSITION(position, need)                 \
    for (const uint8_t *position = (need)->positions; \
         (position) < (need)->positions + (need)->count; (position)++)

/* What decides the moves that are worth trying on a need. */
typedef struct Outline {
    uint32_t source_count;
    bool is_source;
} Outline;

static const Plan *search(Solver *solver, const Need *need, Price budget, Opcode user);

static inline void need_clear(Need *need, uint32_t size)
{
    need->size = size;
    need->count = 0;
    memset(need->wanted, 0, sizeof need->wanted);
}

/* Returns false if another byte is already wanted there. */
static inline bool need_require(Need *need, uint32_t position, int32_t byte)
{
    if (bitset_has(need->wanted, position))
        return need->bytes[position] == byte;
    bitset_add(need->wanted, position);
    need->positions[need->count++] = (uint8_t)position;
    need->bytes[position] = byte;
    return true;
}

static uint32_t grain_of_need(const Need *need)
{
    Goal goal;
    goal_clear(&goal, need->size);
    EACH_POSITION(position, need)
        goal.bytes[*position] = need->bytes[*position];
    return grain_of(goal.bytes, goal.size, 4);
}

Plan *plan_create(Solver *solver, const Move *move, const Plan *first, const Plan *second)
{
    Plan *plan = ARENA_NEW(solver->arena, Plan, 1);
    *plan = (Plan){.move = move, .operands = {first, second}};
    if (move)
        plan->price = move->price + first->price + (second ? second->price : 0);
    return plan;
}

static Outline outline_of(const Solver *solver, const Need *need)
{
    Outline outline = {.is_source = need->size == solver->source_size};
    unsigned shift = trailing_zeros(solver->source_size);
    uint64_t sources = 0;
    EACH_POSITION(position, need) {
        uint32_t byte = (uint32_t)need->bytes[*position];
        outline.is_source &= (byte & (solver->source_size - 1)) == *position;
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

/* Whether each byte would be where free moves could bring it, in the operand that it comes from. */
static inline bool lands_in_place(const Solver *solver, const Need *need, const Move *move)
{
    uint32_t period = MINIMUM(solver->source_size, solver->repertoire->least_free_size);
    uint32_t mask = MINIMUM(period, move->operand_size) - 1;
    EACH_POSITION(position, need) {
        uint32_t byte = (uint32_t)move->bytes[*position];
        if ((byte ^ (uint32_t)need->bytes[*position]) & mask &&
            !(extracts_lane(move) && (byte >= move->operand_size) == lane_operand(move)))
            return false;
    }
    return true;
}

/* An extracted lane is taken from where its source has it; `lane` is then its number. */
static bool derive_operands(const Need *need, const Move *move, Need operands[2], int32_t *lane)
{
    uint32_t size = move->operand_size;
    uint32_t lane_size = type_width(move->type) / 8;
    need_clear(&operands[0], size);
    need_clear(&operands[1], size);
    *lane = ANY_LANE;
    EACH_POSITION(from, need) {
        uint32_t side = (uint32_t)move->bytes[*from] >= size;
        uint32_t position = (uint32_t)move->bytes[*from] & (size - 1);
        if (extracts_lane(move) && side == lane_operand(move)) {
            if (*lane == ANY_LANE)
                *lane = (int32_t)(((uint32_t)need->bytes[*from] & (size - 1)) / lane_size);
            position += (uint32_t)*lane * lane_size;
        }
        if (!need_require(&operands[side], position, need->bytes[*from]))
            return false;
    }
    return !extracts_lane(move) || *lane != ANY_LANE;
}

static bool merge_into(Need *need, const Need *other)
{
    EACH_POSITION(position, other) {
        if (!need_require(need, *position, other->bytes[*position]))
            return false;
    }
    return true;
}

static const Plan *try_move(Solver *solver, const Need *need, const Move *move, Price budget)
{
    Need operands[2];
    int32_t lane = 0;
    if (!derive_operands(need, move, operands, &lane))
        return NULL;
    budget -= move->price;
    Plan *plan = NULL;
    bool is_unary = !operands[0].count || !operands[1].count;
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

static const Plan *search(Solver *solver, const Need *need, Price budget, Opcode user)
{
    Outline outline = outline_of(solver, need);
    if (!outline.source_count)
        return source_plan(solver, ANY_LANE);
    if (outline.is_source)
        return source_plan(solver, need->bytes[*need->positions] / (int32_t)solver->source_size);
    /* An instruction seldom brings more than one further source in. */
    uint32_t held = MAXIMUM(need->size / solver->source_size, 1);
    if (!solver->effort || outline.source_count > held + budget / INSTRUCTION_PRICE)
        return NULL;
    solver->effort -= budget >= INSTRUCTION_PRICE;

    bool is_sequence = budget >= 2 * INSTRUCTION_PRICE;
    uint32_t grain = is_sequence ? grain_of_need(need) : 1;
    const Plan *best = NULL;
    ARRAY_EACH(const Move, move, &solver->repertoire->fixed) {
        if (move->price > budget)
            break;
        if (move->size != need->size ||
            (move->op == OP_CONCAT_VECTORS && user == OP_EXTRACT_VECTOR))
            continue;
        Price allowed = move->grain >= grain ? budget : MINIMUM(budget, move->price + 3);
        if (allowed - move->price < INSTRUCTION_PRICE && !lands_in_place(solver, need, move))
            continue;
        const Plan *plan = try_move(solver, need, move, allowed);
        if (plan) {
            best = plan;
            budget = plan->price - 1;
        }
    }
    return best;
}

/* Whether some chain of moves makes a vector of that size from one of the sources'. */
static bool can_reach_sources(const Solver *solver, uint32_t size)
{
    uint32_t sizes = size;
    for (uint32_t earlier = 0; sizes != earlier && !(sizes & solver->source_size);) {
        earlier = sizes;
        ARRAY_EACH(const Move, move, &solver->repertoire->fixed)
            sizes |= sizes & move->size ? move->operand_size : 0;
    }
    return sizes & solver->source_size;
}

const Plan *search_sequences(Solver *solver, const Goal *goal, Price budget)
{
    Need need;
    need_clear(&need, goal->size);
    for (uint32_t i = 0; i < goal->size; i++) {
        if (goal->bytes[i] != ANY_BYTE)
            need_require(&need, i, goal->bytes[i]);
    }
    if (need.count && !can_reach_sources(solver, need.size))
        return NULL;
    solver->effort = budget == UINT32_MAX ? EFFORT_TO_FIND : EFFORT_TO_IMPROVE;
    budget = MINIMUM(budget, SEQUENCE_PRICE_LIMIT);
    for (Price limit = INSTRUCTION_PRICE - 1;; limit += INSTRUCTION_PRICE) {
        const Plan *plan = search(solver, &need, MINIMUM(limit, budget), OP_NONE);
        if (plan || limit >= budget)
            return plan;
    }
}
