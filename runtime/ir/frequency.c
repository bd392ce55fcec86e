/* Estimates how often each edge and block runs: from profile weights where there are any, else by
 * heuristics after Ball and Larus, propagated as Wu and Larus do. */
#include "runtime/ir/builder.h"
#include "runtime/ir/cfg.h"
#include "runtime/ir/module.h"
#include "runtime/support/bits.h"

/* Relative weights of edges. */
static const float COLD_WEIGHT = 1.0F / 2048;
static const float LOOP_EXIT_WEIGHT = 1.0F / 31;
static const float UNLIKELY_TEST_WEIGHT = 0.6F;

static const float LEAST_FREQUENCY = 1e-9F;
static const float GREATEST_FREQUENCY = 1e12F;
static const float GREATEST_TRIP_COUNT = 4096;
static const float ASSUMED_TRIP_COUNT = 32;

/* Each level of nesting costs a sweep, so loops deeper than this get the assumed trip count. */
enum { MEASURED_DEPTH_LIMIT = 10 };

/* Which edge of a branch is the rarer, if either: values are seldom zero, negative or NaN. */
static bool find_unlikely_edge(const Function *function, const Node *branch, uint32_t *edge)
{
    const Node *test = operand_node(function, branch, 0);
    if (test->op == OP_FUNO || test->op == OP_FOEQ || test->op == OP_FORD || test->op == OP_FUNE) {
        *edge = test->op == OP_FORD || test->op == OP_FUNE;
        return true;
    }
    if (!opcode_is_integer_comparison(test->op))
        return false;
    const Node *left = operand_node(function, test, 0);
    uint64_t bits = 0;
    if (!value_is_constant(function, node_operand(function, test, 1), &bits))
        return false;
    /* A test of flags says nothing. */
    if (left->op == OP_AND || (bits && bits != low_mask(type_width(left->type))))
        return false;
    *edge = test->op == OP_NE || test->op == OP_SGT;
    return test->op == OP_EQ || test->op == OP_SLT || *edge;
}

static void weigh_edges(const Cfg *cfg, const Function *function, BlockRef block, float *weights)
{
    const BlockList *successors = block_successors(function, block);
    bool is_decided = false;
    for (uint32_t i = 0; i < successors->count; i++) {
        BlockRef successor = successors->items[i];
        bool is_cold = cfg->blocks[successor].is_cold;
        bool is_exit = !cfg_loop_contains(cfg, cfg->blocks[block].loop, successor);
        weights[i] = is_cold ? COLD_WEIGHT : is_exit ? LOOP_EXIT_WEIGHT : 1;
        is_decided |= is_cold || is_exit;
    }
    const Node *terminator = block_terminator(function, block);
    uint32_t edge = 0;
    if (!is_decided && terminator->op == OP_BRANCH &&
        find_unlikely_edge(function, terminator, &edge))
        weights[edge] = UNLIKELY_TEST_WEIGHT;
}

void cfg_edge_probabilities(const Cfg *cfg, const Function *function, BlockRef block,
                            float *probabilities)
{
    const BlockList *successors = block_successors(function, block);
    if (successors->count == 1) {
        probabilities[0] = 1;
        return;
    }
    if (successors->weights) {
        /* An edge that a profile never saw may still run. */
        for (uint32_t i = 0; i < successors->count; i++)
            probabilities[i] = (float)successors->weights[i] + COLD_WEIGHT;
    } else {
        weigh_edges(cfg, function, block, probabilities);
    }
    float total = 0;
    for (uint32_t i = 0; i < successors->count; i++)
        total += probabilities[i];
    for (uint32_t i = 0; i < successors->count; i++)
        probabilities[i] /= total;
}

static bool is_cold_node(const Node *node)
{
    if (node->op == OP_CALL || node->op == OP_TAIL_CALL)
        return node->call &&
               (node->call->signature.function.flags & (ATTRIBUTE_COLD | ATTRIBUTE_NORETURN));
    return node->op == OP_UNREACHABLE || node->op == OP_TRAP;
}

static bool is_cold_block(const Cfg *cfg, const Function *function, BlockRef block)
{
    const BlockList *successors = block_successors(function, block);
    uint32_t cold = 0;
    while (cold < successors->count && cfg->blocks[successors->items[cold]].is_cold)
        cold++;
    if (cold && cold == successors->count)
        return true;
    EACH_NODE(value, function, block)
        if (is_cold_node(node_at(function, value)))
            return true;
    return false;
}

