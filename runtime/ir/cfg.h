/* The shape of a function's control flow: order, predecessors, dominators, loops and frequencies.
 * It describes the reachable blocks as they were when it was computed. */
#ifndef ISEL_IR_CFG_H
#define ISEL_IR_CFG_H

#include "runtime/ir/function.h"

typedef uint32_t LoopRef;
enum { NO_LOOP = 0 };

/* A natural loop. Its reference is greater than its parent's. */
typedef struct Loop {
    BlockRef header;
    LoopRef parent;
    uint32_t depth;      /* 1 if outermost */
    uint32_t tree_entry; /* the interval that it and the loops inside it cover */
    uint32_t tree_exit;
} Loop;

typedef struct CfgBlock {
    BlockRef *predecessors; /* each once */
    uint32_t predecessor_count;
    uint32_t position; /* in `order` */
    uint32_t visit;    /* its number in a depth-first search, from 1 */
    bool is_reachable;
    bool is_cold;       /* it leads only to a trap or a cold call; found with the frequencies */
    BlockRef dominator; /* the immediate one */
    uint32_t dominator_depth;
    uint32_t tree_entry; /* the interval that its subtree of the dominator tree covers */
    uint32_t tree_exit;
    LoopRef loop;    /* the innermost */
    float frequency; /* runs for each run of the entry block */
} CfgBlock;

/* How much of a Cfg is known; each includes those before it. */
typedef enum Analysis {
    ANALYSIS_NONE,
    ANALYSIS_ORDER,
    ANALYSIS_DOMINATORS,
    ANALYSIS_LOOPS,
    ANALYSIS_FREQUENCIES,
} Analysis;

typedef struct Visit Visit;

typedef struct Cfg {
    ARRAY(BlockRef) order; /* reverse postorder */
    CfgBlock *blocks;      /* by BlockRef */
    ARRAY(Loop) loops;     /* entry NO_LOOP stands for the whole function, at depth 0 */

    Analysis known; /* of a function's own */
    uint32_t block_count;
    const Visit *visits;
    const uint32_t *edges; /* for each block of the order: how many successors, and which */
} Cfg;

/* The function's own Cfg, in its arena. It is computed again only if an edge has changed, and the
 * old one then stays as it was. */
Cfg *function_cfg(Function *function, Analysis wanted);
/* The same, for a caller who knows that no edge has changed since that was called. */
Cfg *function_known_cfg(Function *function, Analysis wanted);

/* For a Cfg of the caller's. Each step needs those before it, and is taken once. */
void cfg_compute_order(Cfg *cfg, const Function *function, Arena *arena);
void cfg_compute_dominators(Cfg *cfg, const Function *function, Arena *arena);
void cfg_compute_loops(Cfg *cfg, const Function *function, Arena *arena);
void cfg_compute_frequencies(Cfg *cfg, const Function *function, Arena *arena);

/* The estimated chance of each edge out of a block, in the order of its successors. Needs loops,
 * and knows cold blocks once the frequencies are computed. */
void cfg_edge_probabilities(const Cfg *cfg, const Function *function, BlockRef block,
                            float *probabilities);

static inline bool cfg_dominates(const Cfg *cfg, BlockRef dominator, BlockRef block)
{
    return cfg->blocks[dominator].tree_entry <= cfg->blocks[block].tree_entry &&
           cfg->blocks[block].tree_exit <= cfg->blocks[dominator].tree_exit;
}

static inline uint32_t cfg_loop_depth(const Cfg *cfg, BlockRef block)
{
    return cfg->loops.items[cfg->blocks[block].loop].depth;
}

static inline bool cfg_loop_contains(const Cfg *cfg, LoopRef loop, BlockRef block)
{
    const Loop *outer = &cfg->loops.items[loop];
    uint32_t inner = cfg->loops.items[cfg->blocks[block].loop].tree_entry;
    return outer->tree_entry <= inner && inner < outer->tree_exit;
}

#endif
