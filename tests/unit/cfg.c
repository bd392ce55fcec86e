/* Control-flow analysis, checked against the definitions on random graphs. */
#include "runtime/ir/cfg.h"
#include "runtime/ir/builder.h"
#include "tests/unit/fixture.h"

enum { BLOCK_COUNT = 12, GRAPH_COUNT = 1000 };

typedef struct Graph {
    Function *function;
    Cfg cfg;
} Graph;

static Graph start_graph(Fixture *fixture, uint32_t block_count)
{
    arena_reset(&fixture->arena);
    Graph graph = {.function = function_create(&fixture->module, &fixture->arena, NO_SYMBOL)};
    while (graph.function->blocks.count <= block_count)
        block_create(graph.function);
    return graph;
}

/* Returns if there is no successor, and jumps if there is one. */
static void end_block(Graph *graph, BlockRef block, BlockRef first, BlockRef second)
{
    Builder builder = {.function = graph->function, .block = block};
    if (!first)
        build_node(&builder, OP_RETURN, TYPE_VOID, NULL, 0);
    else if (!second)
        build_jump(&builder, first);
    else
        build_branch(&builder, constant_undef(graph->function, TYPE_I1), first, second);
}

static void analyse(Graph *graph)
{
    Arena *arena = graph->function->arena;
    cfg_compute_order(&graph->cfg, graph->function, arena);
    cfg_compute_dominators(&graph->cfg, graph->function, arena);
    cfg_compute_loops(&graph->cfg, graph->function, arena);
    cfg_compute_frequencies(&graph->cfg, graph->function, arena);
}

static Graph random_graph(Fixture *fixture, uint64_t seed)
{
    Graph graph = start_graph(fixture, BLOCK_COUNT);
    for (BlockRef block = ENTRY_BLOCK; block <= BLOCK_COUNT; block++) {
        BlockRef other = 1 + random_below(&seed, BLOCK_COUNT);
        BlockRef onward = block + 1 + random_below(&seed, 2);
        end_block(&graph, block, onward > BLOCK_COUNT ? NO_BLOCK : onward,
                  other == ENTRY_BLOCK || random_below(&seed, 3) == 0 ? NO_BLOCK : other);
    }
    analyse(&graph);
    return graph;
}

/* The blocks, a bit each, that `from` reaches without entering `avoided`. */
static uint32_t reach(const Graph *graph, BlockRef from, BlockRef avoided, uint32_t seen)
{
    if (from == avoided || (seen >> from & 1))
        return seen;
    seen |= 1U << from;
    const BlockList *successors = block_successors(graph->function, from);
    for (uint32_t i = 0; i < successors->count; i++)
        seen = reach(graph, successors->items[i], avoided, seen);
    return seen;
}

static void a_dominator_lies_on_every_path(void **state)
{
    for (uint64_t seed = 0; seed < GRAPH_COUNT; seed++) {
        Graph graph = random_graph(*state, seed);
        uint32_t listed = 0;
        ARRAY_EACH(BlockRef, above, &graph.cfg.order) {
            listed |= 1U << *above;
            uint32_t bypassing = reach(&graph, ENTRY_BLOCK, *above, 0);
            ARRAY_EACH(BlockRef, block, &graph.cfg.order)
                assert_int_equal(cfg_dominates(&graph.cfg, *above, *block),
                                 !(bypassing >> *block & 1));
        }
        assert_int_equal(listed, reach(&graph, ENTRY_BLOCK, NO_BLOCK, 0));
    }
}

static bool is_in_natural_loop(const Graph *graph, BlockRef header, BlockRef block)
{
    const CfgBlock *info = &graph->cfg.blocks[header];
    uint32_t reached = block == header ? UINT32_MAX : reach(graph, block, header, 0);
    for (uint32_t i = 0; i < info->predecessor_count; i++)
        if (cfg_dominates(&graph->cfg, header, info->predecessors[i]) &&
            (reached >> info->predecessors[i] & 1))
            return true;
    return false;
}

static void a_loop_is_what_reaches_a_back_edge(void **state)
{
    for (uint64_t seed = 0; seed < GRAPH_COUNT; seed++) {
        Graph graph = random_graph(*state, seed);
        const Cfg *cfg = &graph.cfg;
        ARRAY_EACH(BlockRef, block, &cfg->order) {
            uint32_t depth = 0;
            ARRAY_EACH(BlockRef, header, &cfg->order)
                depth += is_in_natural_loop(&graph, *header, *block);
            assert_int_equal(cfg_loop_depth(cfg, *block), depth);
            for (LoopRef loop = NO_LOOP + 1; loop < cfg->loops.count; loop++)
                assert_int_equal(cfg_loop_contains(cfg, loop, *block),
                                 is_in_natural_loop(&graph, cfg->loops.items[loop].header, *block));
        }
    }
}

static void a_loop_runs_more_often_and_an_arm_less(void **state)
{
    Graph graph = start_graph(*state, 4);
    end_block(&graph, 1, 2, NO_BLOCK);
    end_block(&graph, 2, 2, 3);
    end_block(&graph, 3, 4, block_create(graph.function));
    end_block(&graph, 4, NO_BLOCK, NO_BLOCK);
    end_block(&graph, 5, NO_BLOCK, NO_BLOCK);
    analyse(&graph);
    const CfgBlock *blocks = graph.cfg.blocks;
    assert_true(blocks[2].frequency > 2);
    assert_float_equal(blocks[3].frequency, 1, 0.01);
    assert_float_equal(blocks[4].frequency, 0.5, 0.01);
}

static void a_long_chain_does_not_exhaust_the_stack(void **state)
{
    enum { LENGTH = 300000 };
    Graph graph = start_graph(*state, LENGTH);
    for (BlockRef block = ENTRY_BLOCK; block < LENGTH; block++)
        end_block(&graph, block, block + 1, NO_BLOCK);
    end_block(&graph, LENGTH, 2, NO_BLOCK);
    analyse(&graph);
    assert_int_equal(graph.cfg.blocks[LENGTH].dominator, LENGTH - 1);
    assert_int_equal(cfg_loop_depth(&graph.cfg, LENGTH), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_dominator_lies_on_every_path),
        FIXTURE_TEST(a_loop_is_what_reaches_a_back_edge),
        FIXTURE_TEST(a_loop_runs_more_often_and_an_arm_less),
        FIXTURE_TEST(a_long_chain_does_not_exhaust_the_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