typedef struct Estimator {
    Cfg *cfg;
    const Function *function;
    float **probabilities; /* by block */
    float *inflow;         /* by block */
    float *trip_counts;    /* by loop */
    float *outflow;        /* by loop */
    LoopRef *measured;     /* by loop: the one around it at the depth being measured */
} Estimator;

static void spread_block(Estimator *estimator, BlockRef block, uint32_t depth)
{
    Cfg *cfg = estimator->cfg;
    CfgBlock *info = &cfg->blocks[block];
    LoopRef measured = estimator->measured[info->loop];
    float frequency = estimator->inflow[block];
    estimator->inflow[block] = 0;
    if (cfg->loops.items[info->loop].header == block) {
        bool is_source = cfg->loops.items[info->loop].depth == depth;
        frequency = is_source ? 1 : frequency * estimator->trip_counts[info->loop];
    }
    info->frequency = MINIMUM(MAXIMUM(frequency, LEAST_FREQUENCY), GREATEST_FREQUENCY);

    const BlockList *successors = block_successors(estimator->function, block);
    for (uint32_t i = 0; i < successors->count; i++) {
        BlockRef successor = successors->items[i];
        float flow = info->frequency * estimator->probabilities[block][i];
        if (!cfg_loop_contains(cfg, measured, successor))
            estimator->outflow[measured] += flow;
        else if (cfg->blocks[successor].position > info->position)
            estimator->inflow[successor] += flow;
    }
}

/* Runs each loop of that depth once; what leaves it then gives its trip count. Depth 0 is the
 * function, and leaves the final frequencies. */
static void measure_depth(Estimator *estimator, uint32_t depth)
{
    const Cfg *cfg = estimator->cfg;
    const Loop *loops = cfg->loops.items;
    for (LoopRef loop = NO_LOOP; loop < cfg->loops.count; loop++)
        estimator->measured[loop] =
            loops[loop].depth <= depth ? loop : estimator->measured[loops[loop].parent];
    ARRAY_EACH(BlockRef, block, &cfg->order)
        if (cfg_loop_depth(cfg, *block) >= depth)
            spread_block(estimator, *block, depth);
    for (LoopRef loop = NO_LOOP + 1; loop < cfg->loops.count; loop++)
        if (loops[loop].depth == depth)
            estimator->trip_counts[loop] =
                1 / MAXIMUM(estimator->outflow[loop], 1 / GREATEST_TRIP_COUNT);
}

void cfg_compute_frequencies(Cfg *cfg, const Function *function, Arena *arena)
{
    Estimator estimator = {.cfg = cfg,
                           .function = function,
                           .probabilities = ARENA_NEW(arena, float *, function->blocks.count),
                           .inflow = ARENA_NEW(arena, float, function->blocks.count),
                           .trip_counts = ARENA_NEW(arena, float, cfg->loops.count),
                           .outflow = ARENA_NEW(arena, float, cfg->loops.count),
                           .measured = ARENA_NEW(arena, LoopRef, cfg->loops.count)};
    for (uint32_t position = cfg->order.count; position-- > 0;) {
        BlockRef block = cfg->order.items[position];
        cfg->blocks[block].is_cold = is_cold_block(cfg, function, block);
    }
    ARRAY_EACH(BlockRef, block, &cfg->order) {
        size_t size = block_successors(function, *block)->count * sizeof(float);
        estimator.probabilities[*block] = arena_allocate(arena, size);
        cfg_edge_probabilities(cfg, function, *block, estimator.probabilities[*block]);
    }
    uint32_t deepest = 0;
    for (LoopRef loop = NO_LOOP; loop < cfg->loops.count; loop++) {
        estimator.trip_counts[loop] = ASSUMED_TRIP_COUNT;
        deepest = MAXIMUM(deepest, cfg->loops.items[loop].depth);
    }
    for (uint32_t depth = MINIMUM(deepest, (uint32_t)MEASURED_DEPTH_LIMIT); depth > 0; depth--)
        measure_depth(&estimator, depth);
    measure_depth(&estimator, 0);
}
